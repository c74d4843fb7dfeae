"""Shell commands that import, search, export and erase what is kept about people. They work beside a running bot."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...config.errors import ConfigError
from .shared import DEFAULT_CONFIG, ConfigFile, opened_database, print_command, print_json, run_in_shell, shell_user

if TYPE_CHECKING:
    from ...config.schema.graph import Config
    from ...memory.database import Database
    from ...memory.history.recall import Recall

RESULTS = 10

PersonId = Annotated[str, typer.Argument(metavar="USER", help="The person's id, such as slack:U0123ABC.")]

history = typer.Typer(help="Bring in old chats, search them, or hand a person their data.", no_args_is_help=True)


@asynccontextmanager
async def _recall(config: "Config", database: "Database") -> AsyncGenerator["Recall"]:
    from ...memory.history.recall import Recall
    from ...memory.knowledge.embedder import embedder_for

    async with aclosing(embedder_for(config)) as embedder:
        yield Recall(database, embedder, config.rag.channels_with_own_documents)


@history.command("import")
def import_chats(
    file: Annotated[
        Path, typer.Argument(help="Slack's export (zip or folder), DiscordChatExporter's JSON, JSON Lines or CSV.")
    ],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Bring in old chats, for recall. A message that is there already is left as it is."""
    from ..admin.dispatch import Call, Command
    from . import importing

    async def act() -> str:
        async with opened_database(config) as (settings, database), _recall(settings, database) as recall:
            lines, notes = importing.read(file, settings)

            async def store(_: Call) -> str:
                return "\n".join([await importing.store(database, recall, lines), *notes])

            command = Command("history import", "admins", store)
            return await run_in_shell(command, f"{len(lines)} lines", settings, database)

    print(asyncio.run(act()))


@history.command("search")
def search_history(
    batch: Annotated[Path, typer.Option(metavar="FILE", help="Questions as JSON Lines.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Recall as the agent does in a direct message."""
    from ...memory.history.recall import Search
    from ..admin import people
    from .input_files import RecallQuestion, read_records

    questions = read_records(batch, RecallQuestion)

    async def act() -> None:
        async with opened_database(config) as (settings, database), _recall(settings, database) as recall:
            for asked in questions:
                found = await recall.search(Search(people.for_import(asked.user, settings), asked.question, RESULTS))
                results = [
                    {"id": hit.said.external_id or str(hit.said.id), "text": hit.said.text, "score": hit.score}
                    for hit in found
                ]
                print_json({"id": asked.id, "results": results})

    asyncio.run(act())


@history.command("export")
def export(user: PersonId, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print a person's messages, the answers and tool calls for them, their facts and their sessions, as JSON Lines."""
    from ..admin.dispatch import person_id
    from ..admin.export import lines_of

    async def act() -> None:
        async with opened_database(config) as (_, database):
            user_id = await person_id("shell", database, shell_user(), user)
            for line in await database.read(lines_of, user_id):
                print_json(line)

    asyncio.run(act())


def forget(
    user: PersonId,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm. It cannot be undone.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Erase a person, and print a receipt."""
    if not yes:
        raise ConfigError(f"this erases {user} for good, and cancels their waiting requests. Add --yes to do it.")
    print_command(config, "forget", user.strip())
