"""Shell commands that index, search and evaluate the documents. They work beside a running bot."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...config.errors import ConfigError, SaysoError, suggest
from .shared import DEFAULT_CONFIG, ConfigFile, opened_database, print_json

if TYPE_CHECKING:
    from ...memory.knowledge.external_index import ExternalIndex
    from ...memory.knowledge.index import Index
    from ...memory.knowledge.saved_answer_search import SavedAnswers
    from ...memory.knowledge.search.hybrid import SearchResult
    from .jsonl import SearchQuestion

Channel = Annotated[str, typer.Option(metavar="ID", help="Ask as in this channel. By default, as any customer.")]


@asynccontextmanager
async def _index(file: Path) -> AsyncGenerator[tuple["Index | ExternalIndex", "SavedAnswers"]]:
    """Open the index and the saved answers of the bot with this config file."""
    from ...config.loading.loader import load_config
    from ...memory.database import Database
    from ...memory.knowledge.embedder import embedder_for
    from ...memory.knowledge.saved_answer_search import SavedAnswers
    from ..admin.reindex import opened_index

    config, location = load_config(file)
    with (location / "rag" / "documents").locate_errors():
        if not (config.rag.has_documents or config.rag.is_external):
            raise ConfigError("this bot has no documents. Add rag: {documents: ./help}")
        async with (
            aclosing(embedder_for(config)) as embedder,
            Database.of(config) as database,
            opened_index(database, config, embedder, "command") as index,
        ):
            yield index, SavedAnswers(database, embedder, config.rag)


async def _search_each(
    file: Path, questions: Sequence["SearchQuestion"], channel: str
) -> AsyncGenerator["SearchResult"]:
    """Update the index, and then yield the result of a search for each question, in order."""
    from ...agents.flow.run import Services
    from ...config.addresses import as_channel_id
    from ...memory.knowledge.index import Index
    from ..admin.reindex import refresh

    channel = channel and as_channel_id(channel, "")
    async with _index(file) as (index, saved):
        if isinstance(index, Index):
            is_empty = await index.is_empty()
            await refresh(index, only_watched=not is_empty)
        services = Services(index=index, saved_answers=saved)
        for asked in questions:
            yield await services.search(asked.question, None, asked.messages, channel)


def ingest(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Bring the index up to date with rag.documents."""
    from ...adapters.terminal import printable
    from ...memory.knowledge.index import Index
    from ..admin.reindex import progress_bar

    async def act() -> None:
        async with _index(config) as (index, _):
            if not isinstance(index, Index):
                raise ConfigError("this bot searches your own index, and never writes to it. Nothing to ingest.")
            with progress_bar() as progress:
                report = await index.ingest(progress)
        print(printable("\n".join(report.lines)))
        if report.problems:
            raise SaysoError("\n".join(report.problems))

    asyncio.run(act())


def search(
    question: Annotated[str | None, typer.Argument(help="What a customer would ask.")] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Questions as JSON Lines.")] = None,
    channel: Channel = "",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Retrieve exactly as the agent does."""
    from ...adapters.terminal import printable
    from .jsonl import SearchQuestion, read_lines

    if (question is None) == (batch is None):
        raise ConfigError('give one question, as in sayso search "How do I return a mug?", or --batch FILE.')
    questions = read_lines(batch, SearchQuestion) if batch else [SearchQuestion(id="", question=question or "")]

    async def act() -> None:
        async with aclosing(_search_each(config, questions, channel)) as searches:
            for asked in questions:
                found = await anext(searches)
                if batch:
                    results = [
                        {key: value for key, value in vars(hit).items() if key != "quote" and value not in (None, "")}
                        for hit in found.hits
                    ]
                    print_json({"id": asked.id, "declined": found.declined, "results": results})
                    continue
                if found.declined:
                    print("Declined: no passage is close enough. The nearest are:\n")
                for hit in found.hits:
                    print(printable(f"{hit.score:.2f}  {hit.source}  ({hit.heading})\n{hit.quote}\n"))

    asyncio.run(act())


def evaluate(
    file: Annotated[Path, typer.Argument(help="Questions as JSON Lines, each with `gold`.")],
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result here too.")] = None,
    compare: Annotated[Path | None, typer.Option(metavar="FILE", help="A saved result. By default the last.")] = None,
    channel: Channel = "",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Score retrieval on labelled questions, list the misses, and show what changed."""
    from ...adapters.terminal import printable
    from ...config.loading.loader import load_config
    from ...memory.knowledge import passages
    from .evaluation import Evaluation, Labelled, QuestionResult
    from .jsonl import read_lines

    last = load_config(config)[0].data_dir / f"eval-{file.stem}.json"
    lines = read_lines(file, Labelled)
    questions: dict[str, Labelled] = {}
    for number, asked in enumerate(lines, 1):
        question_id = number if asked.id is None else asked.id
        questions[str(question_id)] = asked
    if not lines or len(questions) < len(lines):
        raise ConfigError("give at least one question, and each an id of its own.", str(file))
    earlier: list[Evaluation] = []
    if compare or last.exists():
        earlier = read_lines(compare or last, Evaluation)

    async def score() -> Evaluation:
        results = [one async for one in _search_each(config, lines, channel)]
        found = dict(zip(questions, results, strict=True))
        async with opened_database(config) as (_, database):
            known = list(await database.read(passages.stored_documents))
        if known:
            gold = {name for asked in lines for name in asked.gold}
            for name in gold.difference(known):
                if not name.startswith("saved answer"):
                    print(printable(f"No document is called {name}. {suggest(name, known)}"), file=sys.stderr)
        return Evaluation(outcomes={id: QuestionResult.of(asked, found[id]) for id, asked in questions.items()})

    result = asyncio.run(score())
    report = result.report(earlier[0] if earlier else None)
    print(printable("\n".join(report)))
    for target in filter(None, [last, save]):
        try:
            target.write_text(result.model_dump_json() + "\n", encoding="utf-8")
        except OSError as error:
            raise SaysoError(f"Cannot write {target} ({error.strerror}). Name another file.") from None
