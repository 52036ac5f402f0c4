"""Turn a raw mail into a queue message, and see that some queue takes it in some form."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from gateway.errors import MessageRefusedError, QueueUnavailableError
from gateway.health import Health
from gateway.loops import LoopCap
from gateway.message_ids import AGAIN, MessageIds
from gateway.metrics import Metrics
from gateway.oauth import Tokens
from gateway.settings import Settings
from gateway.smtp.sender import send
from pipeline.forward import Stamp, build_message, build_pointer, build_untouched, escalated
from pipeline.inquiry import Inquiry, Load
from pipeline.mime.read import Mail, unread_mail
from pipeline.outcome import Outcome, Route
from pipeline.reasons import Reason
from pipeline.run import Pipeline

log = logging.getLogger(__name__)

_CORES = min(4, os.cpu_count() or 1)


@dataclass(frozen=True, slots=True)
class Parcel:
    mail: Mail
    stamp: Stamp
    outcome: Outcome
    message: bytes


HandIn = Callable[[Parcel], Awaitable[None]]


class Courier:
    def __init__(
        self,
        settings: Settings,
        tokens: Tokens,
        pipeline: Pipeline,
        health: Health,
        metrics: Metrics,
    ) -> None:
        self.message_ids = MessageIds()
        self._loop_cap = LoopCap(settings.limits.mails_per_sender_hour)
        self._settings, self._tokens, self._addresses = settings, tokens, settings.queues.addresses
        self._pipeline, self._health, self._metrics = pipeline, health, metrics
        sender = settings.outbound.sender if settings.outbound.rewrite_from else None
        self._send_as = dict.fromkeys(self._addresses, sender) if sender else {}

    def fingerprint(self, raw: bytes, size: int) -> str:
        """Knows a mail again after the server has numbered the inbox anew."""
        return f"{size}-{self._pipeline.seal.mark(raw)}"

    def pack(self, raw: bytes, our_id: str, load: Load | None = None) -> Parcel:
        """Blocks; call it in a thread."""
        if self._settings.bypass:
            return self._untouched(raw, our_id)
        return self._packed(*self._opened(raw, our_id), load)

    def pack_all(
        self, mails: Mapping[str, bytes], load: Load, deadly: Collection[str] = ()
    ) -> dict[str, Parcel]:
        """By id. A mail is left out if even masking failed, since it is not safe to pass on."""
        opened, parcels = [], {}
        for our_id, raw in mails.items():  # in order, for the loop cap and the Message-IDs
            with _logging_failure(our_id):
                if self._settings.bypass:
                    parcels[our_id] = self._untouched(raw, our_id)
                elif our_id in deadly:
                    parcels[our_id] = self._unread(raw, our_id)
                else:
                    opened.append(self._opened(raw, our_id))

        def pack(one: tuple[Mail, Inquiry, Stamp]) -> None:
            with _logging_failure(one[2].id):
                parcels[one[2].id] = self._packed(*one, load)

        self._pipeline.each(pack, opened, _CORES)
        return parcels

    async def deliver(self, parcel: Parcel, hand_in: HandIn) -> Outcome:
        """What was delivered. A refused draft is escalated as it came; if that is refused too, a
        notice points to the original, provided that a mailbox keeps it."""
        mail, stamp, outcome = parcel.mail, parcel.stamp, parcel.outcome
        if await self._is_accepted(parcel, hand_in):
            return outcome
        outcome = escalated(outcome, Reason.DELIVERY_REFUSED)
        as_it_came = await asyncio.to_thread(self._parcel, mail, outcome, stamp)
        if await self._is_accepted(as_it_came, hand_in):
            return outcome
        if self._settings.imap.host:
            notice = await asyncio.to_thread(build_pointer, self._pipeline, mail, outcome, stamp)
            if await self._is_accepted(Parcel(mail, stamp, outcome, notice), hand_in):
                return outcome
        raise MessageRefusedError("no queue takes this mail")

    async def send(self, parcel: Parcel) -> None:
        """To a queue that is an address. In a bypass, any mail may be a bounce."""
        route = parcel.outcome.route
        await self._send(route, parcel.message, route is Route.AUTOMATED or self._settings.bypass)

    async def send_staged(self, route: Route, message: bytes) -> None:
        await self._send(route, message, route is Route.AUTOMATED)

    async def record(self, delivered: Sequence[tuple[str, Outcome]]) -> None:
        for route in {outcome.route for _, outcome in delivered}:
            self._health.set(f"{route} queue", "ok")
        if delivered:
            self._metrics.count([outcome for _, outcome in delivered])
            await asyncio.to_thread(self._record, delivered)

    def _record(self, delivered: Sequence[tuple[str, Outcome]]) -> None:
        self._pipeline.record(delivered)
        for our_id, outcome in delivered:
            fields = {
                "id": our_id,
                "route": outcome.route.value,
                "verdict": outcome.verdict.value,
                "score": outcome.verification.score,
                "reasons": ",".join(outcome.reasons),
            }
            log.info(
                "%(id)s route=%(route)s verdict=%(verdict)s score=%(score).2f reasons=%(reasons)s",
                fields,
            )

    async def _send(self, route: Route, message: bytes, is_automated: bool) -> None:
        outbound = self._settings.outbound
        await send(outbound, self._tokens, self._addresses[route], message, is_automated)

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

    def _unread(self, raw: bytes, our_id: str) -> Parcel:
        mail, stamp = unread_mail(raw), Stamp(our_id, False, self._send_as)
        return self._parcel(mail, self._bare(mail, Route.ESCALATION, Reason.KILLS_PROCESS), stamp)

    def _untouched(self, raw: bytes, our_id: str) -> Parcel:
        is_repeated = raw.startswith(AGAIN.encode())
        mail, stamp = unread_mail(raw), Stamp(our_id, is_repeated, self._send_as)
        outcome = self._bare(mail, Route.AGENT, Reason.BYPASS)
        return Parcel(mail, stamp, outcome, build_untouched(self._pipeline, mail, outcome, stamp))

    def _bare(self, mail: Mail, route: Route, reason: Reason) -> Outcome:
        inquiry = mail.inquiry
        return Outcome(
            route,
            (reason,),
            subject=self._pipeline.secrets.mask(inquiry.subject),
            customer=inquiry.customer.email if inquiry.customer else None,
            message_id=inquiry.message_id,
        )

    async def _is_accepted(self, parcel: Parcel, hand_in: HandIn) -> bool:
        try:
            await hand_in(parcel)
        except MessageRefusedError as error:
            log.warning("%s: %s", parcel.stamp.id, error)
            return False
        except QueueUnavailableError as error:
            part = f"{parcel.outcome.route} queue"
            log.warning("the %s is unavailable: %s", part, error)
            self._health.set(part, "degraded", "the last delivery failed; the log has the cause")
            raise
        return True


@contextmanager
def _logging_failure(our_id: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s stays in the inbox", our_id)
