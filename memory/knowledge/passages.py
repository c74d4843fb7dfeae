"""Documents, passages and their vectors in SQL."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from ..database import key_values
from ..database.backend import is_postgres
from ..database.tables import documents, passages
from .embedder import Vectors

VERSION = "index_version"


@dataclass(frozen=True)
class StoredDocument:
    """An indexed document. `collection` is the entry of `rag.documents` that it came from.

    While its `stamp` is unchanged, it need not be read again.
    """

    source: str
    collection: str
    title: str
    link: str
    stamp: str
    digest: str
    indexed: float


@dataclass(frozen=True)
class Passage:
    """A piece of a document that search ranks. `key` is also its id in the vector store."""

    key: str
    source: str
    heading: str
    text: str
    page: int | None = None
    link: str = ""


def digest(*parts: object) -> str:
    """Return a short hash of these values."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]


def version(connection: Connection) -> float:
    """Return the index's version.

    It rises with each change, so a running bot sees that another process has ingested.
    """
    return key_values.get(connection, VERSION) or 0


def stored_documents(connection: Connection) -> dict[str, StoredDocument]:
    return {row["source"]: StoredDocument(**row) for row in connection.execute(select(documents)).mappings()}


def restamp(connection: Connection, source: str, stamp: str) -> None:
    """Store a new stamp for a document whose content has not changed."""
    connection.execute(update(documents).filter_by(source=source).values(stamp=stamp))


def remove_document(connection: Connection, source: str) -> None:
    connection.execute(delete(passages).filter_by(source=source))
    connection.execute(delete(documents).filter_by(source=source))
    key_values.put(connection, VERSION, version(connection) + 1)


def replace_document(
    connection: Connection,
    document: StoredDocument,
    embedder: str,
    parts: Sequence[Passage],
    vectors: Mapping[str, Vectors],
) -> None:
    remove_document(connection, document.source)
    connection.execute(insert(documents), vars(document))
    rows = [
        {"key": part.key, "source": part.source, "position": at, "heading": part.heading, "text": part.text}
        | {"page": part.page, "embedder": embedder, "vector": vectors[part.key].tobytes()}
        for at, part in enumerate(parts)
    ]
    if rows:
        connection.execute(insert(passages), rows)
    if is_postgres(connection):
        from . import postgres_fts

        postgres_fts.add(connection, document.source)


def by_collection(connection: Connection, embedder: str) -> dict[str, list[Passage]]:
    """Return this embedder's passages by collection, in the order of their documents."""
    columns = (
        passages.c.key,
        passages.c.source,
        passages.c.heading,
        passages.c.text,
        passages.c.page,
        documents.c.link,
    )
    query = select(documents.c.collection, *columns).join(documents, documents.c.source == passages.c.source)
    query = query.where(passages.c.embedder == embedder).order_by(passages.c.source, passages.c.position)
    found: dict[str, list[Passage]] = {}
    for row in connection.execute(query):
        found.setdefault(row[0], []).append(Passage(*row[1:]))
    return found


def vectors_of(connection: Connection, keys: Collection[str]) -> dict[str, Vectors]:
    rows = connection.execute(select(passages.c.key, passages.c.vector).where(passages.c.key.in_(keys)))
    return {row.key: np.frombuffer(row.vector, np.float32) for row in rows}
