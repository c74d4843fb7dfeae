"""Opens a bot's index, and keeps it in step with the documents."""

import asyncio
import logging
import sys
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Literal

from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory.database import Database, key_values
from ...memory.http import ServiceError

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Embedder
    from ...memory.knowledge.external_index import ExternalIndex
    from ...memory.knowledge.index import Index
    from ...memory.knowledge.ingest.pipeline import Progress, Report

WATCH_SECONDS = 5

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
    store = make_store(rag.vector_store, settings.data_dir / "chroma", owner, embedder.name)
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
def progress_bar(label: str = "Indexing documents") -> Generator["Progress"]:
    """Yield a progress callback that draws a bar on a terminal, and otherwise logs a line for each tenth.

    It shows nothing if nothing needs embedding.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(label)
    tenths: set[int] = set()

    def show(done: int, total: int) -> None:
        if done == total and not tenths:
            return
        if sys.stderr.isatty():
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


async def refresh(index: "Index", only_watched: bool = False) -> "Report":
    """Bring the index up to date with the documents, log what happened, and return the report."""
    with progress_bar() as progress:
        report = await index.ingest(progress, only_watched)
    for source, why in report.skipped.items():
        log.warning("Skipped %s: it %s", source, why)
    for problem in report.problems:
        log.error("%s", problem)
    log.info("Documents: %s", report.counts)
    return report


async def prepare(index: "Index") -> None:
    """Update and warm up the index when the bot starts.

    An outage of the store or the embedder does not stop the start, because `watch` tries again.
    """
    try:
        await refresh(index)
        await index.warm_up()
    except ServiceError as error:
        log.error("The index is not up to date: %s", describe(error))


async def watch(index: "Index", site_seconds: float) -> None:
    """Update the index when its files change, and read the sites every `site_seconds`. Runs until it is cancelled."""
    last_problem = None
    sites_read = time.monotonic()
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        try:
            if time.monotonic() - sites_read >= site_seconds:
                sites_read = time.monotonic()
                await refresh(index)
            elif await index.is_stale():
                await refresh(index, only_watched=True)
            await index.warm_up()
            last_problem = None
        except Exception as error:
            problem = describe(error)
            if problem != last_problem:
                log.error("The index was not updated: %s", problem)
            last_problem = problem
