"""Reads the files that users bring."""

from pathlib import Path

from .errors import SaysoError

MEGABYTE = 1_000_000


class UnreadableFile(SaysoError):
    """The message goes on from the file's name: "is empty."."""


class OverBudget(UnreadableFile):
    """Reading it takes too much time or memory, so it is not tried again until it changes."""


def read_bytes(path: Path, limit: int, setting: str | None) -> bytes:
    """`setting` is the name by which the user raises `limit`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UnreadableFile(f"cannot be read ({error.strerror}). Check the path.") from error
    if len(data) > limit:
        fix = f"Split it, or raise {setting}." if setting else "Split it."
        raise UnreadableFile(f"is over the limit of {limit:,} bytes. {fix}")
    return data


def decode_text(data: bytes) -> str:
    """Unicode, or what Windows saves in the West, with Unix line ends."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise UnreadableFile("is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int, setting: str | None) -> str:
    return decode_text(read_bytes(path, limit, setting))
