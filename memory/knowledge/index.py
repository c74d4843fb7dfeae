"""A bot's documents as one object: kept current, and searchable."""

import asyncio
import logging
import time
from collections.abc import Sequence

from ...config.errors import SaysoError, describe
from ...config.schema import Settings
from ..database import Database
from ..messages import Message
from ..web import ServiceError
from . import documents, passages
from .embedder import Embedder
from .ingest import Progress, Report, ingest
from .search import Found, Searcher
from .stores import VectorStore

SYNC_GROUP = 500
SKIP_SECONDS = 30  # so that not every customer waits out a dead store's timeout

log = logging.getLogger(__name__)


class Index:
    def __init__(self, database: Database, embedder: Embedder, store: VectorStore, settings: Settings) -> None:
        self._database = database
        self._embedder = embedder
        self._store = store
        self._settings = settings
        self._sources: dict[str, str] = {}
        self._synced_version: float | None = None
        self._loaded_version: float | None = None
        self._skip_vectors_until = 0.0
        self._fingerprint: object = None
        self._syncing = asyncio.Lock()

    async def search(self, text: str, top_k: int | None = None, history: Sequence[Message] = ()) -> Found:
        """If the vector store or the embedder is down, keywords still answer."""
        rag = self._settings.rag
        if rag.retrieval_strategy != "keyword" and time.monotonic() >= self._skip_vectors_until:
            try:
                await self.sync()
                return await self._searcher(self._store).search(text, top_k or rag.top_k, history)
            except ServiceError as error:
                log.warning("Searching by keywords alone: %s", describe(error))
                self._skip_vectors_until, self._synced_version = time.monotonic() + SKIP_SECONDS, None
        await self._load_sources()
        return await self._searcher(None).search(text, top_k or rag.top_k, history)

    def _searcher(self, store: VectorStore | None) -> Searcher:
        return Searcher(self._database, self._embedder, store, self._settings.rag, self._sources)

    async def _load_sources(self) -> float:
        if (version := await self._database.read(passages.version)) != self._loaded_version:
            self._sources = await self._database.read(passages.sources_by_key, self._embedder.name)
            self._loaded_version = version
        return version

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
            if (version := await self._load_sources()) == self._synced_version:
                return
            wanted, present = set(self._sources), await self._store.keys()
            for group in _groups(present - wanted):
                await self._store.remove(group)
            for group in _groups(wanted - present):
                if found := await self._database.read(passages.by_keys, group):
                    await self._store.add(list(found.values()))
            self._synced_version, self._skip_vectors_until = version, 0

    async def check(self) -> str:
        await self.sync()
        if not self._sources:
            raise SaysoError("no passages are indexed. Check rag.documents, and run `sayso ingest`")
        # A stored vector, so that the check costs nothing at an embedding provider.
        (passage,) = (await self._database.read(passages.by_keys, [next(iter(self._sources))])).values()
        if not await self._store.nearest(passage.vector, 1):
            self._synced_version = None
            raise SaysoError("the vector store has lost its passages, and is being filled again")
        return f"{len(self._sources):,} passages"


def _groups(keys: set[str]) -> list[list[str]]:
    ordered = sorted(keys)
    return [ordered[start : start + SYNC_GROUP] for start in range(0, len(ordered), SYNC_GROUP)]
