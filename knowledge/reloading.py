"""Keep what was read from a file current, and keep the last good copy when the file goes bad."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from knowledge.errors import InputError
from knowledge.files import version_on_disk

log = logging.getLogger(__name__)
T = TypeVar("T")


class Reloading(Generic[T]):
    """The first read must succeed. A later failure only sets `problem`."""

    def __init__(self, path: Path, read: Callable[[Path], T]) -> None:
        self.path = path
        self._read = read
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._version = version_on_disk(path)
        self._value = read(path)

    def current(self) -> T:
        with self._lock:
            self._refresh()
            return self._value

    def _refresh(self) -> None:
        version = version_on_disk(self.path)
        if version == self._version:
            return
        self._version = version
        try:
            self._value, self.problem = self._read(self.path), None
        except InputError as error:
            self.problem = str(error)
            log.warning("keeping the last good copy: %s", error)
