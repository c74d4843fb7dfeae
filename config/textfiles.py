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


def encoding_of(data: bytes) -> str:
    """Return the encoding of some text. Raises UnreadableFile for binary data."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB  # the older code pages win on short English text with a £ or a € in it
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnreadableFile("is not text. Save it as UTF-8.")
    return encoding


def decode_text(data: bytes, encoding: str = "") -> str:
    """Decode text, and give it Unix line ends. Raises UnreadableFile for binary data."""
    text = data.decode(encoding or encoding_of(data), "replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def read_text(path: Path, limit: int, setting: str | None) -> str:
    """Read a file with `read_bytes`, and decode it with `decode_text`."""
    return decode_text(read_bytes(path, limit, setting))
