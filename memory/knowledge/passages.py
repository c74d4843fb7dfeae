"""Documents, passages and their vectors in SQL, with the keyword index."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection, Row, delete, func, insert, select, text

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


def sources_by_key(connection: Connection, embedder: str) -> dict[str, str]:
    rows = connection.execute(select(passages.c.key, passages.c.source).filter_by(embedder=embedder))
    return {row.key: row.source for row in rows}


def count(connection: Connection, embedder: str) -> int:
    return connection.scalar(select(func.count()).select_from(passages).filter_by(embedder=embedder)) or 0


def _passage(row: Row[*tuple[Any, ...]]) -> Passage:
    return Passage(row.key, row.source, row.position, row.heading, row.text, np.frombuffer(row.vector, np.float32))


def by_keys(connection: Connection, wanted: Collection[str]) -> dict[str, Passage]:
    return {row.key: _passage(row) for row in connection.execute(select(passages).where(passages.c.key.in_(wanted)))}


_AROUND = text(
    "SELECT near.* FROM passages core JOIN passages near ON near.source = core.source "
    "AND near.position BETWEEN core.position - :reach AND core.position + :reach WHERE core.key = :key"
)
# A word in the title or heading counts three times.
_BY_WORDS = text(
    "SELECT passages.key, best.score FROM (SELECT rowid, -bm25(passage_words, 3, 1) AS score FROM passage_words "
    "WHERE passage_words MATCH :query ORDER BY score DESC LIMIT :limit) best JOIN passages ON passages.id = best.rowid"
)
# A document's passages are written together, so their ids are one range.
_IN_DOCUMENT = text(
    "SELECT 1 FROM passage_words WHERE passage_words MATCH :query "
    "AND rowid BETWEEN (SELECT min(id) FROM passages WHERE source = :source) "
    "AND (SELECT max(id) FROM passages WHERE source = :source) LIMIT 1"
)


def around(connection: Connection, key: str, reach: int) -> list[Passage]:
    return [_passage(row) for row in connection.execute(_AROUND, {"key": key, "reach": reach})]


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def by_words(
    connection: Connection, words: Sequence[str], limit: int, joiner: Literal["OR", "AND"] = "OR"
) -> dict[str, float]:
    """The BM25 scores of the best passages that hold any of the words, or all of them."""
    if not words:
        return {}
    rows = connection.execute(_BY_WORDS, {"query": f" {joiner} ".join(map(_quoted, words)), "limit": limit})
    return {row.key: row.score for row in rows}


def count_words_in(connection: Connection, source: str, words: Sequence[str]) -> int:
    return sum(bool(connection.scalar(_IN_DOCUMENT, {"query": _quoted(word), "source": source})) for word in words)
