"""Recognise columns by their headings, however these are spelt."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from knowledge.errors import InputError


@lru_cache(maxsize=1024)
def _folded(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


@dataclass(frozen=True)
class Column:
    name: str
    aliases: tuple[str, ...] = ()
    required: bool = False
    name_wins: bool = True  # over an alias beside it; if not, the two are an error

    @cached_property
    def _spellings(self) -> frozenset[str]:
        return frozenset(map(_folded, (self.name, *self.aliases)))

    def positions_in(self, headings: Sequence[str]) -> list[int]:
        found = [
            at
            for at, heading in enumerate(headings)
            if len(heading) < 80 and _folded(heading) in self._spellings
        ]
        exact = [at for at in found if _folded(headings[at]) == _folded(self.name)]
        return exact if exact and self.name_wins else found


def find_columns(headings: Sequence[str], columns: Sequence[Column], where: str) -> dict[str, int]:
    """The position of each column that is there."""
    positions = {}
    for column in columns:
        found = column.positions_in(headings)
        if len(found) > 1:
            rivals = " and ".join(repr(headings[at]) for at in found)
            raise InputError(
                f"{where}: {rivals} could each be the {column.name!r} column; rename one"
            )
        if found:
            positions[column.name] = found[0]
        elif column.required:
            raise InputError(f"{where}: {describe_missing([column])}")
    return positions


def describe_missing(columns: Sequence[Column]) -> str:
    needed = [column for column in columns if column.required] or columns[:1]
    names = (
        f"{column.name!r}" + (f" (or {', '.join(column.aliases[:3])})" if column.aliases else "")
        for column in needed
    )
    return f"found no heading for {' and '.join(names)}"
