"""Commands for the documents. They work beside a running bot."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...config.errors import ConfigError
from .options import DEFAULT_CONFIG, ConfigFile, print_json

if TYPE_CHECKING:
    from ...memory.knowledge.foreign import ForeignIndex
    from ...memory.knowledge.index import Index


@asynccontextmanager
async def _index(file: Path) -> AsyncGenerator["Index | ForeignIndex"]:
    from ...config.loader import load_config
    from ...memory.database import Database
    from ...memory.knowledge.embedder import embedder_for
    from ..indexing import opened_index

    config, place = load_config(file)
    with (place / "rag" / "documents").blamed():
        if not (config.rag.has_documents or config.rag.is_foreign):
            raise ConfigError("this bot has no documents. Add rag: {documents: ./help}")
        async with (
            aclosing(embedder_for(config)) as embedder,
            Database(config.data_dir) as database,
            opened_index(database, config, embedder, owns_store=False) as index,
        ):
            yield index


def ingest(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Bring the index up to date with rag.documents."""
    from ...adapters.terminal import printable
    from ...memory.knowledge.index import Index
    from ..indexing import progress_bar

    async def act() -> None:
        async with _index(config) as index:
            if not isinstance(index, Index):
                raise ConfigError("this bot searches your own index, and never writes to it. Nothing to ingest.")
            with progress_bar() as progress:
                report = await index.ingest(progress)
        for source, why in report.skipped.items():
            print(printable(f"Skipped {source}: it {why}"))
        print(f"Documents: {report.counts}.")

    asyncio.run(act())


def search(
    question: Annotated[str | None, typer.Argument(help="What a customer would ask.")] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Questions as JSON Lines.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Retrieve exactly as the agent does."""
    from ...adapters.terminal import printable
    from ...memory.knowledge.index import Index
    from ..batch_files import Question, read_lines
    from ..indexing import refresh

    if (question is None) == (batch is None):
        raise ConfigError('give one question, as in sayso search "How do I return a mug?", or --batch FILE.')
    questions = read_lines(batch, Question) if batch else [Question(id="", question=question or "")]

    async def act() -> None:
        async with _index(config) as index:
            if isinstance(index, Index) and await index.is_empty():
                await refresh(index)
            for asked in questions:
                found = await index.search(asked.question, None, asked.messages)
                if batch:
                    results = [{"source": hit.source, "text": hit.text, "score": hit.score} for hit in found.hits]
                    print_json({"id": asked.id, "declined": found.declined, "results": results})
                    continue
                if found.declined:
                    print("Declined: no passage is close enough. The nearest are:\n")
                for hit in found.hits:
                    print(printable(f"{hit.score:.2f}  {hit.source}  ({hit.heading})\n{hit.quote}\n"))

    asyncio.run(act())
