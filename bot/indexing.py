"""Opens a bot's index, and keeps it in step with the documents."""

import asyncio
import logging
import sys
from collections.abc import AsyncGenerator, Generator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

from ..config.errors import describe
from ..config.schema import Settings
from ..memory.database import Database

if TYPE_CHECKING:
    from ..memory.knowledge.embedder import Embedder
    from ..memory.knowledge.index import Index
    from ..memory.knowledge.ingest import Progress

WATCH_SECONDS = 5

log = logging.getLogger(__name__)


def has_documents(settings: Settings) -> bool:
    return settings.rag.enabled and bool(settings.rag.documents)


@asynccontextmanager
async def opened_index(
    database: Database, settings: Settings, embedder: "Embedder", owns_folder: bool
) -> AsyncGenerator["Index"]:
    """Only the process that holds the data folder's lock may open its Chroma."""
    from ..memory.knowledge.chroma import ChromaStore
    from ..memory.knowledge.index import Index
    from ..memory.knowledge.stores import ArrayStore

    store = await ChromaStore.open(settings.data_dir / "chroma", embedder.name) if owns_folder else ArrayStore()
    try:
        yield Index(database, embedder, store, settings)
    finally:
        await store.close()


@contextmanager
def progress_bar() -> Generator["Progress"]:
    """A bar on a terminal, and a line for each tenth in a log. Nothing, if nothing needs embedding."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task("Indexing documents")
    tenths: set[int] = set()

    def show(done: int, total: int) -> None:
        if done == total and not tenths:
            return
        if sys.stderr.isatty():
            bar.start()
            bar.update(task, completed=done, total=total)
        elif done * 10 // total not in tenths:
            log.info("Indexing documents: %d/%d (%d%%)", done, total, done * 100 // total)
        tenths.add(done * 10 // total)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


async def refresh(index: "Index") -> None:
    with progress_bar() as progress:
        report = await index.ingest(progress)
    for source, why in report.skipped.items():
        log.warning("Skipped %s: it %s", source, why)
    log.info("Documents: %s", report.counts)


async def watch(index: "Index") -> None:
    last_problem = None
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        try:
            if await index.is_stale():
                await refresh(index)
            await index.sync()
            last_problem = None
        except Exception as error:
            if last_problem != (last_problem := describe(error)):
                log.error("The index was not updated: %s", last_problem)
