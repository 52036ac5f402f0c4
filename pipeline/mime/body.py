"""Sort a mail's parts into the text that a person reads and the files that come with it."""

import mimetypes
import re
from dataclasses import dataclass, field

from pipeline.cleaning.whitespace import one_line
from pipeline.inquiry import is_html_document
from pipeline.mime.headers import decode_words
from pipeline.mime.html import html_to_text
from pipeline.mime.part import Part

_WORD = re.compile(r"[^\W_]+")
_LINK_TARGET = re.compile(r"<(?:https?|ftp|mailto):[^<>\s]*+>")
_ENCRYPTED_TYPES = (
    *("multipart/encrypted", "application/pgp-encrypted", "application/pkcs7-mime"),
    *("application/x-pkcs7-mime", "application/x-microsoft-rpmsg-message"),
)


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    part: Part


@dataclass(slots=True)
class Body:
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    encrypted: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(text for text in self.texts if text.strip())


def is_readable_text(part: Part) -> bool:
    """Part of the mail's own text, as opposed to a file."""
    if part.content_type.startswith("multipart/"):
        return not part.children  # its boundaries are lost, but not its words
    return part.content_type in ("text/plain", "text/html", "text/enriched") and not part.file_name


def read_body(part: Part) -> Body:
    body = Body()
    _collect(part, body)
    body.encrypted |= body.text.lstrip().startswith("-----BEGIN PGP MESSAGE-----")
    return body


def _collect(part: Part, body: Body) -> None:
    body.encrypted |= part.content_type in _ENCRYPTED_TYPES
    if is_readable_text(part):
        body.texts.append(_text_of(part))
    elif part.content_type == "multipart/alternative":
        versions = [read_body(child) for child in part.children]
        body.texts += _fullest([version.text for version in versions])
        body.attachments += [file for version in versions for file in version.attachments]
    elif part.content_type.startswith("multipart/"):
        for child in part.children:
            _collect(child, body)
    else:
        body.attachments.append(Attachment(one_line(_name_of(part)), part))


def _text_of(part: Part) -> str:
    text = part.text()
    if part.content_type == "text/html" or is_html_document(text):
        return html_to_text(text)
    if part.parameters.get("format", "").lower() == "flowed":
        return _unflowed(text, part.parameters.get("delsp", "").lower() == "yes")
    return text


def _unflowed(text: str, delete_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next one of the same quote depth."""
    lines: list[list[str]] = []
    open_marks = None
    for line in text.replace("\r\n", "\n").split("\n"):
        content = line.lstrip(">")
        marks, content = line[: len(line) - len(content)], content.removeprefix(" ")
        if marks != open_marks or content == "-- ":
            lines.append([f"{marks} " if marks else ""])
        open_marks = marks if content.endswith(" ") and content != "-- " else None
        lines[-1].append(content[:-1] if delete_space and open_marks is not None else content)
    return "\n".join(map("".join, lines))


def _fullest(versions: list[str]) -> list[str]:
    """The first version, which is the plainest, unless a later one says more. If each says
    something that the other does not, both."""
    kept, *others = [version for version in versions if version.strip()] or [""]
    for other in others:
        if not _covers(kept, other):
            kept = other if _covers(other, kept) else f"{kept}\n\n{other}"
    return [kept]


def _covers(text: str, other: str) -> bool:
    words = set(_WORD.findall(_LINK_TARGET.sub("", other).lower()))
    lacking = words.difference(_WORD.findall(text.lower()))
    if len(lacking) > 500:
        return False
    # The plain version may wrap in the middle of a word, above all in Chinese and Japanese.
    letters = "".join(_WORD.findall(text.lower())) if lacking else ""
    return sum(word not in letters for word in lacking) <= len(words) // 20


def _name_of(part: Part) -> str:
    if name := part.file_name.replace("\\", "/").rpartition("/")[2].strip():
        return name
    if part.content_type == "message/rfc822":
        subject = decode_words(part.children[0].header("subject")) if part.children else ""
        return f"{subject[:100].replace('/', '-') or 'message'}.eml"
    return f"attachment{mimetypes.guess_extension(part.content_type) or ''}"
