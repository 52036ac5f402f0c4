"""Read JSON as a table: a list of objects, bare or wrapped; one object a line; or a mapping."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from knowledge.encodings import decode_undeclared
from knowledge.errors import InputError
from knowledge.tables.delimited import MAX_COLUMNS
from knowledge.tables.grid import Grid

_NEXT_PAGE = ("next", "next_page", "nextPage", "next_cursor", "has_more", "@odata.nextLink")
_TOTAL = ("total", "count", "total_count", "totalCount")
_STATUS = frozenset(("error", "errors", "message", "detail", "status", "statusCode", *_TOTAL))


def read_records(path: Path) -> Grid:
    text = decode_undeclared(path.read_bytes())
    try:
        if path.suffix.lower() == ".jsonl":
            records = [_parsed(line) for line in text.split("\n") if line.strip()]
        else:
            records = _records(_parsed(text))
        if not all(isinstance(record, dict) for record in records):
            raise InputError("each item must be an object")
        headings = list(dict.fromkeys(name for record in records for name in record))
        if len(headings) > MAX_COLUMNS:
            raise InputError(f"more than {MAX_COLUMNS} different fields")
        rows = [headings, *([_cell(record.get(name)) for name in headings] for record in records)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    return Grid(str(path), enumerate(rows), len(headings), len(rows))


def _parsed(text: str) -> Any:
    """Numbers stay as written, so that 4.90 does not become 4.9."""
    return json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_unique, strict=False)


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(name, value) != value:
            raise InputError(f"{name!r} has two values; keep one")
    return found


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError("it must be a list of objects, or an object")
    if document.get("error") or not document:
        raise InputError("it is empty, or a status message")
    lists = [v for v in document.values() if isinstance(v, list) and all(map(_is_object, v))]
    if lists:
        records = max(lists, key=len)
        if any(_has_more(part, len(records)) for part in (document, *document.values())):
            raise InputError("it is one page of several; ask for all rows at once")
        return records
    if not document.keys().isdisjoint(("key", "email")):
        return [document]
    for wrapper in ("data", "facts", "entries", "knowledge"):
        if _is_object(document.get(wrapper)):
            return _records(document[wrapper])
    if not _STATUS.isdisjoint(document):
        raise InputError("it looks like a status message; if these are facts, send them as a list")
    return [
        {"key": key} | (value if _is_object(value) else {"value": value})
        for key, value in document.items()
    ]


def _has_more(part: Any, count: int) -> bool:
    if not _is_object(part):
        return False
    totals = (str(part.get(name)) for name in _TOTAL)
    is_short = any(total.isdecimal() and float(total) > count for total in totals)
    return is_short or any(part.get(name) for name in _NEXT_PAGE)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_cell, value))
    if value is None or _is_object(value):
        return ""
    return json.dumps(value) if isinstance(value, bool) else value.encode(errors="replace").decode()
