"""Turns values into one-line text for cards, alerts and reports."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Any


def visible(text: str) -> str:
    """Line breaks, and characters that hide or reorder text, written out as escapes."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Zl", "Zp", "Cs", "Co")
    return "".join(json.dumps(char)[1:-1] if unicodedata.category(char) in hidden else char for char in text)


def as_shown(value: Any) -> str:
    return visible(json.dumps(value, ensure_ascii=False))


def shortened(text: str, limit: int) -> str:
    return visible(text if len(text) <= limit else f"{text[:limit]}…")


def clock(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds * 1000:.0f} ms"
