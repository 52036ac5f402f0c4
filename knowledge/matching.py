"""Choose FAQ entries for a mail by the words that they share.

Each sentence is scored on its own, so a mail may ask several questions. The score is the TF-IDF
cosine with all that an entry says, example questions included. A sentence that holds every word of
the entry's key, or of one of its keywords, is lifted over the threshold.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.faq import Entry
from knowledge.terms import terms_of

THRESHOLD = 0.3
MAX_CHOSEN = 5

_SENTENCE_END = re.compile(r"[.!?。！？\n](?:(?<=[.!?])\s|(?<=\n)\n|(?<=[。！？]))")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LABEL_TERMS = terms_of("policy info information faq details general")  # no customer says these
_VALUE_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class Candidate:
    key: str
    score: float


@dataclass(frozen=True, slots=True)
class Match:
    chosen: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # the best three, chosen or not


class LexicalMatcher:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._keys = [entry.key for entry in entries]
        names_by_entry = [_names(entry) for entry in entries]
        bags = [_bag(entry, names) for entry, names in zip(entries, names_by_entry, strict=True)]
        self._bags = bags
        spread = Counter(term for bag in bags for term in bag)
        self._rarity = {term: math.log(1 + len(bags) / count) for term, count in spread.items()}
        self._unknown_rarity = math.log(1 + len(bags))
        self._weights: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, bag in enumerate(bags):
            vector = {term: math.sqrt(count) * self._rarity[term] for term, count in bag.items()}
            length = math.hypot(*vector.values())
            for term, weight in vector.items():
                self._weights[term].append((index, weight / length * self._rarity[term]))
        self._vocabulary = set(self._weights)
        self._named: dict[str, list[tuple[int, frozenset[str]]]] = defaultdict(list)
        for index, names in enumerate(names_by_entry):
            for name in names:
                self._named[max(sorted(name), key=self._rarity.__getitem__)].append((index, name))

    def match(self, text: str) -> Match:
        best: dict[int, float] = {}
        chosen: dict[int, None] = {}
        for sentence in _SENTENCE_END.split(text):
            terms = terms_of(sentence)
            if known := terms & self._vocabulary:
                named = self._named_in(known)
                scores = self._scores(known, len(terms) - len(known), named)
                chosen.update(dict.fromkeys(self._choose(known, scores, named)))
                for index, score in scores.items():
                    if score > best.get(index, 0):
                        best[index] = score
        ranking = sorted(best, key=lambda index: (-best[index], index))
        kept = [index for index in ranking if index in chosen][:MAX_CHOSEN]
        return Match(
            tuple(self._keys[index] for index in chosen if index in kept),
            tuple(Candidate(self._keys[index], round(best[index], 3)) for index in ranking[:3]),
        )

    def _named_in(self, known: set[str]) -> dict[int, frozenset[str]]:
        """For each entry that is named in full, the terms that name it."""
        named: dict[int, frozenset[str]] = {}
        for term in known & self._named.keys():
            for index, name in self._named[term]:
                if name <= known:
                    named[index] = name | named.get(index, name)
        return named

    def _scores(
        self, known: set[str], unknown: int, named: dict[int, frozenset[str]]
    ) -> dict[int, float]:
        products: dict[int, float] = defaultdict(float)
        squares = unknown * self._unknown_rarity**2
        for term in sorted(known):  # a fixed order of additions gives the same score every time
            squares += self._rarity[term] ** 2
            for index, weight in self._weights[term]:
                products[index] += weight
        length = math.sqrt(squares)
        scores = {index: product / length for index, product in products.items()}
        for index in named:
            scores[index] += (1 - scores[index]) * THRESHOLD
        return scores

    def _choose(
        self, known: set[str], scores: dict[int, float], named: dict[int, frozenset[str]]
    ) -> list[int]:
        """The sentence's best entry, and those that it names in other words."""
        first = max(scores, key=scores.__getitem__)
        if scores[first] < THRESHOLD:
            return []
        shared = known & self._bags[first].keys()
        # One stray word is no question, nor are words that only the answer has.
        telling = len(shared) > 1 and any(self._bags[first][term] >= 1 for term in shared)
        chosen = [first] if telling or first in named else []
        taken = set(named.get(first, shared) if chosen else ())
        for index in sorted(named, key=lambda index: (-scores[index], index)):
            if taken.isdisjoint(named[index]):
                chosen.append(index)
                taken |= named[index]
        return chosen


def _names(entry: Entry) -> list[frozenset[str]]:
    key = terms_of(_CAMEL_CASE.sub(" ", entry.key))
    names = [key - _LABEL_TERMS or key, *map(terms_of, entry.keywords)]
    return [frozenset(name) for name in names if name]


def _bag(entry: Entry, names: list[frozenset[str]]) -> dict[str, float]:
    bag: dict[str, float] = defaultdict(float)
    for term in sorted(terms_of(entry.value)):
        bag[term] += _VALUE_WEIGHT
    for terms in (*names, *map(terms_of, entry.examples)):
        for term in sorted(terms):
            bag[term] += 1
    return bag
