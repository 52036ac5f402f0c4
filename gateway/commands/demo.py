"""preclean demo"""

import logging

import click

from gateway.commands.common import config_option, config_path, current_settings


@click.command(short_help="See it work, on an embedded mail server.")
@click.option("--keep", is_flag=True, help="Leave the service and the mail server running.")
@config_option
def demo(keep: bool) -> None:
    """Send ten sample mails through the real service, and show what reached each queue.

    Everything runs on loopback and nothing is left behind. Of the settings in --config, only
    [draft] is used, so that you can try a template.
    """
    import asyncio

    from gateway.demo.run import run_demo
    from pipeline.settings import DraftSettings

    logging.getLogger("pipeline.run").setLevel(logging.ERROR)  # here the sample is meant
    draft = current_settings().draft if config_path() else DraftSettings()
    click.get_current_context().exit(0 if asyncio.run(run_demo(draft, keep)) else 1)
