"""The VectorStore interface, and a store in memory, which commands can use beside a running bot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..embedder import Vectors


class VectorStore(Protocol):
    """Holds passages' vectors by key, and finds those nearest to a question's."""

    async def keys(self) -> set[str]:
        """Return the keys of the passages that sayso has written here."""
        ...

    async def add(self, vectors: Mapping[str, Vectors]) -> None: ...

    async def remove(self, keys: Collection[str]) -> None: ...

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        """The cosine similarity of the closest passages, by key."""
        ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Record:
    """An entry of the user's own index."""

    id: str
    fields: dict[str, Any]
    vector: Sequence[float]


class RemoteStore(VectorStore, Protocol):
    """A VectorStore in a vector database, which can also search an index that the user has filled."""

    async def records(self, vector: Vectors, limit: int) -> list[Record]:
        """The closest entries of the user's own index."""
        ...


class ArrayStore:
    """A VectorStore in memory, with exact search.

    Embedded Chroma is not safe across processes, so only the bot opens that, and commands use this.
    """

    def __init__(self) -> None:
        self._vectors: dict[str, Vectors] = {}
        self._matrix: Vectors | None = None

    async def keys(self) -> set[str]:
        return set(self._vectors)

    async def add(self, vectors: Mapping[str, Vectors]) -> None:
        self._vectors.update(vectors)
        self._matrix = None

    async def remove(self, keys: Collection[str]) -> None:
        for key in keys:
            del self._vectors[key]
        self._matrix = None

    async def nearest(self, vector: Vectors, limit: int) -> dict[str, float]:
        if not self._vectors:
            return {}
        if self._matrix is None:
            self._matrix = np.array(list(self._vectors.values()))
        keys = list(self._vectors)
        scores = self._matrix @ vector
        return {keys[index]: float(scores[index]) for index in np.argsort(-scores)[:limit].tolist()}

    async def close(self) -> None:
        self._vectors.clear()
