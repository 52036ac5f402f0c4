"""The words that the rules know, from vocabulary.toml."""

import tomllib
from pathlib import Path

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _by_synonym(table: dict[str, list[str]]) -> dict[str, str]:
    return {synonym: word for word, synonyms in table.items() for synonym in synonyms}


TITLES: tuple[str, ...] = tuple(_WORDS["titles"])
TITLE_ALIASES = _by_synonym(_WORDS["titles"])
TITLE_HINTS: dict[str, list[str]] = _WORDS["title_hints"]
GENDERS: tuple[str, ...] = tuple(_WORDS["genders"])
GENDER_SYNONYMS = _by_synonym(_WORDS["genders"])
PLACEHOLDERS = frozenset(_WORDS["placeholders"])
MAIL_PROVIDERS: tuple[str, ...] = tuple(_WORDS["mail"]["providers"])
REAL_LOOKALIKES = frozenset(_WORDS["mail"]["lookalikes"])
MISSPELT_ENDINGS = _by_synonym(_WORDS["mail"]["endings"])
TO_SIMPLIFIED = str.maketrans(_WORDS["traditional"], _WORDS["simplified"])
