"""Keep the inbox empty while this node is the primary, through any failure of the server."""

import asyncio
import logging
import time

from gateway.courier import Courier
from gateway.errors import FencedError, FolderError, MailboxError
from gateway.health import Health
from gateway.mailbox.backoff import Backoff
from gateway.mailbox.folders import Mailbox, connected
from gateway.mailbox.handover import Handover
from gateway.mailbox.identity import Ids, account_tag
from gateway.mailbox.lease import Lease
from gateway.mailbox.names import since
from gateway.mailbox.shift import Shift
from gateway.mailbox.staging import Staging
from gateway.mailbox.troubles import Troubles
from gateway.oauth import Tokens
from gateway.settings import Settings

log = logging.getLogger(__name__)

_RECALLED = 200  # Message-IDs from the end of each folder


class Drain:
    def __init__(
        self, settings: Settings, tokens: Tokens, lease: Lease, courier: Courier, health: Health
    ) -> None:
        self.busy_since: float | None = None  # the last sign of progress, unless it is waiting
        self._settings, self._imap, self._tokens = settings, settings.imap, tokens
        self._lease, self._courier, self._health = lease, courier, health
        self._stop = asyncio.Event()
        self._backoff = Backoff(self._stop)
        self._validity = 0
        self._troubles = Troubles(self._imap.poll_every)
        self._sent: set[str] = set()

    def stop(self) -> None:
        """`run` returns once the mails in hand are delivered."""
        self._stop.set()

    async def run(self) -> None:
        after_error = False
        while await self._our_turn():
            self._lease.is_in_use = True
            try:
                await self._serve(after_error)
                after_error = False
            except FencedError:
                log.warning("another node has taken over")
                after_error = False
                self._lease.doubt()
            except MailboxError as error:
                log.warning("IMAP %s: %s", self._imap.endpoint, error)
                after_error = True
            except Exception:
                log.exception("draining failed")
                after_error = True
            self._lease.is_working, self.busy_since = False, None
            self._lease.is_in_use = after_error and self._stop.is_set()  # then hand over no sooner
            if after_error:
                self._health.set("imap", "down", "reconnecting; the log has the cause")
                await self._backoff.wait()

    async def _our_turn(self) -> bool:
        waiters = [asyncio.ensure_future(e.wait()) for e in (self._lease.held, self._stop)]
        try:
            await asyncio.wait(waiters, return_when="FIRST_COMPLETED")
        finally:
            for waiter in waiters:
                waiter.cancel()
        return not self._stop.is_set()

    def _goes_on(self) -> bool:
        self.busy_since, self._lease.is_working = time.monotonic(), True
        return self._lease.held.is_set() and not self._stop.is_set()

    async def _serve(self, after_error: bool) -> None:
        settings = self._settings
        async with (
            connected(self._imap, self._tokens) as inbox,
            connected(settings.queue_account, self._tokens) as queues,
        ):
            staging = Staging(queues, await self._lease.staging_folder(queues, after_error))
            self._lease.is_working = True
            await self._prepare(inbox, queues)
            ids = Ids(account_tag(self._imap), self._validity)
            folders, courier = settings.queues.folders, self._courier
            await self._drain(
                Handover(
                    inbox,
                    staging,
                    ids,
                    self._imap.done,
                    folders,
                    courier.fingerprint,
                    courier.send_staged,
                )
            )

    async def _prepare(self, inbox: Mailbox, queues: Mailbox) -> None:
        """Create the folders, and learn from them which Message-IDs the helpdesk has seen."""
        places = [(queues, folder) for folder in set(self._settings.queues.folders.values())]
        for mailbox, folder in (*places, (inbox, self._imap.done)):
            try:
                await mailbox.ensure_folder(folder)
                for one in await mailbox.newest_headers(folder, ["Message-ID"], _RECALLED):
                    self._courier.message_ids.recall(one.header.header("message-id"))
            except FolderError as error:  # its own mail will wait, and the rest goes on
                log.warning("%s", error)
        validity = (await inbox.select(self._imap.inbox)).validity
        if validity != self._validity:
            self._validity, self._troubles = validity, Troubles(self._imap.poll_every)

    async def _drain(self, handover: Handover) -> None:
        inbox, troubles = handover.inbox, self._troubles
        self._health.set("imap", "ok")
        while self._goes_on():
            left = await handover.recover()
            inbox.connection.forget_arrivals()
            waiting = await inbox.search(*since(self._imap.since))  # read or not: people look, too
            troubles.begin_pass(waiting)
            troubles.attempts = left.attempts
            if self._lease.follows_a_crash:
                troubles.watched = set(waiting)
                self._lease.follows_a_crash = False
            due = [uid for uid in waiting if uid not in left.unmoved and troubles.is_due(uid)]
            shift = Shift(handover, self._courier, troubles, self._sent, self._goes_on)
            is_clear = await shift.work(due) and left.is_clear
            self._backoff.reset()
            if troubles.stuck or not is_clear:
                self._health.set(
                    "imap", "degraded", "mail waits for a retry; the log has the cause"
                )
            else:
                self._health.set("imap", "ok")
            if not (due and is_clear) and self._goes_on():
                self.busy_since = None
                interruptions = self._stop, self._lease.lost
                await inbox.connection.wait_for_mail(self._imap.poll_every, *interruptions)
