"""Choose FAQ entries for a mail: by meaning with a sentence model, or by shared words without."""

from dataclasses import dataclass
from typing import Protocol

THRESHOLD = 0.38  # the confidence that the semantic matcher needs
MAX_CHOSEN = 5
MAX_SUGGESTED = 2


@dataclass(frozen=True, slots=True)
class Candidate:
    key: str
    score: float


@dataclass(frozen=True, slots=True)
class Match:
    chosen: tuple[str, ...] = ()  # in the order in which the mail asks
    candidates: tuple[Candidate, ...] = ()  # the best three, chosen or not
    suggested: tuple[str, ...] = ()  # near misses


class Matcher(Protocol):
    def match(self, text: str, subject: str = "") -> Match: ...


@dataclass(slots=True)
class Tally:
    """What the questions of one mail add up to. Entries go by their position."""

    scores: dict[int, float]
    chosen: list[int]
    near: list[int]

    def as_match(self, keys: list[str]) -> Match:
        scores = self.scores
        ranking = sorted(scores, key=lambda index: (-scores[index], index))
        chosen = list(dict.fromkeys(self.chosen))
        kept = sorted(chosen, key=lambda index: -scores[index])[:MAX_CHOSEN]
        missed = {*chosen, *self.near}.difference(kept)
        return Match(
            tuple(keys[index] for index in chosen if index in kept),
            tuple(Candidate(keys[index], round(scores[index], 3)) for index in ranking[:3]),
            tuple([keys[index] for index in ranking if index in missed][:MAX_SUGGESTED]),
        )
