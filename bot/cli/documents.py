"""Shell commands that index, search and evaluate the documents. They work beside a running bot."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...config.errors import ConfigError, SaysoError, suggest
from .shared import DEFAULT_CONFIG, ConfigFile, load_bot, opened_database, print_json

if TYPE_CHECKING:
    from ...agents.flow.run import Services
    from ...memory.knowledge.search.hybrid import SearchResult
    from .evaluation import ConversationResult, Labelled, QuestionResult
    from .expectations import Conversation
    from .input_files import SearchQuestion

Channel = Annotated[str, typer.Option(metavar="ID", help="Ask as in this channel. By default, as any customer.")]

_PRINTED = ("source", "heading", "text", "score", "page", "link", "first_heading")


@asynccontextmanager
async def _knowledge(file: Path, needs_documents: bool = True) -> AsyncGenerator["Services"]:
    """Open all that the bot with this config file searches: its index, saved answers and retractions."""
    from ...agents.flow.run import Services
    from ...config.loading.loader import load_config
    from ...memory.database import Database
    from ...memory.knowledge.embedder import embedder_for
    from ...memory.knowledge.retractions import Retractions
    from ...memory.knowledge.saved_answer_search import SavedAnswers
    from ..admin.reindex import opened_index

    config, location = load_config(file)
    has_documents = config.rag.has_documents or config.rag.is_external
    with (location / "rag" / "documents").locate_errors():
        if needs_documents and not has_documents:
            raise ConfigError("this bot has no documents. Add rag: {documents: ./help}")
        async with (
            aclosing(embedder_for(config)) as embedder,
            Database.of(config) as database,
            opened_index(database, config, embedder, "command") if has_documents else nullcontext() as index,
        ):
            saved = SavedAnswers(database, embedder, config.rag)
            yield Services(index=index, saved_answers=saved, retractions=Retractions(database, embedder))


async def _update(knowledge: "Services", patience: float | None = None) -> None:
    """Index what has changed in the folders. Sites are read only if nothing is indexed yet."""
    from ...memory.knowledge.index import Index
    from ..admin.reindex import refresh

    if isinstance(knowledge.index, Index):
        await refresh(knowledge.index, not await knowledge.index.is_empty(), patience)


def _channel_id(channel: str) -> str:
    from ...config.addresses import as_channel_id

    return channel and as_channel_id(channel, "")


async def _search_each(
    file: Path, questions: Sequence["SearchQuestion"], channel: str, patience: float | None = None
) -> AsyncGenerator["SearchResult"]:
    """Update the index, and then yield the result of a search for each question, in order."""
    place = _channel_id(channel)
    async with _knowledge(file) as knowledge:
        await _update(knowledge, patience)
        for asked in questions:
            yield await knowledge.search(asked.question, None, asked.messages, place)


def ingest(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Bring the index up to date with rag.documents."""
    from ...adapters.terminal import printable
    from ...memory.knowledge.index import Index
    from ..admin.reindex import EMBEDDING, READING, progress_bar

    async def act() -> None:
        async with _knowledge(config) as knowledge:
            index = knowledge.index
            if not isinstance(index, Index):
                raise ConfigError("this bot searches your own index, and never writes to it. Nothing to ingest.")
            with progress_bar(READING) as progress:
                report = await index.read(progress)
            print(printable("\n".join(report.lines)), flush=True)
            with progress_bar(EMBEDDING) as progress:
                await index.embed(progress)
        if report.problems:
            raise SaysoError("\n".join(report.problems))

    asyncio.run(act())


def search(
    question: Annotated[str | None, typer.Argument(help="What a customer would ask.")] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Questions as JSON Lines, a JSON array or CSV.")
    ] = None,
    channel: Channel = "",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Retrieve exactly as the agent does."""
    from ...adapters.terminal import printable
    from ..admin.reindex import PATIENCE_SECONDS
    from .input_files import SearchQuestion, read_records

    if (question is None) == (batch is None):
        raise ConfigError('give one question, as in sayso search "How do I return a mug?", or --batch FILE.')
    questions = read_records(batch, SearchQuestion) if batch else [SearchQuestion(id="", question=question or "")]

    async def act() -> None:
        async with aclosing(_search_each(config, questions, channel, None if batch else PATIENCE_SECONDS)) as searches:
            for asked in questions:
                found = await anext(searches)
                if batch:
                    results = [
                        {key: value for key, value in vars(hit).items() if key in _PRINTED and value not in (None, "")}
                        for hit in found.hits
                    ]
                    print_json({"id": asked.id, "declined": found.declined, "results": results})
                    continue
                if found.declined:
                    print("Declined: no passage is close enough. The nearest are:\n")
                for hit in found.hits:
                    title = f"{hit.score:.2f}  {hit.source}  ({hit.heading})"
                    link = "" if hit.link == hit.source else hit.link
                    print(printable("\n".join(filter(None, [title, link, hit.quote]))), end="\n\n")

    asyncio.run(act())


async def _score_questions(file: Path, questions: dict[str, "Labelled"], channel: str) -> dict[str, "QuestionResult"]:
    from .evaluation import QuestionResult

    if not questions:
        return {}
    found = [one async for one in _search_each(file, list(questions.values()), channel)]
    return {id: QuestionResult.of(asked, one) for (id, asked), one in zip(questions.items(), found, strict=True)}


async def _score_conversations(
    file: Path, conversations: dict[str, "Conversation"], channel: str
) -> dict[str, "ConversationResult"]:
    from ..admin.reindex import progress_bar
    from . import rehearsal
    from .evaluation import ConversationResult

    if not conversations:
        return {}
    results: dict[str, ConversationResult] = {}
    profile = load_bot(file).profile
    if not profile.settings.staff.channel and any(
        turn.handover for each in conversations.values() for turn in each.turns
    ):
        raise ConfigError("a conversation expects a hand-over, and this bot has no staff.channel. Add one.", str(file))
    async with _knowledge(file, needs_documents=False) as knowledge:
        await _update(knowledge)
        async with rehearsal.rehearsing(profile, knowledge, _channel_id(channel), len(conversations)) as runtime:
            with progress_bar("Rehearsing") as progress:
                for number, (id, conversation) in enumerate(conversations.items(), 1):
                    progress(number - 1, len(conversations))
                    misses = conversation.misses(await rehearsal.play(runtime, number, conversation))
                    results[id] = ConversationResult(question=conversation.turns[0].say or "", misses=misses)
    return results


async def _warn_of_unknown_sources(file: Path, names: set[str]) -> None:
    from ...adapters.terminal import printable
    from ...memory.knowledge import passages

    async with opened_database(file) as (_, database):
        known = list(await database.read(passages.stored_documents))
    for name in names.difference(known) if known else ():
        if not name.startswith("saved answer"):
            print(printable(f"No document is called {name}. {suggest(name, known)}"), file=sys.stderr)


def evaluate(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines, JSON or CSV: questions with `gold`, and conversations with `turns`.")
    ],
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result here too.")] = None,
    compare: Annotated[Path | None, typer.Option(metavar="FILE", help="A saved result. By default the last.")] = None,
    channel: Channel = "",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Score the bot on your questions and conversations. Exits 1 if one that was right has gone wrong."""
    from ...adapters.terminal import printable
    from ...config.loading.loader import load_config
    from .evaluation import Evaluation, Labelled
    from .expectations import Conversation
    from .input_files import read_mixed_records, read_records

    def schema_of(line: dict[str, object]) -> type[Labelled | Conversation]:
        return Conversation if "turns" in line else Labelled

    last = load_config(config)[0].data_dir / f"eval-{file.stem}.json"
    lines = read_mixed_records(file, schema_of)
    by_id: dict[str, Labelled | Conversation] = {}
    for number, line in enumerate(lines, 1):
        id = str(number if line.id is None else line.id)
        if by_id.setdefault(id, line) is not line:
            raise ConfigError(f'"{id}" names two lines. Give each an id of its own.', str(file))
    if not lines:
        raise ConfigError("give at least one question.", str(file))
    questions = {id: line for id, line in by_id.items() if isinstance(line, Labelled)}
    conversations = {id: line for id, line in by_id.items() if isinstance(line, Conversation)}
    earlier = None
    if compare or last.exists():
        earlier = next(iter(read_records(compare or last, Evaluation)), None)

    async def score() -> Evaluation:
        result = Evaluation(
            outcomes=await _score_questions(config, questions, channel),
            conversations=await _score_conversations(config, conversations, channel),
        )
        gold = {name for asked in questions.values() for name in asked.gold}
        expected = {name for each in conversations.values() for turn in each.turns for name in turn.source or ()}
        await _warn_of_unknown_sources(config, gold | expected)
        return result

    result = asyncio.run(score())
    print(printable("\n".join(result.report(earlier))))
    for target in filter(None, [last, save]):
        try:
            target.write_text(result.model_dump_json() + "\n", encoding="utf-8")
        except OSError as error:
            raise SaysoError(f"Cannot write {target} ({error.strerror}). Name another file.") from None
    if result.changed_since(earlier, is_right=False):
        raise typer.Exit(1)
