"""Find the customer in the body of a mail from our own domain: a colleague's forward, or a form."""

import re
from collections.abc import Collection, Iterator

from accounts.addresses import Address
from pipeline.cleaning.embedded import header_label
from pipeline.mime.body import Body, read_body
from pipeline.mime.people import ADDRESS_IN_TEXT, addresses_in, is_own

_SEARCHED = 20_000
_ADDRESS_FIELD = re.compile(
    r"\W{0,3}(?:your |ihre |votre |customer |sender )?"
    r"(?:e-?mail|courriel|correo(?: electrónico)?|e-post|sähköposti|почта|邮箱|メール(?:アドレス)?)"
    r"(?:[ -]?add?ress?e?)?\W{0,2}(?:[:：]|$|\s(?=\S+@))",
    re.IGNORECASE,
)
_NAME_FIELD = re.compile(
    r"^\W{0,3}(?:your |full )?(?:name|nom|nombre|nome|naam|namn|navn|имя|姓名|お名前) ?[:：](.+)",
    re.IGNORECASE | re.MULTILINE,
)


def find_passed_on(body: Body, own_domains: Collection[str]) -> tuple[Address, str] | None:
    """The first outsider named as a sender, and a text that holds their words."""
    text = body.text
    for address in _senders_in(text[:_SEARCHED]):
        if not is_own(address, own_domains):
            return address, text
    for attachment in body.attachments:
        for mail in attachment.part.children:
            senders = addresses_in(mail, "reply-to") + addresses_in(mail, "from")
            if outsiders := [sender for sender in senders if not is_own(sender, own_domains)]:
                return outsiders[0], f"{text}\n\n{read_body(mail).text}"
    return None


def _senders_in(text: str) -> Iterator[Address]:
    lines = [line for written in text.splitlines() if (line := written.strip("> \t"))]
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        is_from = header_label(line) == "from"
        if not is_from and not _ADDRESS_FIELD.match(line):
            continue
        # The value may be wrapped, or stand below its label.
        goes_on = "@" not in line and not re.match(r"[^:：<]{1,20}[:：]", below)
        value = f"{line} {below}" if goes_on else line
        if not (found := ADDRESS_IN_TEXT.search(value)):
            continue
        if is_from:
            name = re.sub(r"^[^:：]*[:：]|\[?mailto:$", "", value[: found.start()])
        else:
            name = named[1] if (named := _NAME_FIELD.search(text)) else ""
        yield Address(name.strip(" \t\r*\"'<[("), found[0])
