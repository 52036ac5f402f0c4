"""Make an inquiry of a raw mail. One that cannot be read becomes an inquiry that says so."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace

from pipeline.inquiry import Inquiry
from pipeline.mime import people
from pipeline.mime.body import Attachment, Body, read_body
from pipeline.mime.headers import decode_words
from pipeline.mime.part import Part, TooComplexError, parse_header, parse_mail, with_crlf
from pipeline.reasons import Reason
from pipeline.routing import ROUTING_HEADERS, is_bounce
from pipeline.seal import Seal

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trust:
    authserv_id: str | None
    own_domains: Collection[str]
    seal: Seal


@dataclass(frozen=True, slots=True)
class Mail:
    raw: bytes  # with CRLF line ends
    root: Part | None  # None if its parts could not be told apart
    attachments: list[Attachment]
    inquiry: Inquiry


def read_mail(raw: bytes, trust: Trust, max_bytes: int) -> Mail:
    too_large = len(raw) > max_bytes
    raw, root = with_crlf(raw), None
    try:
        root = parse_mail(raw)
        body = Body() if too_large else read_body(root)
        obstacle = Reason.TOO_LARGE if too_large else Reason.ENCRYPTED if body.encrypted else None
        return Mail(raw, root, body.attachments, _inquiry(root, body, trust, obstacle))
    except TooComplexError:
        obstacle = Reason.TOO_COMPLEX
    except Exception:
        log.exception("a mail could not be read, and is escalated")
        obstacle = Reason.PIPELINE_ERROR
    try:
        return Mail(raw, root, [], _inquiry(parse_header(raw), Body(), trust, obstacle))
    except Exception:
        return Mail(raw, root, [], Inquiry(obstacle=obstacle))


def looks_like_mail(content: bytes) -> bool:
    """As opposed to a text that merely begins with "From: Berlin"."""
    root = parse_header(with_crlf(content[:100_000]))
    names = {field.name for field in root.fields}
    technical = names & {"message-id", "mime-version", "received", "content-type"}
    return bool(technical or (author_email(root) and names & {"subject", "to", "date"}))


def author_email(root: Part) -> str:
    return next((address.email for address in people.addresses_in(root, "from")), "")


def _inquiry(root: Part, body: Body, trust: Trust, obstacle: Reason | None) -> Inquiry:
    # Raw 8-bit headers are in the body's charset, if in any that is named.
    charset = next((p.parameters["charset"] for p in root.walk() if "charset" in p.parameters), "")
    author = next(iter(people.addresses_in(root, "from", charset)), None)
    seal = root.header("x-preclean-seal")
    inquiry = Inquiry(
        text=body.text,
        subject=decode_words(root.header("subject", charset)),
        customer=people.find_customer(root, author, trust.own_domains, charset),
        proven=people.is_proven(root, author, trust.authserv_id),
        attachments=tuple(attachment.name for attachment in body.attachments),
        obstacle=obstacle,
        author=author,
        headers={
            field.name: field.value().lower()
            for field in reversed(root.fields)
            if field.name in ROUTING_HEADERS
        },
        content_types=_own_content_types(root),
        sealed=bool(seal)
        and trust.seal.matches(
            seal, root.header("x-preclean-id"), root.header("message-id"), author_email(root)
        ),
    )
    if is_bounce(inquiry):
        return replace(inquiry, failed_recipient=people.find_failed_recipient(root, body.text))
    return inquiry


def _own_content_types(root: Part) -> frozenset[str]:
    """Not those inside an attached mail: a customer may well attach a bounce."""
    if not root.content_type.startswith("multipart/"):
        return frozenset([root.content_type])
    return frozenset([root.content_type]).union(*map(_own_content_types, root.children))
