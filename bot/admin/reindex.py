"""Opens a bot's index, and keeps it in step with the documents."""

import asyncio
import logging
import sys
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Literal

from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory.database import Database, key_values
from ...memory.http import ServiceError
from ...memory.knowledge import chroma_files

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Embedder
    from ...memory.knowledge.external_index import ExternalIndex
    from ...memory.knowledge.index import Index
    from ...memory.knowledge.ingest.pipeline import Progress
    from ...memory.knowledge.ingest.report import Report

WATCH_SECONDS = 5
PATIENCE_SECONDS = 10  # how long a person waits for vectors, before keywords alone answer for a while

READING, EMBEDDING = "Reading documents", "Indexing documents"

log = logging.getLogger(__name__)


@asynccontextmanager
async def opened_index(
    database: Database, settings: Settings, embedder: "Embedder", role: Literal["bot", "worker", "command"]
) -> AsyncGenerator["Index | ExternalIndex"]:
    """Open the index that a process in this role searches, and close its vector store afterwards.

    Only the bot fills the configured store with its documents. Workers read that store if it is on a server. Other
    workers, and commands, keep their vectors in memory.
    """
    from ...memory.knowledge.external_index import ExternalIndex
    from ...memory.knowledge.index import Index
    from ...memory.knowledge.stores import ArrayStore, make_store

    rag = settings.rag
    owner = await database.write(key_values.owner)
    store = make_store(rag.vector_store, settings.data_dir / chroma_files.FOLDER, owner, embedder.name)
    try:
        if rag.is_external:
            yield ExternalIndex(embedder, store, rag)
        else:
            is_shared = role == "worker" and (rag.vector_store.type != "chroma" or bool(rag.vector_store.url))
            store_in_use = store if role == "bot" or is_shared else ArrayStore()
            yield Index(database, embedder, store_in_use, settings, fills_store=not is_shared)
    finally:
        await store.close()


@contextmanager
def progress_bar(label: str, has_the_terminal: bool = True) -> Generator["Progress"]:
    """Yield a progress callback that draws a bar on a terminal, and otherwise logs a line for each tenth.

    It shows nothing if there is nothing to do.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(label)
    tenths: set[int] = set()

    def show(done: int, total: int) -> None:
        if done == total and not tenths:
            return
        if has_the_terminal and sys.stderr.isatty():
            bar.start()
            bar.update(task, completed=done, total=total)
        elif done * 10 // total not in tenths:
            log.info("%s: %d/%d (%d%%)", label, done, total, done * 100 // total)
        tenths.add(done * 10 // total)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


async def refresh(index: "Index", only_watched: bool = False, patience: float | None = None) -> "Report":
    """Bring the index up to date with the documents, log what happened, and return the report.

    It makes vectors for `patience` seconds, or with None until all are made. A running bot makes the rest.
    """
    with progress_bar(READING) as progress:
        report = await index.read(progress, only_watched)
    for line in report.warnings:
        log.warning("%s", line)
    for problem in report.problems:
        log.error("%s", problem)
    log.info("Documents: %s", report.counts)
    try:
        async with asyncio.timeout(patience):
            with progress_bar(EMBEDDING) as progress:
                await index.embed(progress)
    except TimeoutError:
        log.warning("Until all vectors are made, new documents are found by keywords alone. `sayso ingest` makes them.")
    return report


async def prepare(index: "Index", patience: float | None) -> None:
    """Update and warm up the index when the bot starts.

    An outage of the store or the embedder does not stop the start, because `watch` tries again.
    """
    for step in (partial(refresh, index, patience=patience), index.warm_up):
        try:
            await step()
        except ServiceError as error:
            log.error("The index is not up to date: %s", describe(error))


async def watch(index: "Index", site_seconds: float) -> None:
    """Update the index when its files change, and read the other sources every `site_seconds`. It never returns."""
    sites_read = time.monotonic()

    async def update() -> None:
        nonlocal sites_read
        if time.monotonic() - sites_read >= site_seconds:
            sites_read = time.monotonic()
            await refresh(index, patience=PATIENCE_SECONDS)
        elif await index.is_stale():
            await refresh(index, only_watched=True, patience=PATIENCE_SECONDS)
        await index.warm_up()

    await _repeat(update)


async def finish_vectors(index: "Index") -> None:
    """Make the vectors that `refresh` has left, while the bot answers. It never returns."""

    async def embed() -> None:
        if index.lacks_vectors:
            with progress_bar(EMBEDDING, has_the_terminal=False) as progress:
                await index.embed(progress)
            await index.warm_up()

    await _repeat(embed)


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    last_problem = None
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        try:
            await step()
            last_problem = None
        except Exception as error:
            problem = describe(error)
            if problem != last_problem:
                log.error("The index was not updated: %s", problem)
            last_problem = problem
