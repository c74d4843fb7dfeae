"""Brings the passages in SQL up to date with the documents."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ....config.errors import SaysoError, describe
from ....config.schema.rag import DocumentSet
from ....config.schema.settings import Settings
from ....config.textfiles import OverBudget, UnreadableFile
from ...database import Database
from ...http import ServiceError
from .. import passages
from ..embedder import Embedder, Vectors
from ..passages import Passage, StoredDocument
from .parser_process import ParserProcess
from .parsers import Document, chunks_of
from .source import DocumentRef, DocumentSource
from .sources import sources_of

EMBEDDING_GROUP = 16  # small, so that stopping and other searches wait under a second

Progress = Callable[[int, int], None]


@dataclass
class Report:
    """What an ingest did with each document, by its source. `skipped` gives the reason for each."""

    added: list[str] = field(default_factory=list[str])
    changed: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])
    unchanged: list[str] = field(default_factory=list[str])
    skipped: dict[str, str] = field(default_factory=dict[str, str])
    problems: list[str] = field(default_factory=list[str])
    """What could not be reached. What was indexed of it before is kept."""

    @property
    def lines(self) -> list[str]:
        skipped = [f"Skipped {source}: it {why}" for source, why in self.skipped.items()]
        return [*skipped, f"Documents: {self.counts}."]

    @property
    def counts(self) -> str:
        return ", ".join(f"{len(sources)} {name}" for name, sources in vars(self).items() if name != "problems")


class Ingest:
    """One pass over all sources. Each document is committed by itself, so an interruption loses only the current one.

    The caller keeps `over_budget` between passes. It says why each document that took too much time or memory was
    skipped, by its source and stamp.
    """

    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        settings: Settings,
        progress: Progress,
        over_budget: dict[tuple[str, str], str],
    ) -> None:
        self._parser = ParserProcess(settings.limits.document_seconds, settings.limits.document_memory_bytes)
        self._over_budget = over_budget
        self._database = database
        self._embedder = embedder
        self._rag = settings.rag
        self._limit = settings.limits.document_bytes
        self._sources = sources_of(settings)
        self._progress = progress
        self._report = Report()
        self._kept: set[str] = set()
        self.changes = 0
        """How many documents it has begun to write or remove. Each raises the index's version by one."""

    async def run(self, only_watched: bool) -> Report:
        """Index new and changed documents, and remove those that are gone.

        With `only_watched`, sources such as sites are not read, and keep what was indexed of them.
        """
        self._known = await self._database.read(passages.stored_documents)
        async with aclosing(self._parser), AsyncExitStack() as stack:
            listed: dict[str, tuple[DocumentSet, DocumentRef]] = {}
            for origin in self._sources:
                if only_watched and not origin.is_watched:
                    self._keep(origin.entry)
                    continue
                stack.push_async_callback(origin.aclose)
                for item in await self._list(origin):
                    source = item.source
                    while source in listed or source in self._kept:
                        source = f"{PurePosixPath(origin.entry.location).name}/{source}"
                    listed[source] = (origin.entry, item)
            for done, (source, (entry, item)) in enumerate(listed.items()):
                await self._index_or_skip(source, entry, item, lambda done=done: self._progress(done, len(listed)))
        self._report.removed = sorted(self._known.keys() - self._kept)
        for source in self._report.removed:
            self.changes += 1
            await self._database.write(passages.remove_document, source)
        self._progress(len(listed), len(listed))
        return self._report

    def _keep(self, entry: DocumentSet) -> None:
        """Leave what is indexed of this entry as it is."""
        self._kept |= {source for source, stored in self._known.items() if stored.collection == entry.name}

    async def _list(self, origin: DocumentSource) -> list[DocumentRef]:
        """A source's documents. If it cannot be listed or is empty, that is reported, and its index is kept."""
        try:
            found = await origin.documents(self._parser)
            if not found:
                raise SaysoError("it holds no documents")
        except SaysoError as error:
            problem = describe(error).rstrip(".")
            self._report.problems.append(f"{origin.entry.location}: {problem}. What was indexed of it is kept.")
            self._keep(origin.entry)
            return []
        return found

    async def _index_or_skip(
        self, source: str, entry: DocumentSet, item: DocumentRef, show_progress: Callable[[], None]
    ) -> None:
        why = self._over_budget.get((source, item.stamp))
        if why:
            self._report.skipped[source] = why
            return
        try:
            await self._index(source, entry, item, show_progress)
        except UnreadableFile as error:
            self._report.skipped[source] = str(error)
            if isinstance(error, OverBudget) and item.stamp:
                self._over_budget[source, item.stamp] = str(error)
        else:
            self._kept.add(source)

    async def _index(
        self, source: str, entry: DocumentSet, item: DocumentRef, show_progress: Callable[[], None]
    ) -> None:
        report = self._report
        known = self._known.get(source)
        shape = (entry.name, self._rag.chunk_size, self._embedder.name)
        stamp = item.stamp and passages.digest(item.stamp, *shape)
        has_same_stamp = known and stamp and known.stamp == stamp
        try:
            document = None if has_same_stamp else await item.read()
        except ServiceError as error:
            report.problems.append(f"{source} {error} What was indexed of it is kept.")
            return
        digest = passages.digest(document, *shape)
        if document is None or (known and known.digest == digest):
            report.unchanged.append(source)
            if document and stamp:
                await self._database.write(passages.restamp, source, stamp)
            return
        show_progress()
        title, parts = await self._passages_of(source, document)
        stored = StoredDocument(source, entry.name, title, document.link, stamp, digest, time.time())
        vectors = await self._vectors(parts)
        self.changes += 1
        await self._database.write(passages.replace_document, stored, self._embedder.name, parts, vectors)
        if known:
            report.changed.append(source)
        else:
            report.added.append(source)

    async def _passages_of(self, source: str, document: Document) -> tuple[str, list[Passage]]:
        name = PurePosixPath(source).stem.replace("-", " ").replace("_", " ")
        size = sum(len(text) for _, text in document.parts)
        title, chunks = await self._parser.run(size, chunks_of, document, name, self._rag.chunk_size)
        parts: dict[str, Passage] = {}
        for page, chunk in chunks:
            key = passages.digest(source, chunk.heading, chunk.text, self._embedder.name)
            parts.setdefault(key, Passage(key, source, chunk.heading, chunk.text, page))
        return title, list(parts.values())

    async def _vectors(self, parts: list[Passage]) -> dict[str, Vectors]:
        """Return each passage's vector by its key. Only those that are not stored yet are embedded."""
        vectors: dict[str, Vectors] = {}
        for start in range(0, len(parts), EMBEDDING_GROUP):
            group = parts[start : start + EMBEDDING_GROUP]
            vectors |= await self._database.read(passages.vectors_of, [part.key for part in group])
            new = {part.key: f"{part.heading}\n{part.text}" for part in group if part.key not in vectors}
            if new:
                embedded = await self._embedder.embed(list(new.values()))
                vectors.update(zip(new, embedded, strict=True))
        return vectors
