"""A document once it has been read, and what a format's reader is given besides its bytes."""

import io
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....config.textfiles import UnreadableFile, decode_text, encoding_of
from .markup import RESERVED
from .static_sites.site import StaticSite


class Withheld(UnreadableFile):
    """A document is left out on purpose, as a draft is."""


@dataclass(frozen=True)
class Part:
    """Markdown, with its page's number if the format has pages, and its link if it has one of its own."""

    text: str
    page: int | None = None
    link: str = ""


@dataclass(frozen=True)
class Document:
    """A document as Markdown, which `markup.py` helps to write."""

    parts: list[Part]
    title: str = ""
    link: str = ""
    generator: str = ""
    """The site generator whose rules give each heading an anchor, if they do."""
    notes: tuple[str, ...] = ()
    """What was left out or is doubtful. Each is written to follow "it", as in "has no text on page 2."."""
    memo: dict[str, Any] = field(default_factory=dict[str, Any], repr=False)
    """JSON values that its source gets back at the next ingest."""
    is_volatile: bool = False
    """It can change while its stamp stays the same, so it is read every time."""


@dataclass
class Reading:
    """The reading of one file."""

    limit: int
    """The most bytes that it may unpack to."""
    address: str = ""
    """Where it is published, if that is known."""
    charset: str = ""
    """The encoding that its server has named."""
    is_internal: bool = False
    """Its set is limited to channels, so it may hold what is not for everyone."""
    suffix: str = ""
    path: Path | None = None
    site: StaticSite | None = None
    notes: dict[str, None] = field(default_factory=dict[str, None])

    def note(self, what: str) -> None:
        """Report what was left out or is doubtful."""
        self.notes[what] = None

    def text(self, data: bytes) -> str:
        encoding = self.charset or encoding_of(data)
        if not (self.charset or data.isascii() or encoding.lower().startswith("utf")):
            self.note(f"is not UTF-8, and was read as {encoding}. If any character is wrong, save it as UTF-8.")
        return RESERVED.sub("", decode_text(data, encoding))

    def archive(self, data: bytes) -> zipfile.ZipFile:
        """Open an Office file, unless its XML unpacks to over the limit."""
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise UnreadableFile("is locked with a password, or is in an old format. Save a new copy with no password.")
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(item.file_size for item in archive.infolist() if item.filename.endswith((".xml", ".rels"))) > self.limit:
            raise UnreadableFile(
                f"unpacks to over the limit of {self.limit:,} bytes. Split it, or raise limits.document_bytes."
            )
        return archive
