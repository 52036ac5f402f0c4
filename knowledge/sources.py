"""Where the facts come from: a file or an HTTPS endpoint. An unchanged one is read once."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from knowledge.encodings import decode_undeclared
from knowledge.errors import InputError, reading
from knowledge.faq import Entry, Flaw, read_entries
from knowledge.files import version_on_disk
from knowledge.tables import ends_cleanly

if TYPE_CHECKING:
    from knowledge.web import Answer, WebClient

_SAVING_SECONDS, _REST_SECONDS = 60, 10
_FEW = 10


@dataclass(frozen=True, slots=True)
class Edition:
    entries: list[Entry]
    flaws: list[Flaw]
    ends_cleanly: bool  # with a line break, or in a format that cannot be cut unnoticed
    saved_at: float | None = None  # of a file

    def why_not_whole(self, before: "Edition") -> str | None:
        """Most of a table that breaks off is still a table, so only the earlier one can tell."""
        last, count, earlier = self.entries[-1], len(self.entries), before.entries
        values = {entry.key: entry.value for entry in earlier}
        was = values.get(last.key, "")
        may_be_cut = was != last.value and (before.ends_cleanly or was.startswith(last.value))
        if may_be_cut and not self.ends_cleanly:
            return f"it breaks off inside {last.key!r}; if that is meant, end it with a line break"
        if self.saved_at is None:  # an endpoint's error page may be a table too
            is_strange = count < _FEW and values.keys().isdisjoint(e.key for e in self.entries)
            return "it has only a few rows, and none of the earlier keys" if is_strange else None
        is_beginning = count < len(earlier) and self.entries[:-1] == earlier[: count - 1]
        is_doubtful = not self.ends_cleanly or 2 * count < len(earlier)
        if is_beginning and is_doubtful and 0 <= time.time() - self.saved_at < _SAVING_SECONDS:
            return "its end is missing; if that is meant, it is accepted in a minute"
        return None


class Source(Protocol):
    name: str  # for messages
    identity: str

    def fetch(self) -> Edition: ...


class FileSource:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.name = self.identity = str(self._path)
        self._read: tuple[tuple[int, ...], Edition] | None = None

    def fetch(self) -> Edition:
        version = version_on_disk(self._path)
        if self._read is None or self._read[0] != version:
            edition = _edition(self._path)
            if version_on_disk(self._path) != version:
                raise InputError(f"{self.name} changed while it was read")
            self._read = version, edition
        return self._read[1]


class WebSource:
    def __init__(self, url: str, client: "WebClient", timeout: float) -> None:
        self.identity = url
        self.name = f"the source at {urlsplit(url).hostname}"  # the rest may hold a key
        self._client, self._timeout = client, timeout
        self._read: tuple[Answer, Edition] | None = None
        self._silent_until = 0.0

    def fetch(self) -> Edition:
        from knowledge.web import WebTimeoutError

        if time.monotonic() < self._silent_until:  # or each caller would wait for it in turn
            raise InputError(f"{self.name}: no whole answer within {self._timeout:.3g} seconds")
        headers = {"Accept": "application/json, text/csv, */*;q=0.5"}
        if self._read and (tag := self._read[0].headers.get("etag")):
            headers["If-None-Match"] = tag
        try:
            answer = self._client.ask(self.identity, self._timeout, headers)
            if self._read and answer.status == 304:
                return self._read[1]
            answer.raise_unless_ok()
        except InputError as error:
            if isinstance(error, WebTimeoutError):
                self._silent_until = time.monotonic() + _REST_SECONDS
            raise InputError(f"{self.name}: {error}") from None
        is_same = self._read and self._read[0].body == answer.body
        self._read = answer, self._read[1] if self._read and is_same else self._parsed(answer.body)
        return self._read[1]

    def _parsed(self, body: bytes) -> Edition:
        with reading(self.name), tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "facts" + _suffix(body))
            path.write_bytes(body)
            try:
                found = _edition(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), self.name)) from None
        flaws = [Flaw(f.message.replace(str(path), self.name), f.is_fatal) for f in found.flaws]
        return Edition(found.entries, flaws, found.ends_cleanly)


def _suffix(body: bytes) -> str:
    """By the content, since file hosts call everything text/plain."""
    opening = decode_undeclared(body[:4000]).lstrip()
    if opening.startswith(("[", "{")):
        return ".json"
    return ".md" if opening.startswith("|") or "\n|" in opening else ".csv"


def _edition(path: Path) -> Edition:
    flaws: list[Flaw] = []
    entries = read_entries(path, flaws)
    with reading(path):
        return Edition(entries, flaws, ends_cleanly(path), path.stat().st_mtime)
