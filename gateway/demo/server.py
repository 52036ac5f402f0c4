"""An IMAP server in this process (pymap), on loopback, that keeps its mail in memory."""

import asyncio
import secrets
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from proxyprotocol.reader import ProxyProtocolReader
from pydantic import SecretStr
from pymap.backend.dict import DictBackend
from pymap.imap import IMAPServer

from gateway.settings import ImapSettings

_HOST, _USER = "127.0.0.1", "support"


@asynccontextmanager
async def embedded_imap() -> AsyncIterator[ImapSettings]:
    password = secrets.token_hex(6)
    arguments = Namespace(
        **dict.fromkeys(("cert", "key", "passlib_cfg", "proxy_protocol")),
        **dict.fromkeys(("debug", "tls", "demo_data"), False),
        host=_HOST,
        port=0,
        demo_user=_USER,
        demo_password=password,
    )
    backend, config = await DictBackend.init(arguments)
    config.apply_context()
    talk = ProxyProtocolReader(config.proxy_protocol).get_callback(
        IMAPServer(backend.login, config)
    )
    writers: set[asyncio.StreamWriter] = set()

    async def serve_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers.add(writer)
        with suppress(ConnectionError, asyncio.CancelledError):
            await talk(reader, writer)
        writers.discard(writer)

    server = await asyncio.start_server(serve_client, _HOST, 0)
    try:
        yield ImapSettings(
            host=_HOST,
            port=server.sockets[0].getsockname()[1],
            security="none",
            username=_USER,
            password=SecretStr(password),
        )
    finally:
        server.close()
        for writer in list(writers):
            writer.close()
