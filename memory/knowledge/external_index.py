"""Searches a vector index that the user already has, and never writes to it."""

from collections.abc import Sequence

import numpy as np

from ...config.errors import SaysoError
from ...config.schema.rag import RagSettings
from ..messages import Message
from .embedder import Embedder, Vectors
from .passages import digest
from .search.excerpts import Hit
from .search.hybrid import SearchResult
from .stores.base import Record, RemoteStore

SHORT_FOLLOW_UP = 4  # words: a longer message that matches nothing is more likely a new topic


class ExternalIndex:
    """A Searchable over the user's own index in a vector store."""

    def __init__(self, embedder: Embedder, store: RemoteStore, settings: RagSettings) -> None:
        self._embedder = embedder
        self._store = store
        self._settings = settings
        self.languages: Sequence[str] = ()

    async def search(
        self, text: str, top_k: int | None = None, history: Sequence[Message] = (), place: str = ""
    ) -> SearchResult:
        """Search the index. A short message that finds nothing is tried again with the question before it."""
        found = await self._find(text, top_k)
        earlier = [message.text for message in history if message.role == "user"]
        if found.declined and earlier and len(text.split()) <= SHORT_FOLLOW_UP:
            return await self._find(f"{earlier[-1]}\n{text}", top_k)
        return found

    async def check(self) -> str:
        if not (await self._find("health", 1)).hits:
            raise SaysoError("your index is empty. Check rag.vector_store.index_name")
        return f"your own {self._settings.vector_store.type} index answers"

    async def _find(self, text: str, top_k: int | None) -> SearchResult:
        vector = await self._embedder.embed_question(text)
        records = await self._store.records(vector, top_k or self._settings.top_k)
        hits = sorted((self._hit(record, vector) for record in records), key=lambda hit: -hit.score)
        declined = not hits or hits[0].score < self._settings.similarity_needed
        return SearchResult(hits, declined=declined)

    def _hit(self, record: Record, vector: Vectors) -> Hit:
        store = self._settings.vector_store
        text = record.fields.get(store.text_field)
        if not isinstance(text, str):
            fields = ", ".join(name for name, value in record.fields.items() if isinstance(value, str))
            raise SaysoError(f'your index has no text in "{store.text_field}". Set text_field to one of: {fields}.')
        # The cosine is computed here, because each index has its own distance metric.
        values = np.asarray(record.vector, np.float32)
        cosine = float(values @ vector / (np.linalg.norm(values) or 1))
        source = str(record.fields.get(store.source_field) or record.id)
        return Hit(source, "", text, text, round(cosine, 4), fingerprint=digest(source, text))
