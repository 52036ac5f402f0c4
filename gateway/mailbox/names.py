"""Strings and folder names as IMAP wants them (RFC 3501 §4.3, §5.1.3)."""

import re
from base64 import b64encode

_NEEDS_SHIFT = re.compile(r"&|[^ -~]+")


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def folder_name(folder: str) -> str:
    """Quoted, in modified UTF-7."""

    def shifted(run: re.Match[str]) -> str:
        data = b"" if run[0] == "&" else run[0].encode("utf-16-be")
        return f"&{b64encode(data, b'+,').decode().rstrip('=')}-"

    return quoted(_NEEDS_SHIFT.sub(shifted, folder))
