"""A bot's documents as one object: kept current, and searchable."""

import asyncio
from collections.abc import Sequence

from ...config.errors import SaysoError
from ...config.schema import Settings
from ..database import Database
from ..messages import Message
from . import documents, passages
from .embedder import Embedder
from .ingest import Progress, Report, ingest
from .search import Found, Searcher
from .stores import VectorStore

SYNC_GROUP = 500


class Index:
    def __init__(self, database: Database, embedder: Embedder, store: VectorStore, settings: Settings) -> None:
        self._database = database
        self._embedder = embedder
        self._store = store
        self._settings = settings
        self._sources: dict[str, str] = {}
        self._synced_version: float | None = None
        self._fingerprint: object = None
        self._syncing = asyncio.Lock()

    async def search(self, text: str, top_k: int | None = None, history: Sequence[Message] = ()) -> Found:
        await self.sync()
        searcher = Searcher(self._database, self._embedder, self._store, self._settings.rag, self._sources)
        return await searcher.search(text, top_k or self._settings.rag.top_k, history)

    async def ingest(self, progress: Progress) -> Report:
        rag, limit = self._settings.rag, self._settings.limits.document_bytes
        fingerprint = await asyncio.to_thread(documents.fingerprint, rag.documents)
        report = await ingest(self._database, self._embedder, rag, limit, progress)
        self._fingerprint = fingerprint
        return report

    async def is_empty(self) -> bool:
        return not await self._database.read(passages.count, self._embedder.name)

    async def is_stale(self) -> bool:
        return await asyncio.to_thread(documents.fingerprint, self._settings.rag.documents) != self._fingerprint

    async def sync(self) -> None:
        """Make the vector store hold exactly the passages that SQL has."""
        async with self._syncing:
            version = await self._database.read(passages.version)
            if version == self._synced_version:
                return
            sources = await self._database.read(passages.sources_by_key, self._embedder.name)
            wanted, present = set(sources), await self._store.keys()
            for group in _groups(present - wanted):
                await self._store.remove(group)
            for group in _groups(wanted - present):
                if found := await self._database.read(passages.by_keys, group):
                    await self._store.add(list(found.values()))
            self._synced_version, self._sources = version, sources

    async def check(self) -> str:
        """Runs a real query, and says how much is indexed."""
        await self.sync()
        count = await self._database.read(passages.count, self._embedder.name)
        if not count:
            raise SaysoError("no passages are indexed. Check rag.documents, and run `sayso ingest`")
        (vector,) = await self._embedder.embed(["health"])
        if not await self._store.nearest(vector, 1):
            raise SaysoError("the vector store has lost its passages. Restart the bot to rebuild it")
        return f"{count:,} passages"


def _groups(keys: set[str]) -> list[list[str]]:
    ordered = sorted(keys)
    return [ordered[start : start + SYNC_GROUP] for start in range(0, len(ordered), SYNC_GROUP)]
