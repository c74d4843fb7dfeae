"""Chroma, embedded in a folder or on a server."""

import asyncio
import logging
import shutil
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from ....config.errors import describe
from ....config.schema.rag import VectorStoreSettings
from ...http import ServiceError
from .. import chroma_files
from ..embedder import Vectors
from ..passages import digest
from .base import Record

SEARCH_BREADTH = 200  # twice the candidates that a search asks for, which makes it all but exact
PAGE = 5000
SERVER_SECONDS = 10

log = logging.getLogger(__name__)


class ChromaStore:
    """A RemoteStore on Chroma. Each owner and embedder has a collection of its own."""

    def __init__(self, settings: VectorStoreSettings, folder: Path, owner: str, embedder: str) -> None:
        self._settings = settings
        self._folder = folder
        self._prefix = f"{settings.index_name or 'sayso'}-{owner}-"
        self._name = self._prefix + digest(embedder)[:8]
        self._client: Any = None
        self._collection: Any = None
        self._opening = threading.RLock()
        self._querying = asyncio.Lock()
        self._next_groups: dict[int, list[Vectors]] = {}
        self._next_queries: dict[int, asyncio.Future[Any]] = {}

    async def keys(self) -> set[str]:
        keys: set[str] = set()

        def next_page() -> list[str]:
            return self._own_collection().get(include=[], limit=PAGE, offset=len(keys))["ids"]

        while page := await self._run(next_page):
            keys.update(page)
        return keys

    async def add(self, vectors: Mapping[str, Vectors]) -> None:
        await self._change(lambda collection: collection.upsert(ids=list(vectors), embeddings=list(vectors.values())))

    async def remove(self, keys: Collection[str]) -> None:
        await self._change(lambda collection: collection.delete(ids=list(keys)))

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        """Questions that come while a query runs share the next one, which takes a third of the time for each."""
        group = self._next_groups.setdefault(limit, [])
        group.append(vector)
        position = len(group) - 1
        if position == 0:
            self._next_queries[limit] = asyncio.ensure_future(self._query_group(limit))
        found = await asyncio.shield(self._next_queries[limit])
        distances = zip(found["ids"][position], found["distances"][position], strict=True)
        return {key: 1 - distance for key, distance in distances}

    async def _query_group(self, limit: int) -> Any:
        async with self._querying:
            vectors = self._next_groups.pop(limit)
            return await self._run(
                lambda: self._own_collection().query(vectors, n_results=limit, include=["distances"])
            )

    async def records(self, vector: Vectors, limit: int) -> list[Record]:
        def query() -> Any:
            collection = self._connected().get_collection(self._settings.index_name, embedding_function=None)
            return collection.query([vector], n_results=limit, include=["documents", "metadatas", "embeddings"])

        found = await self._run(query)
        columns = (found[name][0] for name in ("ids", "documents", "metadatas", "embeddings"))
        return [
            Record(id, {"text": text, **(about or {})}, values)
            for id, text, about, values in zip(*columns, strict=True)
        ]

    async def close(self) -> None:
        if self._client:
            await asyncio.to_thread(self._client.close)
        self._client = self._collection = None

    async def _change(self, change: Callable[[Any], object]) -> None:
        def work() -> None:
            collection = self._own_collection()
            with self._writing():
                change(collection)

        await self._run(work)

    def _writing(self) -> AbstractContextManager[None]:
        return nullcontext() if self._settings.url else chroma_files.cleared_after(self._folder)

    async def _run(self, work: Callable[[], Any]) -> Any:
        try:
            async with asyncio.timeout(SERVER_SECONDS if self._settings.url else None):
                return await asyncio.to_thread(work)
        except Exception as error:
            self._collection = None
            raise ServiceError(
                f"Chroma failed ({describe(error)}). Check rag.vector_store and embedding_model."
            ) from error

    def _connected(self) -> Any:
        import chromadb
        from chromadb.config import Settings

        with self._opening:
            if self._client is None:
                quiet = Settings(anonymized_telemetry=False)
                url = self._settings.url
                key = self._settings.api_key
                headers = {"x-chroma-token": key.get_secret_value()} if key else None
                if url:
                    uses_ssl = url.startswith("https")
                    self._client = chromadb.HttpClient(url, ssl=uses_ssl, headers=headers, settings=quiet)
                else:
                    self._client = chromadb.PersistentClient(self._folder, quiet)
            return self._client

    def _own_collection(self) -> Any:
        """Return sayso's collection, and open it on first use. A damaged local folder is discarded and made anew."""
        with self._opening:
            if self._collection is None:
                try:
                    self._collection = self._open_own()
                except Exception as error:
                    if self._settings.url:
                        raise
                    log.warning("The Chroma folder is damaged (%s), and is being rebuilt.", describe(error))
                    self._discard_folder()
                    self._collection = self._open_own()
            return self._collection

    def _open_own(self) -> Any:
        """Open or create sayso's collection, and delete its stale ones, such as those of other embedders."""
        client = self._connected()
        for other in client.list_collections():
            if other.name != self._name and (other.name.startswith(self._prefix) or not self._settings.url):
                client.delete_collection(other.name)
        configuration = {"hnsw": {"space": "cosine", "ef_search": SEARCH_BREADTH}}
        collection = client.get_or_create_collection(self._name, embedding_function=None, configuration=configuration)
        with self._writing():
            collection.peek(1)
        return collection

    def _discard_folder(self) -> None:
        from chromadb.api.shared_system_client import SharedSystemClient

        client = self._client
        self._client = None
        if client:
            client.close()
        SharedSystemClient.clear_system_cache()  # it keeps a client that failed to start
        shutil.rmtree(self._folder, ignore_errors=True)
