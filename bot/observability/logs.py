"""Logging to standard error, with secrets removed."""

import json
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime

from ...config.secrets import redact

# These libraries' debug lines hold tokens and customers' text, and their other notes are of no use to an operator.
_QUIET = {
    "discord.client": logging.ERROR,
    "httpx": logging.WARNING,
    "opentelemetry": logging.CRITICAL,
    "procrastinate": logging.CRITICAL,
    "psycopg": logging.CRITICAL,
}


class _Redacting(logging.Formatter):
    """Formats a record as text or JSON, with secrets removed. Tracebacks are kept only at the debug level."""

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
    """Writes to `sys.stderr`, which it looks up each time, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the log may be on the disk that is full
            print(self.format(record), file=sys.stderr, flush=True)


def set_up(level: int) -> None:
    """Log to standard error at this level, unless the program has set up its own logging.

    The variable SAYSO_LOG overrides the level, and SAYSO_LOG=debug adds tracebacks.
    """
    root = logging.getLogger()
    if root.handlers:
        return
    handler = _CurrentStderr()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    root.addHandler(handler)
    logging.captureWarnings(True)
    level_name = os.environ.get("SAYSO_LOG", "").upper()
    chosen = logging.getLevelNamesMapping().get(level_name, level)
    logging.getLogger("sayso").setLevel(chosen)
    for name, least in _QUIET.items():
        logging.getLogger(name).setLevel(least)


def use_json() -> None:
    """Switch the log to JSON lines, and turn on the event log. The `logging` middleware does this."""
    set_up(logging.WARNING)
    _Redacting.is_json = True
    logging.getLogger("sayso.events").setLevel(logging.INFO)
    logging.getLogger("sayso.adapters.local").setLevel(logging.WARNING)  # JSON logs must hold no message text
