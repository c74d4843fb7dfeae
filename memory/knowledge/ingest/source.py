"""The DocumentSource seam: where the documents of one entry of `rag.documents` come from."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ....config.schema.rag import DocumentSet
from ....config.schema.settings import Settings
from .parser_process import ParserProcess
from .parsers import Document


@dataclass(frozen=True)
class DocumentRef:
    """A document that has been found and not yet read."""

    source: str
    """The name by which answers cite it."""
    stamp: str
    """Changes when the document does, so that an unchanged one is not read again. Empty if that is not known."""
    read: Callable[[], Awaitable[Document]]
    """Raises UnreadableFile to have the document dropped, or ServiceError to keep what was indexed of it."""


class DocumentSource(ABC):
    """Lists the documents of one entry of `rag.documents`.

    A subclass needs only `documents`. `sources.py` says which subclass reads which kind of address.
    """

    is_watched = False
    """True if `fingerprint` is cheap enough to call every few seconds. Other sources are read every `rag.refresh`."""

    def __init__(self, entry: DocumentSet, settings: Settings) -> None:
        self.entry = entry
        self.settings = settings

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
