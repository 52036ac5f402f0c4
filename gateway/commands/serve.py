"""preclean serve"""

import logging

import click

from gateway.commands.common import config_option, current_settings
from gateway.logs import set_up_logging
from knowledge.errors import InputError

log = logging.getLogger(__name__)


@click.command(short_help="Run the service.")
@config_option
def serve() -> None:
    """Drain the support mailbox, relay SMTP and answer HTTP, each if it is configured.

    Runs until Ctrl-C or SIGTERM. `preclean init` writes a configuration to start from.
    """
    import asyncio

    from gateway.service import Service, stop_signal

    set_up_logging(for_service=True)
    service = Service(current_settings())
    base, accounts = service.pipeline.knowledge.current(), service.pipeline.accounts.sheet
    if base.is_sample:
        raise InputError(
            "the knowledge base is the sample, whose facts belong to a made-up shop. "
            "Run `preclean init`, write your own facts into the template, and start again."
        )
    log.info("%d facts, %d accounts", len(base), len(accounts.current()) if accounts else 0)

    async def run() -> None:
        stop = stop_signal()
        async with service.running():
            await stop.wait()
            log.info("stopping")

    asyncio.run(run())
