"""Reads the files that users supply, within a size limit, and decodes their text."""

from pathlib import Path

from .errors import SaysoError

MEGABYTE = 1_000_000


class UnreadableFile(SaysoError):
    """A file cannot be used. The message is written to follow the file's name, as in "is empty."."""


class OverBudget(UnreadableFile):
    """A file takes too much time or memory to read, so it is not tried again until it changes."""


def read_bytes(path: Path, limit: int, setting: str | None) -> bytes:
    """Read a file of up to `limit` bytes, or raise UnreadableFile.

    `setting` is the name by which the user can raise the limit, for the error message.
    """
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
    """Decode Unicode or Windows-1252 text, and give it Unix line ends. Raises UnreadableFile for binary data."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UnreadableFile("is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int, setting: str | None) -> str:
    """Read a file with `read_bytes`, and decode it with `decode_text`."""
    return decode_text(read_bytes(path, limit, setting))
