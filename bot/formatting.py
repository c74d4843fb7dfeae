"""Turns values into one-line text for cards, alerts and reports."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Any


def visible(text: str) -> str:
    """Write out line breaks, and characters that hide or reorder text, as escapes."""
    if text.isprintable():
        return text
    return "".join(map(_escape_if_hidden, text))


def _escape_if_hidden(char: str) -> str:
    if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp", "Cs", "Co"):
        return json.dumps(char)[1:-1]
    return char


def as_shown(value: Any) -> str:
    """The value as one line of JSON, with hidden characters escaped."""
    return visible(json.dumps(value, ensure_ascii=False))


def shortened(text: str, limit: int) -> str:
    """The text cut to `limit` characters and an ellipsis, with hidden characters escaped."""
    if len(text) > limit:
        text = f"{text[:limit]}…"
    return visible(text)


def clock(seconds: float) -> str:
    """Format a Unix time as a date and time in UTC."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def as_date_cell(seconds: float) -> str:
    """Format a Unix time in UTC, so that a spreadsheet reads it as a date."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    """Format a length of time in the largest unit that fits twice, such as `90 s` or `3 h`."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds * 1000:.0f} ms"


def as_cell(text: str) -> str:
    """Escape text for a CSV cell, because a spreadsheet runs a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
