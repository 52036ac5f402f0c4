"""Choose FAQ entries for a mail by meaning.

The model reads each paragraph once. The paragraph asks one question, unless two runs of its
sentences each clearly prefer an entry of their own. A paragraph in a language that the model does
not know is matched by its words instead.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge.embeddings import Vectors
from knowledge.faq import Entry
from knowledge.language import is_english
from knowledge.matching import THRESHOLD, Match, Tally
from knowledge.matching.index import Comparison, Fit, Index
from knowledge.matching.lexical import LexicalMatcher
from knowledge.matching.names import key_words
from knowledge.matching.passages import is_question, paragraphs_of
from knowledge.matching.vectors import VectorCache

_MAX_PASSAGES = 24  # bounds the cost of a pasted log
_PASSAGE_TOKENS = 64  # in a longer passage, a question drowns
_TOKENS_A_WORD = 1.5  # English has about 1.1 in an English vocabulary, other languages 2 or more
_OWN_QUESTION = 0.15  # by this much, each of two runs must prefer its entry to the other's
_CLOSE_SECOND, _TIE = 0.03, 0.004  # leads over the next entry; in a tie, both are only suggested
# Added to the threshold. An entry with many examples comes closer when it is meant.
_WITH_EXAMPLES, _FOR_A_PART, _IF_NAMED, _TO_SUGGEST = 0.05, 0.04, -0.1, -0.08
_MANY_EXAMPLES = 5
_REQUEST = re.compile(r"[?？]|\b(?:please|pls|need|want|would like)\b", re.IGNORECASE)


class _Passage(NamedTuple):
    sentences: list[str]
    tokens: list[list[int]]


class SemanticMatcher:
    def __init__(
        self,
        entries: Sequence[Entry],
        vectors: VectorCache,
        threshold: float = THRESHOLD,
        answered_elsewhere: Sequence[Entry] = (),
    ) -> None:
        """Topics that are answered elsewhere compete with the entries, but are never reported."""
        self._keys = [entry.key for entry in entries]
        self._model = vectors.model
        self._lexical = LexicalMatcher(entries)
        entries = [*entries, *answered_elsewhere]
        self._thresholds = [
            threshold + _WITH_EXAMPLES * (len(entry.examples) >= _MANY_EXAMPLES)
            for entry in entries
        ]
        texts = [_texts(entry) for entry in entries]
        readings = iter(vectors.read([text for group in texts for text in group]))
        self._index = Index([[next(readings) for _ in group] for group in texts])

    def match(self, text: str, subject: str = "") -> Match:
        tally = Tally({}, [], [])
        self._read(text, tally)
        near = list(tally.near)
        self._read(subject, tally)
        if tally.chosen:  # a subject's few words come near to many things
            tally.near = near
        return tally.as_match(self._keys)

    def meaning(self, text: str) -> Vectors | None:
        """None for a language that the model does not know."""
        return self._model.embed(text) if self._understands(text) else None

    @property
    def floor(self) -> float:
        """The cosine of two unrelated meanings."""
        return self._model.floor

    def _understands(self, text: str) -> bool:
        return self._model.is_multilingual or is_english(text, self._are_known)

    def _read(self, text: str, tally: Tally) -> None:
        passages = [passage for part in paragraphs_of(text) for passage in self._passages(part)]
        asking_first = sorted(range(len(passages)), key=lambda at: not _asks(passages[at]))
        for at in sorted(asking_first[:_MAX_PASSAGES]):
            words = " ".join(passages[at].sentences)
            if self._understands(words):
                self._add(passages[at], tally)
            else:
                self._lexical.add(words, tally)

    def _passages(self, sentences: list[str]) -> Iterator[_Passage]:
        passage = _Passage([], [])
        for sentence in sentences:
            if tokens := self._model.tokens(sentence):
                if passage.tokens and sum(map(len, [tokens, *passage.tokens])) > _PASSAGE_TOKENS:
                    yield passage
                    passage = _Passage([], [])
                passage.sentences.append(sentence)
                passage.tokens.append(tokens)
        if passage.tokens:
            yield passage

    def _are_known(self, words: list[str]) -> bool:
        words = words[:30]
        return len(self._model.tokens(" ".join(words))) <= _TOKENS_A_WORD * len(words) + 1

    def _add(self, passage: _Passage, tally: Tally) -> None:
        named: dict[int, frozenset[str]] = {}
        places: dict[int, int] = {}  # the sentence that asks for an entry
        for at, sentence in reversed(list(enumerate(passage.sentences))):
            found = self._lexical.names.found_in(self._lexical.known_terms(sentence))
            named |= found
            places |= dict.fromkeys(found, at)
        reading = self._model.read([token for sentence in passage.tokens for token in sentence])
        comparison = self._index.compare(passage.tokens, *reading, also=named)

        chosen, questions = [], self._questions(comparison, 0, len(passage.tokens))
        asking = [at for at, sentence in enumerate(passage.sentences) if is_question(sentence)]
        for at in asking if len(asking) > 2 else ():  # of three questions, any two may blur
            alone = comparison(at, at + 1)
            if all(self._is_apart(alone, fits[0].entry) for _, fits in questions):
                questions.append((at, alone))
        for at, fits in questions:
            best, ours = fits[0], [fit for fit in fits if fit.entry < len(self._keys)]
            for fit in ours:
                tally.scores[fit.entry] = max(fit.score, tally.scores.get(fit.entry, 0))
            if best in ours and self._is_meant(fits, is_named=best.entry in named):
                chosen.append(best.entry)
                places.setdefault(best.entry, at)
            rivals = (fit for fit in ours if fit.score > best.score - _CLOSE_SECOND)
            tally.near += [fit.entry for fit in rivals if self._margin(fit) >= _TO_SUGGEST]

        # "The warranty and returns" is one sentence, but names two entries.
        answered = set().union(*map(self._lexical.terms_of_entry, chosen))
        for fit in comparison(0, len(passage.tokens)) if named else ():
            if fit.entry in named and answered.isdisjoint(named[fit.entry]):
                is_meant = self._margin(fit) >= _IF_NAMED
                (chosen if is_meant else tally.near).append(fit.entry)
                answered |= named[fit.entry]
        tally.chosen += sorted(chosen, key=places.__getitem__)

    def _is_meant(self, fits: list[Fit], is_named: bool) -> bool:
        if is_named:
            return self._margin(fits[0]) >= _IF_NAMED
        is_tie = len(fits) > 1 and fits[0].score - fits[1].score < _TIE
        return not is_tie and self._margin(fits[0]) >= 0

    def _questions(
        self, comparison: Comparison, first: int, end: int
    ) -> list[tuple[int, list[Fit]]]:
        """Where each question in a run of sentences begins, and its fits."""
        whole = comparison(first, end)
        cuts = [(self._gain(comparison, first, cut, end), cut) for cut in range(first + 1, end)]
        gain, cut = max(cuts, default=(0, 0))
        if gain >= _OWN_QUESTION:
            return self._questions(comparison, first, cut) + self._questions(comparison, cut, end)
        if cuts and self._margin(whole[0]) < 0:  # small talk may have watered one question down
            alone = ((at, comparison(at, at + 1)) for at in range(first, end))
            if found := [(at, fits) for at, fits in alone if self._margin(fits[0]) >= _FOR_A_PART]:
                return found
        return [(first, whole)]

    def _is_apart(self, fits: list[Fit], entry: int) -> bool:
        return self._margin(fits[0]) >= _FOR_A_PART and _lead(fits, over=entry) >= _OWN_QUESTION

    def _gain(self, comparison: Comparison, first: int, cut: int, end: int) -> float:
        left, right = comparison(first, cut), comparison(cut, end)
        if min(self._margin(left[0]), self._margin(right[0])) < _FOR_A_PART:
            return 0
        return min(_lead(left, over=right[0].entry), _lead(right, over=left[0].entry))

    def _margin(self, fit: Fit) -> float:
        """How far the confidence in an entry lies above its threshold."""
        floor = self._model.floor
        closeness = (fit.closeness - floor) / (1 - floor)
        return (fit.score + closeness) / 2 - self._thresholds[fit.entry]


def _texts(entry: Entry) -> list[str]:
    name = key_words(entry)
    return list(dict.fromkeys([f"{name}: {entry.value}", name, *entry.keywords, *entry.examples]))


def _asks(passage: _Passage) -> bool:
    return any(map(_REQUEST.search, passage.sentences))


def _lead(fits: list[Fit], over: int) -> float:
    return fits[0].score - next(fit.score for fit in fits if fit.entry == over)
