"""Take mail over SMTP. 250 means that it is stored; any failure of ours is a 451."""

import asyncio
import ipaddress
import logging
import re
from collections.abc import Awaitable, Callable
from email.utils import formatdate
from weakref import WeakSet

from aiosmtpd.smtp import SMTP, Envelope, Session

from gateway.errors import MailboxError, MessageRefusedError, QueueUnavailableError
from gateway.settings import SmtpSettings
from pipeline.mime.part import with_crlf
from pipeline.mime.people import UNTRUSTED_PEER

log = logging.getLogger(__name__)

_TRY_LATER = "451 4.3.0 Try again later"
_UNSAFE_IN_HEADER = re.compile(r"[^!-~]|[()<>\\]")


class Relay:
    """The aiosmtpd handler. `store` returns once a mail is safe."""

    def __init__(
        self, settings: SmtpSettings, node: str, store: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self._settings = settings
        self._node = node
        self._store = store
        self._recipients = {address.lower() for address in settings.recipients}
        self._storing: set[asyncio.Task[str]] = set()
        self._connections: WeakSet[SMTP] = WeakSet()
        self._closing = False

    def connection(self) -> SMTP:
        limit = self._settings.max_bytes

        class AnyLineLength(SMTP):  # real mail has long lines, and lines that end in a bare LF
            line_length_limit = limit

        connection = AnyLineLength(
            self, data_size_limit=limit, enable_SMTPUTF8=True, hostname=self._node, ident="preclean"
        )
        self._connections.add(connection)
        return connection

    async def close(self, grace: float) -> None:
        """Mail that is being stored gets its answer first."""
        self._closing = True
        if self._storing:
            await asyncio.wait(self._storing, timeout=grace)
            await asyncio.sleep(0.05)  # for the handlers to write it
        for connection in self._connections:
            if connection.transport:
                connection.transport.close()

    async def handle_RCPT(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        if address.lower() not in self._recipients:
            return "550 5.1.1 No such recipient here"
        envelope.rcpt_tos.append(address)
        return "250 2.1.5 OK"

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        if self._closing:
            return _TRY_LATER
        task = asyncio.create_task(self._accept(self._trace(session, envelope), envelope))
        self._storing.add(task)
        task.add_done_callback(self._storing.discard)
        return await asyncio.shield(task)  # a peer that hangs up cancels us midway

    async def handle_exception(self, error: Exception) -> str:
        """aiosmtpd would answer 500 with the exception's text, and the mail would bounce."""
        log.error("the relay failed", exc_info=error)
        return _TRY_LATER

    async def _accept(self, trace: bytes, envelope: Envelope) -> str:
        try:
            await self._store(trace + with_crlf(envelope.original_content or b""))
        except (MailboxError, QueueUnavailableError, MessageRefusedError) as error:
            log.warning("the relay asked a peer to try again: %s", error)
            return _TRY_LATER
        except Exception as error:
            return await self.handle_exception(error)
        return "250 2.0.0 Stored"

    def _trace(self, session: Session, envelope: Envelope) -> bytes:
        """RFC 5321 §4.4. The return path is how a bounce is known."""
        peer = ipaddress.ip_address(str(session.peer[0]) if session.peer else "::")
        sender = _UNSAFE_IN_HEADER.sub("", envelope.mail_from or "")
        greeting = _UNSAFE_IN_HEADER.sub("", session.host_name or "")[:255]
        lines = [
            f"Return-Path: <{sender}>",
            f"Received: from {greeting} ([{peer}]) by {self._node} (preclean);",
            f" {formatdate(usegmt=True)}",
        ]
        if not any(peer in network for network in self._settings.trusted_peers):
            lines.append(f"{UNTRUSTED_PEER}: {peer}")
        return "".join(f"{line}\r\n" for line in lines).encode()
