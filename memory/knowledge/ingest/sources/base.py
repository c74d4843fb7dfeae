"""The DocumentSource seam: where the documents of one entry of `rag.documents` come from."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec

from .....config.schema.rag import DocumentSet
from .....config.schema.settings import Settings
from ..document import Document, Reading, Withheld
from ..parser_process import ParserProcess

EXCLUDED = "is excluded by rag.documents."


@dataclass(frozen=True)
class DocumentRef:
    """A document that has been found and not yet read."""

    source: str
    """The name by which answers cite it."""
    stamp: str
    """Changes when the document does, so that an unchanged one is not read again. Empty if that is not known."""
    read: Callable[[], Awaitable[Document | None]]
    """Returns None if the document turns out to be unchanged since its memo was made.

    Raises UnreadableFile to have the document dropped, or ServiceError to keep what was indexed of it.
    """


def withheld(source: str, why: str) -> DocumentRef:
    """Return a document that is reported and left out. `why` follows "it", as in "is a draft."."""

    async def read() -> None:
        raise Withheld(why)

    return DocumentRef(source, "", read)


class DocumentSource(ABC):
    """Lists the documents of one entry of `rag.documents`.

    A subclass needs only `documents`. `SOURCES` says which subclass reads which kind of address.
    """

    is_watched = False
    """True if `fingerprint` is cheap enough to call every few seconds. Other sources are read every `rag.refresh`."""
    has_maintenance_pages = False
    """True if its server may send one text in place of every document, and call that a success."""
    keys: tuple[str, ...] = ()
    """The keys of an entry that this kind takes, besides `path`, `channels` and `exclude`."""

    def __init__(self, entry: DocumentSet, settings: Settings) -> None:
        self.entry = entry
        self.settings = settings
        self.memos: Mapping[str, dict[str, Any]] = {}
        """The memo of each document that is indexed. It is empty for one that has to be read again."""

    @abstractmethod
    async def documents(self, parser: ParserProcess) -> list[DocumentRef]:
        """List the documents. If any part cannot be listed, raise SaysoError, or its documents would look removed.

        Bytes must be parsed through `parser`, which bounds the time and the memory that a document can take.
        """

    def check(self) -> None:
        """Raise ConfigError if the entry is wrong, without using the network."""
        return

    def fingerprint(self) -> object:
        """For a watched source: a value that changes whenever a document does. It is called in a thread."""
        return None

    async def aclose(self) -> None:
        """Free what `documents` has opened, once the documents have been read."""
        return

    @property
    def is_internal(self) -> bool:
        """Whether the set is limited to channels, and so may hold drafts and restricted pages."""
        return bool(self.entry.channels)

    def reading(self, address: str = "", **more: Any) -> Reading:
        return Reading(self.settings.limits.document_bytes, address, is_internal=self.is_internal, **more)

    def excludes(self, path: str) -> bool:
        return bool(self.entry.exclude) and self._excluded.match_file(path.lower())

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        patterns = (pattern.replace("\\", "/").removeprefix("./").lower() for pattern in self.entry.exclude)
        return GitIgnoreSpec.from_lines(patterns)
