"""How well each entry fits a passage, from two views that err in different places.

The whole: the cosine with the entry's mean vector, after damping the directions in which texts of
the same entry differ (shrunk linear discriminant analysis). The words: how close each token comes
to any token of the entry (naive-Bayes nearest neighbour). Neither needs training, and both grow in
step with the FAQ, since words are compared only for the entries that lead on the whole.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from knowledge.embeddings import Vectors, unit
from knowledge.matching.vectors import Reading

_FEWEST, _MOST, _WITHIN = 4, 10, 0.25  # the shortlist: how many entries, and how far behind
_ENOUGH_QUESTIONS = 8
_WORDS_SHARE = 0.7
# Few texts say little about what varies, and few entries little about what is common to all.
_TEXTS_TO_TRUST, _ENTRIES_TO_TRUST = 700, 10


class Fit(NamedTuple):
    entry: int
    score: float  # ranks the entries
    closeness: float  # the plain cosine, which says whether any of them is meant


Comparison = Callable[[int, int], list[Fit]]  # for a run of a passage's sentences; best first


class Index:
    def __init__(self, readings_by_entry: Sequence[Sequence[Reading]]) -> None:
        entries = readings_by_entry
        self._tokens = [np.concatenate([r.tokens for r in entry]) for entry in entries]
        self._scales = [
            1 / np.linalg.norm(t.astype(np.float32), axis=1)[:, None] for t in self._tokens
        ]
        spread = Counter(i for entry in entries for i in {i for r in entry for i in r.ids.tolist()})
        loss = 1 / (len(entries) + _ENTRIES_TO_TRUST)  # a word that all entries have says little
        self._weights = {token: 1 - loss * (count - 1) for token, count in spread.items()}

        wholes = [np.array([r.whole for r in _like_questions(entry)]) for entry in entries]
        means = np.array([group.mean(0) for group in wholes])
        self._centre = means.sum(0) / (len(means) + _ENTRIES_TO_TRUST)
        self._damping = _damping(np.concatenate([g - g.mean(0) for g in wholes]), len(means))
        self._means = unit(means)
        self._damped_means = np.array([unit(self._damped(group).mean(0)) for group in wholes])

    def _damped(self, wholes: Vectors) -> Vectors:
        return unit((wholes - self._centre) @ self._damping)

    def compare(
        self, ids: list[list[int]], tokens: Vectors, whole: Vectors, also: Iterable[int]
    ) -> Comparison:
        """`ids` are by sentence. The entries in `also` are compared in any case."""
        borders = [0, *accumulate(map(len, ids))]
        parts = [unit(tokens[a:b].sum(0)) for a, b in pairwise(borders)] if len(ids) > 1 else []
        leading = self._damped(np.array([whole, *parts])) @ self._damped_means.T
        shortlist = {*_leaders(leading[0], _FEWEST, _MOST), *also}
        entries = sorted(shortlist.union(*(_leaders(part, 1, 2) for part in leading[1:])))

        ours = np.ascontiguousarray(unit(tokens).T)
        nearest = [(self._tokens[e].astype(np.float32) @ ours * self._scales[e]) for e in entries]
        weights = np.array([self._weights.get(token, 1) for part in ids for token in part])
        words = np.array([cosines.max(0) for cosines in nearest])

        @cache
        def fits(first: int, end: int) -> list[Fit]:
            span = slice(borders[first], borders[end])
            vector, as_whole = whole, leading[0, entries]
            if end - first < len(ids):
                vector = unit(tokens[span].sum(0))
                as_whole = self._damped_means[entries] @ self._damped(vector)
            by_words = words[:, span] @ weights[span] / weights[span].sum()
            scores = _WORDS_SHARE * by_words + (1 - _WORDS_SHARE) * as_whole
            found = map(Fit, entries, scores.tolist(), (self._means[entries] @ vector).tolist())
            return sorted(found, key=lambda fit: -fit.score)

        return fits


def _like_questions(readings: Sequence[Reading]) -> Sequence[Reading]:
    """The first is the answer. Where there are enough questions, only its words still help."""
    return readings[1:] if len(readings) > _ENOUGH_QUESTIONS else readings


def _leaders(scores: Vectors, fewest: int, most: int) -> list[int]:
    best = np.argpartition(-scores, min(most, len(scores) - 1))[:most]
    best = best[np.argsort(-scores[best])]
    close = np.count_nonzero(scores[best] > scores[best[0]] - _WITHIN)
    return list(best[: max(fewest, int(close))].tolist())


def _damping(deviations: Vectors, entry_count: int) -> Vectors:
    variances, directions = np.linalg.eigh(deviations.T @ deviations)
    shrinkage = max(1, _TEXTS_TO_TRUST / max(1, len(deviations) - entry_count))
    damping: Vectors = directions / np.sqrt(variances + shrinkage * variances.mean() + 1e-6)
    return damping
