"""The operator's canonical facts, read from a table of keys and values."""

import re
from dataclasses import dataclass
from pathlib import Path

from knowledge.errors import InputError
from knowledge.tables import Column, read_tables

_COLUMNS = (
    Column("key", ("keys", "fact", "topic", "键"), required=True),
    Column("value", ("values", "answer", "canonical value", "值"), required=True),
    Column("examples", ("example", "example questions", "questions", "question")),
    Column("keywords", ("keyword", "tags")),
)
_EXAMPLE_BORDER = re.compile(r"[|\r\n]|<br ?/?>", re.IGNORECASE)
_KEYWORD_BORDER = re.compile(r"[|\r\n,;，、；]|<br ?/?>", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    value: str
    examples: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def read_entries(path: Path) -> list[Entry]:
    """The entries in file order. A key with no value yet is left out."""
    entries: dict[str, Entry] = {}
    for table in read_tables(path, _COLUMNS):
        for row in table.rows:
            cells = row.checked()
            key = " ".join(cells["key"].strip("`*").split())
            value = cells["value"].replace("\r\n", "\n").replace("\r", "\n")
            if not value:
                continue
            if not key:
                raise InputError(f"{row.where}: a value has no key")
            earlier = entries.get(key.casefold(), Entry(key, value))
            if earlier.value != value:
                raise InputError(f"{row.where}: {key!r} already has another value; keep one")
            entries[key.casefold()] = Entry(
                earlier.key,
                value,
                earlier.examples + _split(_EXAMPLE_BORDER, cells["examples"]),
                earlier.keywords + _split(_KEYWORD_BORDER, cells["keywords"]),
            )
    if not entries:
        raise InputError(f"{path}: no row has both a key and a value")
    return list(entries.values())


def _split(border: re.Pattern[str], cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, border.split(cell))))
