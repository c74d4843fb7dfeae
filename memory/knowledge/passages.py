"""Documents, passages and their vectors in SQL."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select, update

from ..database import key_values
from ..database.backend import is_postgres
from ..database.prepared import Prepared, is_listed
from ..database.tables import documents, passages
from .embedder import Vectors
from .terms import without_addresses

VERSION = "index_version"

_HAS_NO_VECTOR = func.length(passages.c.vector) == 0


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
    notes: list[str]
    memo: dict[str, Any]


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


def fingerprint(source: str, text: str) -> str:
    """Return a name for a passage, which lasts as long as its text stays the same."""
    return digest(source, text)


def version(connection: Connection) -> float:
    """Return the index's version.

    It rises with each change, so a running bot sees that another process has ingested.
    """
    return key_values.get(connection, VERSION) or 0


def raise_version(connection: Connection) -> None:
    key_values.put(connection, VERSION, version(connection) + 1)


def stored_documents(connection: Connection) -> dict[str, StoredDocument]:
    found: dict[str, StoredDocument] = {}
    for row in connection.execute(select(documents)).mappings():
        fields: dict[str, Any] = {**row, "notes": row["notes"] or [], "memo": row["memo"] or {}}
        found[row["source"]] = StoredDocument(**fields)
    return found


def _row(document: StoredDocument) -> dict[str, Any]:
    return vars(document) | {"notes": document.notes or None, "memo": document.memo or None}


def restamp(connection: Connection, unchanged: Sequence[StoredDocument]) -> None:
    """Store the new stamps and memos of documents whose content has not changed."""
    for document in unchanged:
        same = update(documents).filter_by(source=document.source, digest=document.digest)
        connection.execute(same.values(stamp=document.stamp, memo=document.memo or None))


def remove_documents(connection: Connection, sources: Sequence[str]) -> None:
    connection.execute(delete(passages).where(passages.c.source.in_(sources)))
    connection.execute(delete(documents).where(documents.c.source.in_(sources)))
    raise_version(connection)


def replace_documents(
    connection: Connection, changed: Sequence[tuple[StoredDocument, Sequence[Passage]]], embedder: str
) -> None:
    """Store documents with their passages. A passage that is as it was keeps its vector, and a new one has none yet."""
    sources = [document.source for document, _ in changed]
    before = connection.execute(select(passages.c.key, passages.c.vector).where(passages.c.source.in_(sources)))
    vectors = {row.key: row.vector for row in before}
    remove_documents(connection, sources)
    connection.execute(insert(documents), [_row(document) for document, _ in changed])
    rows = [
        vars(part) | {"position": at, "embedder": embedder, "vector": vectors.get(part.key, b"")}
        for _, parts in changed
        for at, part in enumerate(parts)
    ]
    if rows:
        connection.execute(insert(passages), rows)
    if is_postgres(connection):
        from . import postgres_fts

        for source in sources:
            postgres_fts.add(connection, source)


def texts_of(connection: Connection, sources: Collection[str]) -> list[tuple[str, str]]:
    """Return the source and the text of each passage of these documents."""
    rows = connection.execute(select(passages.c.source, passages.c.text).where(passages.c.source.in_(sources)))
    return [(row.source, row.text) for row in rows]


def without_vectors(connection: Connection, embedder: str) -> dict[str, str]:
    """Return the source of each passage whose vector has yet to be made, by its key."""
    query = select(passages.c.key, passages.c.source).filter_by(embedder=embedder).where(_HAS_NO_VECTOR)
    return {row.key: row.source for row in connection.execute(query.order_by(passages.c.id))}


def texts_to_embed(connection: Connection, keys: Sequence[str]) -> dict[str, str]:
    """Return the text of each of these passages that still has no vector."""
    query = select(passages.c.key, passages.c.heading, passages.c.text).where(passages.c.key.in_(keys), _HAS_NO_VECTOR)
    return {row.key: f"{row.heading}\n{without_addresses(row.text)}" for row in connection.execute(query)}


def add_vectors(connection: Connection, vectors: Mapping[str, Vectors]) -> None:
    for key, vector in vectors.items():
        connection.execute(update(passages).filter_by(key=key).values(vector=vector.tobytes()))


def by_collection(connection: Connection, embedder: str) -> dict[str, list[Passage]]:
    """Return this embedder's passages by collection, in the order of their documents."""
    columns = (
        passages.c.key,
        passages.c.source,
        passages.c.heading,
        passages.c.text,
        passages.c.page,
        func.coalesce(passages.c.link, documents.c.link),
    )
    query = select(documents.c.collection, *columns).join(documents, documents.c.source == passages.c.source)
    query = query.where(passages.c.embedder == embedder).order_by(passages.c.source, passages.c.position)
    found: dict[str, list[Passage]] = {}
    for row in connection.execute(query):
        found.setdefault(row[0], []).append(Passage(*row[1:]))
    return found


_VECTORS = Prepared(lambda insert: select(passages.c.key, passages.c.vector).where(is_listed(insert, passages.c.key)))


def vectors_of(connection: Connection, keys: Collection[str]) -> dict[str, Vectors]:
    rows = _VECTORS(connection, {"listed": list(keys)})
    return {row.key: np.frombuffer(row.vector, np.float32) for row in rows if row.vector}
