"""Remember recent Message-IDs: senders reuse them, and helpdesks skip one that they know."""

import hashlib
import threading
from collections import OrderedDict
from typing import NamedTuple

from pipeline.mime.read import Mail

AGAIN = "X-Preclean-Again"  # marks a copy that was put back on purpose
_CAPACITY = 20_000


class _Sighting(NamedTuple):
    our_id: str
    header: bytes
    content: bytes


def _digest(*pieces: bytes) -> bytes:
    return hashlib.sha256(b"\0".join(pieces)).digest()[:12]


class MessageIds:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._first: OrderedDict[bytes, _Sighting] = OrderedDict()

    def recall(self, message_id: str) -> None:
        """One that was forwarded by an earlier run, on content that we no longer know."""
        self._sighted(message_id, _Sighting("", b"", b""))

    def needs_renewal(self, mail: Mail, our_id: str) -> bool:
        """The answer for one mail stays the same when its delivery is tried again."""
        if mail.root is None:
            return False
        root = mail.root
        if root.header(AGAIN.lower()):
            return True
        named = (root.header(name).encode(errors="replace") for name in ("from", "subject"))
        content = _digest(*named, root.body)
        header = _digest(root.source[: root.header_end])
        first = self._sighted(root.header("message-id"), _Sighting(our_id, header, content))
        # The same content by another way is one mail delivered twice, and the helpdesk should skip
        # it. The very same bytes are an original that someone put back to have it processed again.
        return first.our_id != our_id and (first.content != content or first.header == header)

    def _sighted(self, message_id: str, sighting: _Sighting) -> _Sighting:
        key = _digest(message_id.encode(errors="replace"))
        with self._lock:
            first = self._first.setdefault(key, sighting)
            self._first.move_to_end(key)
            if len(self._first) > _CAPACITY:
                self._first.popitem(last=False)
        return first
