"""Write a file so that its name never shows half of it, and notice when one changes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knowledge.errors import InputError, cause_of


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file, private to its owner, that becomes `path` if the block succeeds."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(".part", f".{path.name}.", path.parent)
        os.close(descriptor)
        scratch = Path(name)
        try:
            yield scratch
            if path.exists():
                scratch.chmod(path.stat().st_mode)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {cause_of(error)}") from error


def version_on_disk(path: Path) -> tuple[int, ...]:
    """Differs whenever the file has changed; empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
