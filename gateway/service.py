"""Start the parts that are configured, in one event loop, and stop them in reverse order."""

import asyncio
import logging
import signal
import threading
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from datetime import UTC

from aiohttp import web
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from gateway.backlog import Backlog
from gateway.courier import Courier
from gateway.health import Health
from gateway.mailbox.drain import Drain
from gateway.mailbox.intake import Intake
from gateway.settings import Endpoint, Settings
from gateway.smtp.relay import Relay
from gateway.web.api import create_app
from knowledge.errors import InputError, cause_of
from pipeline.run import Pipeline
from pipeline.seal import create_key

log = logging.getLogger(__name__)

_GRACE = 5  # seconds that each part gets to finish what it is doing
_SOURCE_CHECK_EVERY = 15


class Service:
    def __init__(self, settings: Settings) -> None:
        """Reads the knowledge and the accounts, so it blocks, and fails on a bad file."""
        if not settings.handles_mail and not settings.http.listen:
            raise InputError("nothing to serve: set imap.host, smtp.listen or http.listen")
        if settings.handles_mail:
            create_key(settings.seal_key_path)
        self.settings = settings
        self.pipeline = Pipeline(settings)
        self.health = Health(settings.node, self.pipeline)
        self.listening: dict[str, Endpoint] = {}
        self._courier = Courier(settings, self.pipeline, self.health)
        self._relayed = Backlog()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, self.pipeline.close)
            self._start_jobs(stack)
            # Not a job of the scheduler: stopping would wait for it.
            threading.Thread(target=self.pipeline.warm_up, daemon=True).start()
            drain = (
                Drain(self.settings, self._courier, self.health)
                if self.settings.imap.host
                else None
            )
            if self.settings.http.listen:
                await self._start_http(stack, self.settings.http.listen)
            if self.settings.smtp.listen:
                await self._start_relay(stack, self.settings.smtp.listen)
            if drain:  # last, so that a port in use stops us before any mail is touched
                stack.push_async_callback(_stop_drain, drain, asyncio.create_task(drain.run()))
            yield

    def _start_jobs(self, stack: AsyncExitStack) -> None:
        """apscheduler runs plain functions in threads."""
        defaults = {"coalesce": True, "misfire_grace_time": None}
        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)
        # So that /healthz shows a broken file before a mail runs into it.
        knowledge, ttl = self.pipeline.knowledge, self.settings.knowledge_cache_ttl
        knowledge.refreshes_itself = False
        scheduler.add_job(knowledge.refresh, "interval", seconds=ttl or _SOURCE_CHECK_EVERY)
        if sheet := self.pipeline.accounts.sheet:
            scheduler.add_job(sheet.current, "interval", seconds=_SOURCE_CHECK_EVERY)
        if self.pipeline.history:
            seconds = self.settings.history.export_every
            scheduler.add_job(self.pipeline.history.maintain, "interval", seconds=seconds)
        scheduler.start()
        stack.callback(scheduler.shutdown, wait=False)

    async def _start_http(self, stack: AsyncExitStack, listen: Endpoint) -> None:
        app = create_app(self.settings.http, self.pipeline, self.health)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_GRACE)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        with _binding("http", listen):
            await web.TCPSite(runner, *listen).start()
        self._announce("http", Endpoint(*runner.addresses[0][:2]))

    async def _start_relay(self, stack: AsyncExitStack, listen: Endpoint) -> None:
        store = self._deliver_at_once
        if self.settings.imap.host:
            intake = Intake(self.settings.imap)
            stack.push_async_callback(intake.close)
            store = intake.store
        relay = Relay(self.settings.smtp, self.settings.node, store)
        with _binding("smtp", listen):
            server = await asyncio.get_running_loop().create_server(relay.connection, *listen)
        stack.push_async_callback(relay.close, _GRACE)
        stack.callback(server.close)
        self._announce("smtp", Endpoint(*server.sockets[0].getsockname()[:2]))

    async def _deliver_at_once(self, raw: bytes) -> None:
        """With no mailbox, the sending server keeps the mail until a queue has it."""
        our_id = f"<relay/{uuid.uuid4().hex}>"
        with self._relayed.joined() as load:
            parcel = await asyncio.to_thread(self._courier.pack, raw, our_id, load)
        await self._courier.record([(our_id, await self._courier.deliver(parcel, None))])

    def _announce(self, part: str, endpoint: Endpoint) -> None:
        self.listening[part] = endpoint
        self.health.set(part, "ok")
        log.info("%s listens on %s", part, endpoint)


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def _stop_drain(drain: Drain, task: asyncio.Task[None]) -> None:
    drain.stop()
    with suppress(TimeoutError):
        await asyncio.wait_for(task, _GRACE)


@contextmanager
def _binding(part: str, listen: Endpoint) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{part}.listen: cannot listen on {listen}: {cause_of(error)}") from error
