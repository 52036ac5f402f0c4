"""The order of the stages, and the only caller of the stores. Safe to share between threads."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Self

from accounts.secrets import Secrets
from accounts.sheet import AccountBook, open_accounts
from knowledge.base import KnowledgeBase
from knowledge.errors import InputError
from knowledge.faq import read_entries
from knowledge.reloading import Reloading
from knowledge.sample import SAMPLE_PATH
from pipeline import subjects
from pipeline.cleaning import Cleaned, Context, clean
from pipeline.cleaning.whitespace import normalise, one_line
from pipeline.compose import DEFAULT_TEMPLATE, DraftTemplate, list_facts, list_lines
from pipeline.facts import ACCOUNT_KEYS, select_facts
from pipeline.history import History
from pipeline.inquiry import Inquiry
from pipeline.mime.html import render_html
from pipeline.mime.part import TooComplexError
from pipeline.mime.read import Mail, Trust, read_mail
from pipeline.outcome import Outcome, Route, Verdict
from pipeline.reasons import NOTES, Reason
from pipeline.routing import choose_route
from pipeline.seal import Seal
from pipeline.settings import DEFAULT_KNOWLEDGE, PipelineSettings
from pipeline.verify import verify

log = logging.getLogger(__name__)
_MAX_LISTED = 10


class Pipeline:
    def __init__(self, settings: PipelineSettings) -> None:
        self.settings = settings
        self.knowledge = _open_knowledge(settings)
        path = settings.account_data_path
        self.accounts = open_accounts(path.absolute()) if path else None
        workbook = settings.pipeline_log_path
        self.history = History(workbook, settings.history) if workbook else None
        self.seal = Seal.load(settings.seal_key_path)
        self._trust = Trust(settings.trusted_authserv_id, settings.own_domains, self.seal)
        self._template = DraftTemplate(settings.draft.template or DEFAULT_TEMPLATE)
        self._no_accounts = AccountBook()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        if self.history:
            self.history.close()

    @property
    def secrets(self) -> Secrets:
        return self._book().secrets

    def read(self, raw: bytes) -> Mail:
        """Never raises: a mail that cannot be read says so in its inquiry."""
        return read_mail(raw, self._trust, self.settings.limits.mail_bytes)

    def run(self, inquiry: Inquiry) -> Outcome:
        outcome = self.decide(inquiry)
        self.record([(None, outcome)])
        return outcome

    def record(self, outcomes: Iterable[tuple[str | None, Outcome]]) -> None:
        if self.history:
            self.history.record(outcomes)

    def decide(self, inquiry: Inquiry) -> Outcome:
        """A stage that crashes escalates the mail."""
        book = self._book()
        try:
            return self._decide(inquiry, book)
        except Exception:
            log.exception("the pipeline failed on a mail, which is escalated")
            text = book.secrets.mask(normalise(inquiry.text))
            whole = Cleaned(text, text)
            return _undrafted(inquiry, Route.ESCALATION, [Reason.PIPELINE_ERROR], whole, book)

    def _book(self) -> AccountBook:
        return self.accounts.current() if self.accounts else self._no_accounts

    def _decide(self, inquiry: Inquiry, book: AccountBook) -> Outcome:
        inquiry = _as_plain_text(inquiry, self.settings.limits.text_characters)
        route, reason = choose_route(inquiry)
        reasons = [reason] if reason else []

        # Masked before cleaning, which might cut a wrapped secret in two.
        text = book.secrets.mask(inquiry.text)
        cleaned = Cleaned(text, text) if inquiry.obstacle else clean(text, _context(inquiry))
        if cleaned.removed and book.secrets:  # removing lines may have joined two halves
            cleaned = replace(cleaned, text=book.secrets.mask(cleaned.text))
        if text != inquiry.text or book.secrets.found_in(inquiry.subject):
            reasons.append(Reason.SECRET_MASKED)
        if self.accounts and self.accounts.problem:
            reasons.append(Reason.STALE_ACCOUNTS)
        outcome = _undrafted(inquiry, route, reasons, cleaned, book)
        return self._drafted(inquiry, outcome, book) if route is Route.AGENT else outcome

    def _drafted(self, inquiry: Inquiry, outcome: Outcome, book: AccountBook) -> Outcome:
        base, mask, text = self.knowledge.current(), book.secrets.mask, outcome.cleaned.text
        holds_secret = Reason.SECRET_MASKED in outcome.reasons
        selection = select_facts(inquiry, text, outcome.subject, holds_secret, base, book)
        expected = {mask(one_line(key)): value for key, value in selection.expected.items()}
        answers = {key: mask(value) for key, value in expected.items() if value is not None}
        absent = [key for key, value in expected.items() if value is None or answers[key] != value]

        findings: dict[Reason, bool | list[str]] = {
            Reason.NO_TEXT: not text,
            Reason.HIDDEN_TEXT: inquiry.hides_text,
            Reason.SECRET_MASKED: holds_secret,
            Reason.SENDER_UNPROVEN: selection.sender_unproven,
            Reason.UNKNOWN_KEY_CODE: selection.unknown_codes,
            Reason.MISSING_FACT: absent,
            Reason.IMITATED_DRAFT: self._template.is_imitated_in(f"{outcome.name}\n{text}"),
            Reason.STALE_KNOWLEDGE: bool(self.knowledge.problem),
            Reason.STALE_ACCOUNTS: Reason.STALE_ACCOUNTS in outcome.reasons,
            Reason.SAMPLE_KNOWLEDGE: [key for key in answers if key in base.sample_keys],
        }
        notes = {
            reason: NOTES[reason].format(
                ", ".join(found[:_MAX_LISTED]) if found is not True else ""
            )
            for reason, found in findings.items()
            if found
        }
        slots = {
            "name": outcome.name or outcome.customer or "",
            "customer": outcome.customer or "",
            "subject": outcome.subject,
            "text": text,
            "facts": list_facts(answers),
            "notes": list_lines(list(notes.values())),
        }
        draft = mask(self._template.fill(slots))
        verification = verify(draft, expected, expected)
        passed = verification.score >= self.settings.draft.threshold
        verdict = Verdict.VERIFIED if passed else Verdict.CHECK
        return replace(
            outcome,
            reply=draft,
            reasons=tuple(notes),
            expected_keys=tuple(expected),
            answers=answers,
            candidates=selection.candidates,
            verification=verification,
            verdict=verdict if expected else Verdict.NO_FACTS,
        )


def _open_knowledge(settings: PipelineSettings) -> Reloading[KnowledgeBase]:
    default = DEFAULT_KNOWLEDGE if DEFAULT_KNOWLEDGE.exists() else SAMPLE_PATH
    had_own_facts = False

    def read(path: Path) -> KnowledgeBase:
        nonlocal had_own_facts
        base = KnowledgeBase(read_entries(path), never_matched=ACCOUNT_KEYS)
        if base.is_sample and had_own_facts:
            raise InputError(f"{path} was overwritten with the sample")
        had_own_facts = not base.is_sample
        if base.is_sample:
            log.warning("these are the sample's facts; `preclean init` starts your own")
        elif base.sample_keys:
            log.warning("%s still has sample values for: %s", path, ", ".join(base.sample_keys))
        return base

    path = (settings.knowledge_source or default).absolute()
    return Reloading(path, read, settings.knowledge_cache_ttl)


def _as_plain_text(inquiry: Inquiry, limit: int) -> Inquiry:
    text, obstacle, hides_text = inquiry.text, inquiry.obstacle, inquiry.hides_text
    if inquiry.is_html:
        try:
            text, hides_text = render_html(text)
        except TooComplexError:
            obstacle = obstacle or Reason.TOO_COMPLEX
    if len(text) > limit:
        obstacle = obstacle or Reason.TOO_LARGE
    text, subject = normalise(text), one_line(inquiry.subject)
    return replace(
        inquiry, text=text, is_html=False, subject=subject, obstacle=obstacle, hides_text=hides_text
    )


def _context(inquiry: Inquiry) -> Context:
    is_reply = subjects.is_reply(inquiry.subject, inquiry.text)
    return Context(
        is_reply=is_reply,
        is_forward=inquiry.is_found_in_text or subjects.is_forward(inquiry.subject, inquiry.text),
        is_first_mail=bool(inquiry.subject) and not (is_reply or inquiry.is_threaded),
        writer=inquiry.customer,
        later_parts=inquiry.later_parts,
    )


def _undrafted(
    inquiry: Inquiry, route: Route, reasons: list[Reason], cleaned: Cleaned, book: AccountBook
) -> Outcome:
    mask, customer = book.secrets.mask, inquiry.customer
    if route is Route.AUTOMATED:
        failed = inquiry.failed_recipient if Reason.BOUNCE in reasons else None
        customer = failed or inquiry.author or customer
    account = book.get(customer.email) if customer and inquiry.proven else None
    name = (account and account.name) or (customer and customer.name) or ""
    return Outcome(
        route,
        tuple(reasons),
        reply=cleaned.text,
        cleaned=cleaned,
        subject=mask(one_line(inquiry.subject)),
        customer=mask(customer.email) if customer else None,
        name=mask(one_line(name)),
        attachments=tuple(map(mask, inquiry.attachments)),
    )
