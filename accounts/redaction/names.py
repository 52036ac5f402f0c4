"""Names: every word that the dictionary does not know."""

import re
from collections.abc import Iterator
from functools import cache

from accounts.redaction.spans import Kind, Span

_CAPITALISED = re.compile(r"\b[^\W\d_a-z][^\W\d_]{3,}\b")


@cache
def _common() -> frozenset[str]:
    from spellchecker import SpellChecker

    counts = SpellChecker().word_frequency.dictionary
    return frozenset(word for word, count in counts.items() if count > 50)


def find_names(text: str) -> Iterator[Span]:
    for word in _CAPITALISED.finditer(text):
        if word[0].lower() not in _common():
            yield Span(*word.span(), Kind.PERSON)
