"""Brings the passages in SQL up to date with the documents."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from ...config.errors import ConfigError
from ...config.rag_schema import RagSettings
from ...config.textfiles import UnreadableFile
from ..database import Database
from . import documents, passages
from .chunks import chunk_document
from .embedder import Embedder
from .passages import Passage

EMBEDDING_GROUP = 16  # small, so that stopping and other searches wait under a second

Progress = Callable[[int, int], None]


@dataclass
class Report:
    added: list[str] = field(default_factory=list[str])
    changed: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])
    unchanged: list[str] = field(default_factory=list[str])
    skipped: dict[str, str] = field(default_factory=dict[str, str])

    @property
    def counts(self) -> str:
        return ", ".join(f"{len(sources)} {name}" for name, sources in vars(self).items())


async def ingest(
    database: Database, embedder: Embedder, settings: RagSettings, size_limit: int, progress: Progress
) -> Report:
    """Each document is committed by itself, so an interrupted run loses only the one in hand."""
    files = await asyncio.to_thread(documents.list_files, settings.documents)
    known = await database.read(passages.document_digests)
    if known and not files:
        raise ConfigError(
            "rag.documents holds no files, so the index is kept as it is. Check that the folder is mounted."
        )
    report = Report()
    for done, file in enumerate(files):
        try:
            text = await asyncio.to_thread(documents.read, file, size_limit)
        except UnreadableFile as error:
            report.skipped[file.source] = str(error)
            continue
        digest = passages.digest(text, settings.chunk_size, embedder.name)
        if known.get(file.source) == digest:
            report.unchanged.append(file.source)
            continue
        progress(done, len(files))
        title, parts = await _embed(database, embedder, file, text, settings.chunk_size)
        await database.write(passages.replace_document, file.source, title, digest, embedder.name, parts)
        (report.changed if file.source in known else report.added).append(file.source)
    report.removed = sorted(known.keys() - {*report.changed, *report.unchanged})
    for source in report.removed:
        await database.write(passages.remove_document, source)
    progress(len(files), len(files))
    return report


async def _embed(
    database: Database, embedder: Embedder, file: documents.File, text: str, size: int
) -> tuple[str, list[Passage]]:
    name = file.source.rpartition("/")[2].rpartition(".")[0].replace("-", " ").replace("_", " ")
    title, chunks = await asyncio.to_thread(chunk_document, text, name, size)
    numbered = enumerate({passages.key_of(file.source, chunk, embedder.name): chunk for chunk in chunks}.items())
    parts: list[Passage] = []
    while group := list(islice(numbered, EMBEDDING_GROUP)):
        stored = await database.read(passages.by_keys, [key for _, (key, _) in group])
        vectors = {key: passage.vector for key, passage in stored.items()}
        if new := {key: chunk.embedded for _, (key, chunk) in group if key not in vectors}:
            vectors.update(zip(new, await embedder.embed(list(new.values())), strict=True))
        parts += [Passage(key, file.source, at, chunk.heading, chunk.text, vectors[key]) for at, (key, chunk) in group]
    return title, parts
