"""One IMAP connection. The only file that knows aioimaplib, and what it gets wrong.

Commands run one at a time, under our own deadline. A failure that leaves the connection in doubt
raises MailboxError; open a new one then.
"""

import asyncio
import re
import ssl
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

from aioimaplib import aioimaplib

from gateway.errors import MailboxError, MessageRefusedError, QueueUnavailableError
from gateway.mailbox.names import folder_name, quoted
from gateway.settings import SLOWEST_UPLOAD, ImapSettings
from knowledge.errors import cause_of

_SLICE = 2048  # it recurses once for each line that it is fed
_FETCH_START = re.compile(rb"\d+ FETCH \(")
_UID = re.compile(rb"[( ]UID (\d+)")
_SIZE = re.compile(rb"RFC822\.SIZE (\d+)")
_EXISTS = re.compile(rb"(?:\* )?(\d+) EXISTS")
_UID_VALIDITY = re.compile(rb"\[UIDVALIDITY (\d+)\]")
_RESPONSE_CODE = re.compile(rb"\[([A-Z-]+)")
_PASSING = ("OVERQUOTA", "UNAVAILABLE", "INUSE", "SERVERBUG", "NOPERM", "TRYCREATE")  # RFC 5530


class _Protocol(aioimaplib.IMAP4ClientProtocol):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.lost: asyncio.Future[Any] = self.loop.create_future()
        self.arrival = asyncio.Event()
        self.last_heard = self.loop.time()

    def data_received(self, data: bytes) -> None:
        self.last_heard, position = self.loop.time(), 0
        try:
            while position < len(data):
                super().data_received(data[position : position + _SLICE])
                position += _SLICE
        except Exception:  # asyncio would log it, and its text is the server's
            self.transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        if not self.lost.done():
            self.lost.set_result(None)

    async def welcome(self, greeting: bytes) -> None:
        try:
            await super().welcome(greeting)
        except aioimaplib.Error:
            self.transport.abort()

    def _untagged_response(self, line: bytes) -> Any:
        if _EXISTS.match(line):  # it drops this unless IDLE is running
            self.arrival.set()
        return super()._untagged_response(line)


class Mailbox:
    def __init__(self, protocol: _Protocol, timeout: float) -> None:
        self._protocol = protocol
        self._timeout = timeout

    @classmethod
    async def connect(cls, settings: ImapSettings) -> Self:
        protocol = _Protocol()
        mailbox = cls(protocol, settings.timeout)
        try:
            await mailbox._open(settings)
        except BaseException:
            mailbox.abort()
            raise
        return mailbox

    async def _open(self, settings: ImapSettings) -> None:
        protocol, loop = self._protocol, asyncio.get_running_loop()
        host, port = settings.endpoint
        context = await self._finish(asyncio.to_thread(settings.tls_context))
        at_once = context if settings.security == "tls" else None
        await self._finish(loop.create_connection(lambda: protocol, host, port, ssl=at_once))
        await self._finish(protocol.wait("AUTH|NONAUTH"))
        if settings.security == "starttls":
            if protocol.state != aioimaplib.NONAUTH:  # PREAUTH would keep us in the clear
                raise MailboxError("the server does not offer STARTTLS")
            await self._require("STARTTLS")
            upgrade = loop.start_tls(protocol.transport, protocol, context, server_hostname=host)
            protocol.transport, protocol.incomplete_line = await self._finish(upgrade), b""
        if protocol.state == aioimaplib.NONAUTH:
            password = settings.password.get_secret_value() if settings.password else ""
            login = await self._finish(protocol.login(quoted(settings.username or ""), password))
            if login.result != "OK":
                raise MailboxError(f"the server refused the login{_code_of(login)}")
        await self._finish(protocol.capability())  # there are more after the login

    async def close(self) -> None:
        try:
            with suppress(MailboxError, TimeoutError):
                await asyncio.wait_for(self._finish(self._protocol.logout()), 2)
        finally:
            self.abort()

    def abort(self) -> None:
        for task in self._protocol.tasks:
            task.cancel()
        if self._protocol.transport:
            self._protocol.transport.abort()

    async def ping(self) -> None:
        await self._require("NOOP")

    async def ensure_folder(self, folder: str) -> None:
        name = folder_name(folder)
        if (await self._run("STATUS", name, "(MESSAGES)")).result == "OK":
            return
        created = await self._run("CREATE", name)
        if (await self._run("STATUS", name, "(MESSAGES)")).result != "OK":
            raise MailboxError(f"cannot create the folder {folder!r}{_code_of(created)}")
        await self._run("SUBSCRIBE", name)  # or mail programs do not show it

    async def select(self, folder: str) -> int:
        """Returns the folder's UIDVALIDITY."""
        found = _UID_VALIDITY.search(b" ".join(await self._open_folder("SELECT", folder)))
        if found is None:
            raise MailboxError("the server gave no UIDVALIDITY")
        return int(found[1])

    async def newest_headers(self, folder: str, names: Sequence[str], count: int) -> list[bytes]:
        """Leaves that folder selected, read-only."""
        lines = await self._open_folder("EXAMINE", folder)
        total = max((int(found[1]) for line in lines if (found := _EXISTS.match(line))), default=0)
        if not total:
            return []
        items = f"(BODY.PEEK[HEADER.FIELDS ({' '.join(names)})])"
        request = self._protocol.fetch(f"{max(1, total - count + 1)}:*", items)
        return [data for _, data in _fetched(await self._finish(request)) if data]

    async def waiting(self) -> list[int]:
        """The UIDs in the selected folder, oldest first. The read flag is no state of ours."""
        self._protocol.arrival.clear()
        response = await self._require("SEARCH", "UNDELETED", prefix="UID")
        words = b" ".join(response.lines[:-1]).split()
        return sorted(int(word) for word in words if word.isdigit())

    async def sizes(self, uids: Sequence[int]) -> dict[int, int]:
        fetched = await self._fetch(uids, "RFC822.SIZE")
        return {uid: int(size[1]) for uid, text, _ in fetched if (size := _SIZE.search(text))}

    async def bodies(self, uids: Sequence[int]) -> dict[int, bytes]:
        """Without marking them read. A mail that is gone or unreadable is left out."""
        return {
            uid: data or b""
            for uid, text, data in await self._fetch(uids, "BODY.PEEK[]")
            if data is not None or b'BODY[] ""' in text
        }

    async def append(self, folder: str, message: bytes) -> None:
        """Unread, and dated now."""
        for is_retry in (False, True):
            request = self._protocol.append(message, folder_name(folder))
            response = await self._finish(request, len(message) / SLOWEST_UPLOAD)
            if response.result == "OK":
                return
            if is_retry or "TRYCREATE" not in _code_of(response):
                break
            await self.ensure_folder(folder)
        code = _code_of(response)
        passing = code.strip(" ()") in _PASSING or b"quota" in response.lines[-1].lower()
        kind = QueueUnavailableError if passing else MessageRefusedError
        raise kind(f"the server refused a message for {folder!r}{code}")

    async def move(self, uids: Sequence[int], folder: str) -> bool:
        """False if the server refuses."""
        capabilities, chosen = self._protocol.capabilities, _uid_set(uids)
        command = "MOVE" if "MOVE" in capabilities else "COPY"
        response = await self._run(command, chosen, folder_name(folder), prefix="UID")
        if command == "MOVE" or response.result != "OK":
            return bool(response.result == "OK")
        await self._require("STORE", chosen, "+FLAGS.SILENT", r"(\Deleted)", prefix="UID")
        if "UIDPLUS" in capabilities:  # a plain EXPUNGE would take what others flagged, too
            await self._require("EXPUNGE", chosen, prefix="UID")
        return True

    async def wait_for_mail(self, seconds: float, stop: asyncio.Event) -> None:
        """Until mail may have come, the time is up, or `stop` is set."""
        protocol = self._protocol
        if protocol.arrival.is_set():
            return
        idle = asyncio.ensure_future(protocol.idle()) if "IDLE" in protocol.capabilities else None
        started = asyncio.ensure_future(protocol.wait_for_idle_response())
        wakers = [asyncio.ensure_future(event.wait()) for event in (protocol.arrival, stop)]
        try:
            if idle:
                await self._finish(asyncio.wait([idle, started], return_when="FIRST_COMPLETED"))
            await asyncio.wait(
                [protocol.lost, *wakers], timeout=seconds, return_when="FIRST_COMPLETED"
            )
            if idle and not idle.done() and not protocol.lost.done():
                protocol.idle_done()
            await (self._finish(idle) if idle else self.ping())
        finally:
            for task in filter(None, (idle, started, *wakers)):
                task.cancel()
            protocol.idle_queue = asyncio.Queue()  # nobody reads it, so it would only grow

    async def _open_folder(self, command: str, folder: str) -> list[bytes]:
        response = await self._run(command, folder_name(folder))
        if response.result != "OK":
            raise MailboxError(f"cannot open the folder {folder!r}{_code_of(response)}")
        self._protocol.state = aioimaplib.SELECTED
        return list(response.lines)

    async def _fetch(self, uids: Sequence[int], item: str) -> list[tuple[int, bytes, bytes | None]]:
        request = self._protocol.fetch(_uid_set(uids), f"(UID {item})", by_uid=True)
        fetched = _fetched(await self._finish(request))
        return [(int(uid[1]), text, data) for text, data in fetched if (uid := _UID.search(text))]

    async def _require(self, name: str, *arguments: str, prefix: str | None = None) -> Any:
        response = await self._run(name, *arguments, prefix=prefix)
        if response.result != "OK":
            raise MailboxError(f"the server refused {name}{_code_of(response)}")
        return response

    async def _run(self, name: str, *arguments: str, prefix: str | None = None) -> Any:
        command = aioimaplib.Command(name, self._protocol.new_tag(), *arguments, prefix=prefix)
        return await self._finish(self._protocol.execute(command))

    async def _finish(self, request: Awaitable[Any], extra_seconds: float = 0) -> Any:
        """Its own time-outs miss a dropped connection. Ours counts the server's silence."""
        protocol, task = self._protocol, asyncio.ensure_future(request)
        protocol.last_heard = protocol.loop.time()
        try:
            while not task.done():
                patience = (
                    protocol.last_heard + self._timeout + extra_seconds - protocol.loop.time()
                )
                if protocol.lost.done():
                    raise MailboxError("the connection was lost")
                if patience <= 0:
                    raise MailboxError("the server did not answer in time")
                await asyncio.wait(
                    [task, protocol.lost], timeout=patience, return_when="FIRST_COMPLETED"
                )
            return task.result()
        except ssl.SSLCertVerificationError as error:
            raise MailboxError(f"the certificate is not trusted: {error.verify_message}") from error
        except ssl.SSLError as error:
            raise MailboxError("TLS failed; check imap.port and imap.security") from error
        except OSError as error:
            raise MailboxError(f"cannot connect: {cause_of(error)}") from error
        except aioimaplib.AioImapException as error:
            raise MailboxError("the server does not speak IMAP as we expect") from error
        finally:
            if not task.done():  # a late answer must not be taken for the next command's
                task.cancel()
                self.abort()


def _uid_set(uids: Sequence[int]) -> str:
    return ",".join(map(str, uids))


def _code_of(response: Any) -> str:
    """The response code only: the text beside it is the server's to choose."""
    found = _RESPONSE_CODE.match(response.lines[-1])
    return f" ({found[1].decode()})" if found else ""


def _fetched(response: Any) -> Iterator[tuple[bytes, bytes | None]]:
    """Each message's attributes and literal. The UID may stand before the literal or after it."""
    text, data = b"", None
    for line in response.lines[:-1]:
        if isinstance(line, bytearray):
            data = bytes(line)
        elif _FETCH_START.match(line):
            if text:
                yield text, data
            text, data = line, None
        else:
            text += line
    if text:
        yield text, data
