"""Documents, passages and their vectors in SQL, with the keyword index."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select, text

from .. import marks
from ..tables import documents, passages
from .chunks import Chunk
from .embedder import Vectors

VERSION = "index_version"


@dataclass(frozen=True)
class Passage:
    key: str
    source: str
    position: int
    heading: str
    text: str
    vector: Vectors


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]


def key_of(source: str, chunk: Chunk, embedder: str) -> str:
    return digest(source, chunk.embedded, embedder)


def version(connection: Connection) -> float:
    """Rises with each change, which tells a running bot that another process has ingested."""
    return marks.get(connection, VERSION) or 0


def document_digests(connection: Connection) -> dict[str, str]:
    return {row.source: row.digest for row in connection.execute(select(documents))}


def remove_document(connection: Connection, source: str) -> None:
    connection.execute(delete(passages).filter_by(source=source))
    connection.execute(delete(documents).filter_by(source=source))
    marks.put(connection, VERSION, version(connection) + 1)


def replace_document(
    connection: Connection, source: str, title: str, digest: str, embedder: str, parts: Sequence[Passage]
) -> None:
    remove_document(connection, source)
    connection.execute(insert(documents), {"source": source, "title": title, "digest": digest})
    rows = [vars(part) | {"embedder": embedder, "vector": part.vector.tobytes()} for part in parts]
    if rows:
        connection.execute(insert(passages), rows)


def keys(connection: Connection, embedder: str) -> set[str]:
    return set(connection.scalars(select(passages.c.key).filter_by(embedder=embedder)))


def count(connection: Connection, embedder: str) -> int:
    return connection.scalar(select(func.count()).select_from(passages).filter_by(embedder=embedder)) or 0


def by_keys(connection: Connection, wanted: Collection[str]) -> dict[str, Passage]:
    rows = connection.execute(select(passages).where(passages.c.key.in_(wanted)))
    return {
        row.key: Passage(
            row.key, row.source, row.position, row.heading, row.text, np.frombuffer(row.vector, np.float32)
        )
        for row in rows
    }


_BY_WORDS = text(
    "SELECT passages.key, -best.rank AS score FROM "
    "(SELECT rowid, rank FROM passage_words WHERE passage_words MATCH :query ORDER BY rank LIMIT :limit) best "
    "JOIN passages ON passages.id = best.rowid"
)


def by_words(connection: Connection, words: Sequence[str], limit: int) -> dict[str, float]:
    """The BM25 scores of the best passages that hold any of the words."""
    if not words:
        return {}
    query = " OR ".join('"' + word.replace('"', '""') + '"' for word in words)
    return {row.key: row.score for row in connection.execute(_BY_WORDS, {"query": query, "limit": limit})}
