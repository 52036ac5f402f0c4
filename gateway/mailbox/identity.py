"""How a mail in the inbox is known, to this node and to any other."""

import hashlib
import re
from dataclasses import dataclass

from gateway.settings import ImapSettings

_SUBJECT = re.compile(rb"^subject:.*(?:\n[ \t].*)*", re.IGNORECASE | re.MULTILINE)


def account_tag(imap: ImapSettings) -> str:
    """Not from the host, which two nodes may reach by different names."""
    return hashlib.sha256(f"{imap.username}/{imap.inbox}".lower().encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Ids:
    """Delimited, since a header search for a bare 1 would find 12."""

    account: str
    validity: int

    def of(self, uid: int) -> str:
        return f"<{self.account}/{self.validity}/{uid}>"

    def uid_in(self, our_id: str) -> int | None:
        """None if the server has numbered the inbox anew since."""
        uid = our_id.rpartition("/")[2].removesuffix(">")
        return int(uid) if uid.isdecimal() and self.of(int(uid)) == our_id else None


def fingerprint(raw: bytes, size: int) -> str:
    """Outlasts a new numbering. It stays in the draft, so it leaves out what may be a secret."""
    end = raw.find(b"\r\n\r\n", 0, 100_000)
    header = _SUBJECT.sub(b"", raw[: max(0, end)])
    return f"{size}-{hashlib.sha256(header).hexdigest()[:20]}"
