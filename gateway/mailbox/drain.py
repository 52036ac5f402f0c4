"""Empty the inbox: deliver each mail, and only then move its original to the done folder.

A mail stays in the inbox until a queue has it, so a crash loses nothing. It may deliver a mail
twice, though: to a queue that is an address, or to a folder that was emptied meanwhile.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from gateway.courier import Courier, Parcel
from gateway.errors import MailboxError, MessageRefusedError, QueueUnavailableError
from gateway.health import Health
from gateway.mailbox.imap import Mailbox
from gateway.settings import Settings
from pipeline.inquiry import Load
from pipeline.mime.part import parse_header
from pipeline.outcome import Outcome, Route
from pipeline.settings import MEBIBYTE

log = logging.getLogger(__name__)

BATCH_MAILS = 50
BATCH_BYTES = 8 * MEBIBYTE
_RECALLED = 200  # from the end of each folder; more than a batch
_FIRST_DELAY, _LONGEST_DELAY = 0.5, 60


class Drain:
    def __init__(self, settings: Settings, courier: Courier, health: Health) -> None:
        self._imap = settings.imap
        self._queue_folders = sorted(set(settings.queues.folders.values()))
        self._courier = courier
        self._health = health
        self._stop = asyncio.Event()
        owner = f"{self._imap.username}/{self._imap.inbox}".lower()
        self._account = hashlib.sha256(owner.encode()).hexdigest()[:10]
        self._validity = 0
        self._delay = _FIRST_DELAY
        self._delivered: set[str] = set()  # the ids of mails that may still be in the inbox
        self._stuck: dict[int, Route | None] = {}  # by UID, with the queue that it waits for
        self._resting: set[Route | None] = set()  # not to be tried until `_retry_at`
        self._retry_at = 0.0
        self._suspects: set[int] = set()
        self._load = Load(0, 0)
        health.set("imap", "down", "connecting")

    def stop(self) -> None:
        """`run` returns once the mail in hand is delivered and its original is moved."""
        self._stop.set()

    async def run(self) -> None:
        while not self._stop.is_set():
            try:
                mailbox = await Mailbox.connect(self._imap)
                try:
                    await self._drain(mailbox)
                finally:
                    await mailbox.close()
            except MailboxError as error:
                log.warning(
                    "IMAP %s: %s; next try in %g s", self._imap.endpoint, error, self._delay
                )
                await self._back_off()
            except Exception:
                log.exception("draining failed; next try in %g s", self._delay)
                await self._back_off()

    async def _back_off(self) -> None:
        self._health.set("imap", "down", "reconnecting; the log has the cause")
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), self._delay)
        self._delay = min(2 * self._delay, _LONGEST_DELAY)

    async def _drain(self, mailbox: Mailbox) -> None:
        await self._prepare(mailbox)
        self._health.set("imap", "ok")
        while not self._stop.is_set():
            uids = await mailbox.waiting()
            self._forget_all_but(uids)
            if time.monotonic() >= self._retry_at:
                self._resting.clear()
            self._load = Load(sum(map(self._is_due, uids)), time.monotonic())
            for start in range(0, len(uids), BATCH_MAILS):
                await self._handle(mailbox, uids[start : start + BATCH_MAILS])
            self._delay = _FIRST_DELAY
            left = len(self._stuck) + len(self._delivered)
            detail = f"{left} mails wait in the inbox" if left else ""
            self._health.set("imap", "degraded" if left else "ok", detail)
            await mailbox.wait_for_mail(self._imap.poll_every, self._stop)

    async def _prepare(self, mailbox: Mailbox) -> None:
        """Create the folders, and learn from them what an earlier run has done."""
        await mailbox.ensure_folder(self._imap.inbox)
        for folder in (*self._queue_folders, self._imap.done):
            await mailbox.ensure_folder(folder)
            names = ("Message-ID", "X-Preclean-Id")
            for header in map(parse_header, await mailbox.newest_headers(folder, names, _RECALLED)):
                self._courier.message_ids.recall(header.header("message-id"))
                if folder != self._imap.done:  # there, the header would be a sender's
                    self._delivered.add(header.header("x-preclean-id"))
        validity = await mailbox.select(self._imap.inbox)
        if validity != self._validity:
            self._validity, self._stuck, self._suspects = validity, {}, set()

    def _id(self, uid: int) -> str:
        return f"<{self._account}/{self._validity}/{uid}>"

    def _forget_all_but(self, uids: list[int]) -> None:
        if self._delivered or self._stuck or self._suspects:
            self._suspects.intersection_update(uids)
            self._delivered.intersection_update(map(self._id, uids))
            self._stuck = {uid: self._stuck[uid] for uid in uids if uid in self._stuck}

    def _set_aside(self, uid: int, queue: Route | None) -> None:
        """The mails behind it go on; it is tried again after one polling interval."""
        if not self._resting:
            self._retry_at = time.monotonic() + self._imap.poll_every
        self._stuck[uid] = queue
        self._resting.add(queue)

    def _suspect(self, uids: list[int]) -> None:
        """A server may hang up over one mail, each time. Going singly finds out which."""
        if len(uids) == 1 and uids[0] in self._suspects:
            self._set_aside(uids[0], None)
        self._suspects.update(uids)

    def _is_due(self, uid: int) -> bool:
        is_resting = uid in self._stuck and self._stuck[uid] in self._resting
        return not (is_resting or self._stop.is_set() or self._id(uid) in self._delivered)

    async def _handle(self, mailbox: Mailbox, uids: list[int]) -> None:
        if due := list(filter(self._is_due, uids)):
            for batch in self._batches(due, await mailbox.sizes(due)):
                if not self._stop.is_set():
                    await self._deliver(mailbox, await self._fetch(mailbox, batch))
        if done := [uid for uid in uids if self._id(uid) in self._delivered]:
            if await mailbox.move(done, self._imap.done):
                self._delivered.difference_update(map(self._id, done))
            else:
                log.warning("the server refused to move originals to %r", self._imap.done)
                await mailbox.ensure_folder(self._imap.done)

    def _batches(self, uids: list[int], sizes: dict[int, int]) -> Iterator[list[int]]:
        batch: list[int] = []
        total = 0
        for uid in uids:
            size = BATCH_BYTES + 1 if uid in self._suspects else sizes.get(uid, 0)
            if batch and total + size > BATCH_BYTES:
                yield batch
                batch, total = [], 0
            batch.append(uid)
            total += size
        yield batch

    async def _fetch(self, mailbox: Mailbox, uids: list[int]) -> dict[int, Parcel]:
        try:
            bodies = await mailbox.bodies(uids)
        except MailboxError:
            self._suspect(uids)
            raise
        mails = {self._id(uid): bodies[uid] for uid in sorted(bodies)}
        packed = await asyncio.to_thread(self._courier.pack_all, mails, self._load)
        parcels = {uid: packed[self._id(uid)] for uid in uids if self._id(uid) in packed}
        for uid in set(uids) - parcels.keys():
            self._set_aside(uid, None)
        return parcels

    async def _deliver(self, mailbox: Mailbox, parcels: dict[int, Parcel]) -> None:
        delivered: list[tuple[str, Outcome]] = []
        try:
            for uid, parcel in parcels.items():
                route = parcel.outcome.route
                if self._stop.is_set():
                    break
                if route in self._resting:
                    self._set_aside(uid, route)
                    continue
                try:
                    delivered.append((self._id(uid), await self._courier.deliver(parcel, mailbox)))
                except QueueUnavailableError:
                    self._set_aside(uid, route)
                except MessageRefusedError:
                    self._set_aside(uid, None)
                except MailboxError:
                    self._suspect([uid])
                    raise
                else:
                    self._suspects.discard(uid)
                    self._delivered.add(self._id(uid))
                    self._stuck.pop(uid, None)
        finally:
            await self._courier.record(delivered)
