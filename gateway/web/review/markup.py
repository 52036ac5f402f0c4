"""Cut texts into pieces for a template to mark: removed lines, quoted facts, a rewrite's changes.

The pieces are plain text, and joined they give the text again.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from pipeline.cleaning import Cleaned

_TOKEN = re.compile(r"\w+(?:['’]\w+)*|\s+|.")
_OPENING = 200  # characters, by which a rewrite is told from the template around it


class Piece(NamedTuple):
    text: str
    mark: str = ""


def with_removals(cleaned: Cleaned) -> list[Piece]:
    """Runs of whole lines, each marked with the reason for removing it, if any."""
    lines, pieces, position = cleaned.original.rstrip("\n").split("\n"), [], 0
    for span in cleaned.removed:
        pieces.append(Piece("\n".join(lines[position : span.start])))
        pieces.append(Piece("\n".join(lines[span.start : span.end]), span.noise))
        position = span.end
    pieces.append(Piece("\n".join(lines[position:])))
    return [Piece(text.strip("\n"), mark) for text, mark in pieces if text.strip()]


def with_facts(draft: str, values: Iterable[str]) -> list[Piece]:
    """Each value where it last stands, since the customer's words come first."""
    places = sorted((draft.rfind(value), len(value)) for value in values if value)
    pieces, position = [], 0
    for start, length in places:
        if start >= position:
            pieces += [Piece(draft[position:start]), Piece(draft[start : start + length], "fact")]
            position = start + length
    return [*pieces, Piece(draft[position:])]


def rewrite_in(draft: str, text: str) -> str:
    """The run of the draft's lines that is most like the text, whatever the template is."""

    def likeness(start: int, end: int, wanted: str) -> float:
        return fuzz.ratio(draft[start:end].lower(), wanted.lower())

    borders = [0, *accumulate(len(line) + 1 for line in draft.split("\n"))]
    opening = text[:_OPENING]
    first = max(borders[:-1], key=lambda start: likeness(start, start + len(opening), opening))
    ends = (end for end in borders if first < end)
    return draft[first : max(ends, key=lambda end: likeness(first, end - 1, text))].strip()


def changes(before: str, after: str) -> Iterator[Piece]:
    """Word by word, marked `del` and `ins`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    i = j = 0
    for same in Indel.editops(old, new).as_matching_blocks():  # the last is empty
        gone, added = "".join(old[i : same.a]), "".join(new[j : same.b])
        i, j = same.a + same.size, same.b + same.size
        pieces = Piece(gone, "del"), Piece(added, "ins"), Piece("".join(old[same.a : i]))
        yield from (piece for piece in pieces if piece.text)
