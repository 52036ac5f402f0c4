"""Lay out a chart of stacked bars. All measures are percentages, so that it fits any width."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from gateway.web.review.words import ENDINGS, Ending

_STEPS = 4  # of the scale, at most
_LABELS = 8  # at most; a phone shows every second one
_FILLED = 0.72  # of a bar's slot


class Segment(NamedTuple):
    ending: Ending
    mails: int
    y: float
    height: float


class Bar(NamedTuple):
    start: datetime
    mails: int
    x: float
    width: float
    segments: list[Segment]  # one for each ending, from the bottom up
    is_labelled: bool


class Chart(NamedTuple):
    bars: list[Bar]
    scale: list[tuple[int, float]]  # a number of mails, and its y


def lay_out(starts: Sequence[datetime], counts: Sequence[Mapping[Ending, int]]) -> Chart:
    tallest = max(1, *(sum(count.values()) for count in counts))
    step = _round_step(tallest / _STEPS)
    top = step * math.ceil(tallest / step)
    slot, label_every = 100 / len(starts), math.ceil(len(starts) / _LABELS)
    bars = []
    for at, (start, count) in enumerate(zip(starts, counts, strict=True)):
        segments, below = [], 0
        for ending in ENDINGS:
            below += (mails := count.get(ending, 0))
            segments.append(Segment(ending, mails, 100 - 100 * below / top, 100 * mails / top))
        x = slot * (at + (1 - _FILLED) / 2)
        is_labelled = (len(starts) - 1 - at) % label_every == 0  # the newest always is
        bars.append(Bar(start, below, x, slot * _FILLED, segments, is_labelled))
    return Chart(bars, [(mails, 100 - 100 * mails / top) for mails in range(0, top + 1, step)])


def _round_step(least: float) -> int:
    """1, 2 or 5, times a power of ten."""
    power: int = 10 ** max(0, math.floor(math.log10(least)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
