"""Logging to standard error, with secrets removed."""

import json
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime

from ...config.secrets import redact

# Their debug lines hold tokens and customers' text, and their notes are of no use to an operator.
_QUIET = {
    "discord.client": logging.ERROR,
    "httpx": logging.WARNING,
    "opentelemetry": logging.CRITICAL,
    "procrastinate": logging.CRITICAL,
    "psycopg": logging.CRITICAL,
}


class _Redacting(logging.Formatter):
    is_json = False

    def format(self, record: logging.LogRecord) -> str:
        if not logging.getLogger("sayso").isEnabledFor(logging.DEBUG):
            record.exc_info = record.exc_text = None
        if not self.is_json:
            return redact(super().format(record))
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": redact(record.getMessage())}
        if record.exc_info:
            line["traceback"] = redact(self.formatException(record.exc_info))
        return redact(json.dumps(line | getattr(record, "fields", {})))


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the log may be on the disk that is full
            print(self.format(record), file=sys.stderr, flush=True)


def set_up(level: int) -> None:
    """Leaves alone a program that has set up its own logging. SAYSO_LOG=debug adds tracebacks."""
    root = logging.getLogger()
    if root.handlers:
        return
    handler = _CurrentStderr()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    root.addHandler(handler)
    logging.captureWarnings(True)
    chosen = logging.getLevelNamesMapping().get(os.environ.get("SAYSO_LOG", "").upper(), level)
    logging.getLogger("sayso").setLevel(chosen)
    for name, least in _QUIET.items():
        logging.getLogger(name).setLevel(least)


def use_json() -> None:
    """For the `logging` middleware."""
    set_up(logging.WARNING)
    _Redacting.is_json = True
    logging.getLogger("sayso.events").setLevel(logging.INFO)
    logging.getLogger("sayso.adapters.local").setLevel(logging.WARNING)  # these logs hold nobody's words
