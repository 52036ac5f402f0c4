"""The word lists of english.toml."""

import tomllib
from pathlib import Path

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _list(name: str) -> frozenset[str]:
    return frozenset(_DATA["lists"][name].split())


def _groups(name: str) -> list[list[str]]:
    return [group.split() for group in _DATA["groups"][name]]


WORDS = _list("words")
ACRONYMS = _list("acronyms")
UNITS = _list("units")
WITH_APOSTROPHE = {word.replace("'", ""): word for word in _list("contractions")}
NEGATIONS = _list("negations")
CALENDAR = _list("calendar")
WEIGHTY = _list("weighty") | NEGATIONS | CALENDAR
BEFORE_A_NAME = _list("before_a_name")
AFTER_A_NAME = _list("after_a_name")
CONDITIONS = _list("conditions")
SUBJECTS = _list("subjects")
DETERMINERS = _list("determiners")
QUESTION_WORDS = _list("question_words")
AUXILIARIES = _list("auxiliaries")
LEAD_INS = _list("lead_ins")
UNFINISHED = _list("unfinished") | NEGATIONS - {"nothing", "none", "nowhere"}
AFTER_A_MISSING_I = _list("after_a_missing_i")
AFTER_A_MISSING_IT = _list("after_a_missing_it")
BEFORE_A_MISSING_TO = _list("before_a_missing_to")
VERBS = _list("verbs")
COUNTED_BY = _list("counted_by")
ADVERBS = _list("adverbs")
JOINABLE = _list("joinable")
PLEASE = frozenset(("please", "pls", "plz", "plse", "pleas", "plase", "pleae", "pleese"))
INTERCHANGEABLE = frozenset(
    (one, other)
    for group in _groups("agreement") + _groups("numbers")
    for one in group
    for other in group
)
IRREGULAR = _groups("irregular")
STANDS_FOR = {typed: meant.split("|") for typed, meant in _DATA["stands_for"].items()}
