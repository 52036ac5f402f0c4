"""Logging that holds no mail content and no secret."""

import logging
import sys
import traceback
from typing import Any

# These write mail, passwords or whatever a peer sent to their logs.
_SILENCED = ("aioimaplib", "mail.log", "pymap")


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Where it happened, without the exception's message, which may quote a mail."""
        frames = "".join(traceback.format_tb(ei[2], limit=-8))
        return f"{frames}{ei[0].__name__}"


def set_up_logging(for_service: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    layout = "%(asctime)s %(levelname)s %(message)s" if for_service else "Warning: %(message)s"
    handler.setFormatter(_Formatter(layout, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("gateway").setLevel(logging.INFO if for_service else logging.WARNING)
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.CRITICAL)
