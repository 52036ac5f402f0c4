"""Find the customer in the body of a mail: a colleague's forward, or a form."""

import re
from collections.abc import Callable, Collection, Iterator

from accounts.addresses import Address
from pipeline.cleaning.embedded import header_label
from pipeline.mime.body import Body, read_body
from pipeline.mime.containers import parse_and_open
from pipeline.mime.part import Attachment, Part, with_crlf
from pipeline.mime.people import ADDRESS_IN_TEXT, addresses_in, is_own

_SEARCHED, _MAX_ATTACHED = 20_000, 10
_ADDRESS_FIELD = re.compile(
    r"\W{0,3}(?:your |ihre |votre |customer |sender |contact |adresse |电子)?"
    r"(?:e-?mail|courriel|correo(?: electrónico)?|e-post|sähköposti|почта|邮箱|メール(?:アドレス)?)"
    r"(?:[ -]?add?ress?e?)?(?:】|\W{0,2}(?:[:：]|$|\s(?=\S+@)))",
    re.IGNORECASE,
)
_NAME_FIELD = re.compile(
    r"^\W{0,3}(?:your |full )?(?:name|nom|nombre|nome|naam|namn|navn|имя|姓名|お名前) ?[:：](.+)",
    re.IGNORECASE | re.MULTILINE,
)


def find_passed_on(body: Body, own_domains: Collection[str]) -> tuple[Address, str] | None:
    """The first outsider named as a sender, and a text that holds their words."""
    text = body.text
    lines = _lines(text)
    senders = list(_addresses_in(lines, lambda line: header_label(line) == "from"))
    if senders:  # the forwarded mail's Reply-To comes before its From, and our own answer has a To
        senders[:0] = _addresses_in(lines, lambda line: line.lower().startswith("reply-to:"))
        senders += _addresses_in(lines, lambda line: header_label(line) == "to")
    senders += _in_fields(text)
    if outsider := next((sender for sender in senders if not is_own(sender, own_domains)), None):
        return outsider, text
    for mail in filter(None, map(_as_mail, body.attachments[:_MAX_ATTACHED])):
        senders = addresses_in(mail, "reply-to") + addresses_in(mail, "from")
        if outsiders := [sender for sender in senders if not is_own(sender, own_domains)]:
            return outsiders[0], f"{text}\n\n{read_body(mail).text}"
    return None


def find_in_form(text: str, own_domains: Collection[str]) -> Address | None:
    """For a form service's mail, which must give a name too: any newsletter has an Email line."""
    return next((a for a in _in_fields(text) if a.name and not is_own(a, own_domains)), None)


def _lines(text: str) -> list[str]:
    return [line for written in text[:_SEARCHED].splitlines() if (line := written.strip("> \t"))]


def _in_fields(text: str) -> list[Address]:
    name = named[1].strip() if (named := _NAME_FIELD.search(text, 0, _SEARCHED)) else ""
    return [Address(name, email) for _, email in _addresses_in(_lines(text), _ADDRESS_FIELD.match)]


def _as_mail(attachment: Attachment) -> Part | None:
    if attachment.part.children:
        return attachment.part.children[0]
    is_mail = attachment.name.lower().endswith(".eml")
    return parse_and_open(with_crlf(attachment.part.content())) if is_mail else None


def _addresses_in(lines: list[str], is_wanted: Callable[[str], object]) -> Iterator[Address]:
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if not is_wanted(line):
            continue
        # The value may be wrapped, or stand below its label.
        goes_on = "@" not in line and not re.match(r"[^:：<]{1,20}[:：]", below)
        value = f"{line} {below}" if goes_on else line
        if found := ADDRESS_IN_TEXT.search(value):
            name = re.sub(r"^[^:：]*[:：]|\[?mailto:$", "", value[: found.start()])
            yield Address(name.strip(" \t*\"'<[("), found[0])
