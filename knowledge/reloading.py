"""Keep what was read from a file current, and keep the last good copy when the file goes bad."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from knowledge.errors import InputError

log = logging.getLogger(__name__)
T = TypeVar("T")


class Reloading(Generic[T]):
    """The first read must succeed. A later failure only sets `problem`."""

    def __init__(self, path: Path, read: Callable[[Path], T], ttl: float) -> None:
        self.path = path
        self._read = read
        self.problem: str | None = None
        self._ttl = ttl
        self._lock = threading.Lock()
        self._version = self._version_on_disk()
        self._value = read(path)
        self._checked_at = time.monotonic()

    def current(self) -> T:
        with self._lock:
            if time.monotonic() - self._checked_at >= self._ttl:
                self._refresh()
                self._checked_at = time.monotonic()
            return self._value

    def _refresh(self) -> None:
        version = self._version_on_disk()
        if version == self._version:
            return
        self._version = version
        try:
            self._value, self.problem = self._read(self.path), None
        except InputError as error:
            self.problem = str(error)
            log.warning("keeping the last good copy: %s", error)

    def _version_on_disk(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
