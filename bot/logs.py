"""Logging to standard error, with secrets removed."""

import logging
import os
import sys

from ..config.secrets import redact

# Their debug lines hold tokens and customers' text, and their notes are of no use to an operator.
_QUIET = {"discord.client": logging.ERROR, "httpx": logging.WARNING}


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if not logging.getLogger("sayso").isEnabledFor(logging.DEBUG):
            record.exc_info = record.exc_text = None
        return redact(super().format(record))


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def set_up(level: int) -> None:
    """Leaves alone a program that has set up its own logging. SAYSO_LOG=debug adds tracebacks."""
    root = logging.getLogger()
    if root.handlers:
        return
    handler = _CurrentStderr()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    root.addHandler(handler)
    chosen = logging.getLevelNamesMapping().get(os.environ.get("SAYSO_LOG", "").upper(), level)
    logging.getLogger("sayso").setLevel(chosen)
    for name, least in _QUIET.items():
        logging.getLogger(name).setLevel(least)
