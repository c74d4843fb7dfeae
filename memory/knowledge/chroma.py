"""Chroma as the vector store. It holds keys and vectors; the text stays in SQL."""

import asyncio
import logging
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

from ...config.errors import describe
from .embedder import Vectors
from .passages import Passage, digest

SEARCH_BREADTH = 200  # twice the candidates that a search asks for, which makes it all but exact
PAGE = 5000

log = logging.getLogger(__name__)


class ChromaStore:
    def __init__(self, folder: Path, embedder: str) -> None:
        import chromadb
        from chromadb.config import Settings

        self._client: Any = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        name = f"sayso-{digest(embedder)}"
        try:
            for collection in self._client.list_collections():
                if collection.name.startswith("sayso-") and collection.name != name:
                    self._client.delete_collection(collection.name)
            self._collection = self._client.get_or_create_collection(
                name,
                embedding_function=None,
                configuration={"hnsw": {"space": "cosine", "ef_search": SEARCH_BREADTH}},
            )
            self._collection.peek(1)
        except BaseException:
            self._client.close()
            raise

    @classmethod
    async def open(cls, folder: Path, embedder: str) -> Self:
        try:
            return await asyncio.to_thread(cls, folder, embedder)
        except Exception as error:
            log.warning("The Chroma folder is damaged (%s). Rebuilding it from the database.", describe(error))
            from chromadb.api.shared_system_client import SharedSystemClient

            SharedSystemClient.clear_system_cache()  # it keeps the client that failed to start
            shutil.rmtree(folder, ignore_errors=True)
            return await asyncio.to_thread(cls, folder, embedder)

    async def keys(self) -> set[str]:
        keys: set[str] = set()
        while page := (await asyncio.to_thread(self._collection.get, include=[], limit=PAGE, offset=len(keys)))["ids"]:
            keys.update(page)
        return keys

    async def add(self, passages: Sequence[Passage]) -> None:
        keys, vectors = [passage.key for passage in passages], [passage.vector for passage in passages]
        await asyncio.to_thread(self._collection.upsert, ids=keys, embeddings=vectors)

    async def remove(self, keys: Collection[str]) -> None:
        await asyncio.to_thread(self._collection.delete, ids=list(keys))

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        found = await asyncio.to_thread(self._collection.query, [vector], n_results=limit, include=["distances"])
        return {key: 1 - distance for key, distance in zip(found["ids"][0], found["distances"][0], strict=True)}

    async def close(self) -> None:
        await asyncio.to_thread(self._client.close)
