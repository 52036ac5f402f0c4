"""Put relayed mail into the inbox, on a connection of its own."""

import asyncio

from gateway.errors import MailboxError
from gateway.mailbox.imap import Mailbox
from gateway.settings import ImapSettings


class Intake:
    def __init__(self, settings: ImapSettings) -> None:
        self._settings = settings
        self._lock = asyncio.Lock()
        self._mailbox: Mailbox | None = None

    async def store(self, raw: bytes) -> None:
        async with self._lock:
            mailbox = await self._connected()
            await mailbox.append(self._settings.inbox, raw)

    async def close(self) -> None:
        if self._mailbox:
            await self._mailbox.close()

    async def _connected(self) -> Mailbox:
        """Servers drop an idle connection, and a failed APPEND cannot be repeated safely."""
        if self._mailbox:
            try:
                await self._mailbox.ping()
            except MailboxError:
                self._mailbox.abort()
                self._mailbox = None
        self._mailbox = self._mailbox or await Mailbox.connect(self._settings)
        return self._mailbox
