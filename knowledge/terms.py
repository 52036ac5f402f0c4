"""Turn text into the terms that lexical matching compares."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Scripts that are written without spaces between words.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_WORD = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_FILLER_WORDS = """
a an the i me my we us our you your he she it its they them their this that these those
am is are was were be been being do does did have has had will would shall should can could may
to of in on at by for from with about as into and or but so if then than there here
s t d ll m re ve please hello hi hey dear thanks thank regards just also very some any
"""
_FILLERS = frozenset(_FILLER_WORDS.split())
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def terms_of(text: str) -> set[str]:
    """Word stems, or pairs of characters where words are not spaced."""
    if text.isascii():
        return set(map(_stem, set(_ASCII_WORD.findall(text.lower())) - _FILLERS))
    terms: set[str] = set()
    for word in set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())) - _FILLERS:
        if _IS_UNSPACED(word):
            terms.update(word[at : at + 2] for at in range(max(1, len(word) - 1)))
        else:
            terms.add(_stem(word[:60]))
    return terms


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))
