"""Turn a raw mail into a queue message, and hand it to its queue: a folder or an address."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from gateway.errors import MessageRefusedError, QueueUnavailableError
from gateway.health import Health
from gateway.loops import LoopCap
from gateway.mailbox.imap import Mailbox
from gateway.message_ids import MessageIds
from gateway.settings import Settings
from gateway.smtp.sender import send
from pipeline.forward import Stamp, build_message, build_pointer, escalated
from pipeline.inquiry import Inquiry, Load
from pipeline.mime.read import Mail
from pipeline.outcome import Outcome, Route
from pipeline.reasons import Reason
from pipeline.run import Pipeline

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Parcel:
    mail: Mail
    stamp: Stamp
    outcome: Outcome
    message: bytes


class Courier:
    def __init__(self, settings: Settings, pipeline: Pipeline, health: Health) -> None:
        self.message_ids = MessageIds()
        self._loop_cap = LoopCap(settings.limits.mails_per_sender_hour)
        self._outbound = settings.outbound
        self._addresses, self._folders = settings.queues.addresses, settings.queues.folders
        self._pipeline = pipeline
        self._health = health
        sender = self._outbound.sender if self._outbound.rewrite_from else None
        self._send_as = dict.fromkeys(self._addresses, sender) if sender else {}

    def pack(self, raw: bytes, our_id: str, load: Load | None = None) -> Parcel:
        """Blocks; call it in a thread."""
        return self._packed(*self._opened(raw, our_id), load)

    def pack_all(self, mails: Mapping[str, bytes], load: Load) -> dict[str, Parcel]:
        """By id. A mail is left out if even masking failed, since it is not safe to pass on."""
        opened, parcels = [], {}
        for our_id, raw in mails.items():  # in order, for the loop cap and the Message-IDs
            with _logging_failure(our_id):
                opened.append(self._opened(raw, our_id))

        def pack(one: tuple[Mail, Inquiry, Stamp]) -> None:
            with _logging_failure(one[2].id):
                parcels[one[2].id] = self._packed(*one, load)

        self._pipeline.each(pack, opened)
        return parcels

    async def deliver(self, parcel: Parcel, mailbox: Mailbox | None) -> Outcome:
        """What was delivered. A refused draft is escalated as it came; if that is refused too, a
        notice points to the original, provided that a mailbox keeps it."""
        mail, stamp, outcome = parcel.mail, parcel.stamp, parcel.outcome
        if await self._is_accepted(parcel, mailbox):
            return outcome
        outcome = escalated(outcome, Reason.DELIVERY_REFUSED)
        if await self._is_accepted(
            await asyncio.to_thread(self._parcel, mail, outcome, stamp), mailbox
        ):
            return outcome
        if mailbox:
            notice = await asyncio.to_thread(build_pointer, self._pipeline, mail, outcome, stamp)
            if await self._is_accepted(Parcel(mail, stamp, outcome, notice), mailbox):
                return outcome
        raise MessageRefusedError("no queue takes this mail")

    async def record(self, delivered: Sequence[tuple[str, Outcome]]) -> None:
        if delivered:
            await asyncio.to_thread(self._pipeline.record, delivered)

    def _opened(self, raw: bytes, our_id: str) -> tuple[Mail, Inquiry, Stamp]:
        mail = self._pipeline.read(raw)
        stamp = Stamp(our_id, self.message_ids.needs_renewal(mail, our_id), self._send_as)
        inquiry = mail.inquiry
        if self._loop_cap.is_one_too_many(mail, our_id):
            inquiry = replace(inquiry, is_one_too_many=True)
        return mail, inquiry, stamp

    def _packed(self, mail: Mail, inquiry: Inquiry, stamp: Stamp, load: Load | None) -> Parcel:
        return self._parcel(mail, self._pipeline.decide(inquiry, load), stamp)

    def _parcel(self, mail: Mail, outcome: Outcome, stamp: Stamp) -> Parcel:
        return Parcel(mail, stamp, *build_message(self._pipeline, mail, outcome, stamp))

    async def _is_accepted(self, parcel: Parcel, mailbox: Mailbox | None) -> bool:
        outcome, our_id = parcel.outcome, parcel.stamp.id
        route, part = outcome.route, f"{outcome.route} queue"
        try:
            if mailbox and route in self._folders:
                await mailbox.append(self._folders[route], parcel.message)
            else:
                is_automated = route is Route.AUTOMATED
                await send(self._outbound, self._addresses[route], parcel.message, is_automated)
        except MessageRefusedError as error:
            log.warning("%s: %s", our_id, error)
            return False
        except QueueUnavailableError as error:
            log.warning("the %s is unavailable: %s", part, error)
            self._health.set(part, "degraded", "the last delivery failed; the log has the cause")
            raise
        self._health.set(part, "ok")
        log.info(
            "%s route=%s verdict=%s score=%.2f reasons=%s",
            our_id,
            route,
            outcome.verdict,
            outcome.verification.score,
            ",".join(outcome.reasons),
        )
        return True


@contextmanager
def _logging_failure(our_id: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s stays in the inbox", our_id)
