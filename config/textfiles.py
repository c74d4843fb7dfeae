"""Reads the text files that users bring."""

import json
from pathlib import Path

from .errors import SaysoError

MEGABYTE = 1_000_000


class UnreadableFile(SaysoError):
    pass


def read_text(path: Path, limit: int, setting: str | None) -> str:
    """The file's text with Unix line ends. `setting` is the name by which the user raises `limit`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UnreadableFile(f"cannot be read ({error.strerror}). Check the path.") from error
    if len(data) > limit:
        fix = f"Split it, or raise {setting}." if setting else "Split it."
        raise UnreadableFile(f"is over the limit of {limit:,} bytes. {fix}")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(f"is not UTF-8 text (see line {line}). Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
