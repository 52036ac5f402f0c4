"""The last good copy of a source, on disk, so that a restart in an outage has its facts."""

import json
import logging
from dataclasses import astuple
from pathlib import Path

from knowledge.errors import InputError
from knowledge.faq import Entry
from knowledge.files import replacing
from knowledge.sources import Edition

log = logging.getLogger(__name__)

FORMAT = 1


def load_copy(path: Path) -> Edition | None:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != FORMAT:
            return None
        rows = saved["entries"]
        entries = [Entry(key, value, tuple(a), tuple(b)) for key, value, a, b in rows]
        return Edition(entries, [], saved["ends_cleanly"]) if entries else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def save_copy(path: Path, edition: Edition) -> None:
    try:
        with replacing(path) as scratch:
            rows = list(map(astuple, edition.entries))
            document = {"format": FORMAT, "ends_cleanly": edition.ends_cleanly, "entries": rows}
            scratch.write_text(json.dumps(document), encoding="ascii")
    except InputError as error:
        log.warning("no copy of the facts is kept for an outage: %s", error)
