"""Decide who gets a mail. The first rule that fires wins; with none, an agent gets a draft.

A person's mail in the automated queue is as good as lost, so one weak sign never sends it there.
"""

import re
from collections.abc import Callable

from pipeline import subjects
from pipeline.inquiry import Inquiry
from pipeline.outcome import Route
from pipeline.reasons import Reason

_REPORTS = frozenset(
    (
        "message/delivery-status",  # RFC 3464
        "message/global-delivery-status",  # RFC 6533
        "message/feedback-report",  # RFC 5965
    )
)
_RECEIPTS = frozenset(  # RFC 8098
    ("message/disposition-notification", "message/global-disposition-notification")
)
_MAIL_SYSTEM = re.compile(r"mail(?:er)?[ _.-]?daemon|mail delivery (?:sub)?system", re.IGNORECASE)
_ROBOT = re.compile(r"post_?master|no[_.-]?reply|do[_.-]?not[_.-]?reply|bounce", re.IGNORECASE)
_AUTO_REPLY_HEADERS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-apple-action")
_RELAY_HEADERS = ("resent-from", "x-ms-exchange-inbox-rules-loop")
ROUTING_HEADERS = frozenset(
    ("from", "return-path", "auto-submitted", "precedence", "in-reply-to", "x-failed-recipients")
).union(_AUTO_REPLY_HEADERS, _RELAY_HEADERS)


def _own_output(inquiry: Inquiry) -> Reason | None:
    return Reason.OWN_OUTPUT if inquiry.sealed else None


def _bounce(inquiry: Inquiry) -> Reason | None:
    return Reason.BOUNCE if is_bounce(inquiry) else None


def is_bounce(inquiry: Inquiry) -> bool:
    headers = inquiry.headers
    sender = headers.get("from", "")
    if inquiry.content_types & _REPORTS or "x-failed-recipients" in headers:
        return True
    if _MAIL_SYSTEM.search(sender):
        return True
    answerable = inquiry.customer != inquiry.author  # a contact form's sender is a robot, too
    by_machine = _has_null_sender(inquiry) or _ROBOT.search(sender) is not None
    return by_machine and not answerable and subjects.sounds_like_bounce(inquiry.subject)


def _auto_reply(inquiry: Inquiry) -> Reason | None:
    headers = inquiry.headers
    submitted = headers.get("auto-submitted", "no")
    # Contact forms and forwarding rules stamp "auto-generated" on what a person wrote.
    generated = submitted.startswith(("auto-generated", "auto-notified"))
    relayed = inquiry.customer != inquiry.author or any(name in headers for name in _RELAY_HEADERS)
    automatic = (
        submitted.startswith("auto-replied")  # RFC 3834 §5
        or (generated and not relayed and "in-reply-to" in headers)
        or (_has_null_sender(inquiry) and not relayed)  # RFC 3834 §3.3
        or headers.get("precedence") == "auto_reply"
        or any(headers.get(name, "no") != "no" for name in _AUTO_REPLY_HEADERS)
        or inquiry.content_types & _RECEIPTS
        or subjects.is_auto_reply(inquiry.subject)
    )
    return Reason.AUTO_REPLY if automatic else None


def _has_null_sender(inquiry: Inquiry) -> bool:
    return inquiry.headers.get("return-path") in ("<>", "<mailer-daemon>")


def _unreadable(inquiry: Inquiry) -> Reason | None:
    return inquiry.obstacle


def _follow_up(inquiry: Inquiry) -> Reason | None:
    return Reason.REPLY_SUBJECT if subjects.is_reply(inquiry.subject) else None


RULES: tuple[tuple[Callable[[Inquiry], Reason | None], Route], ...] = (
    (_own_output, Route.AUTOMATED),
    (_bounce, Route.AUTOMATED),
    (_auto_reply, Route.AUTOMATED),
    (_unreadable, Route.ESCALATION),
    (_follow_up, Route.ESCALATION),
)


def choose_route(inquiry: Inquiry) -> tuple[Route, Reason | None]:
    for rule, route in RULES:
        if reason := rule(inquiry):
            return route, reason
    return Route.AGENT, None
