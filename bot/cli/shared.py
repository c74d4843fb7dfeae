"""The options and helper functions that the shell commands share."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ...config.schema.graph import Config
    from ...memory.database import Database
    from ...memory.messages import User
    from ..admin.dispatch import Command
    from ..bot import Bot

ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The bot's config.")]
DEFAULT_CONFIG = Path("config.yaml")
TEMPLATES = Path(__file__).parent.parent.with_name("config") / "bots"


def load_bot(file: Path, **overrides: Any) -> "Bot":
    from ..bot import Bot

    return Bot.from_config(file, **overrides)


@asynccontextmanager
async def opened_database(file: Path) -> AsyncGenerator[tuple["Config", "Database"]]:
    """Load a config file and open its database, without starting the bot."""
    from ...config.loading.loader import load_config
    from ...memory.database import Database

    config, _ = load_config(file)
    async with Database.of(config) as database:
        yield config, database


def shell_user() -> "User":
    """Return the account that runs this process, as the user `shell:NAME`."""
    import psutil

    from ...memory.messages import User

    return User(id=f"shell:{psutil.Process().username()}")


def print_json(value: Any) -> None:
    """Print a value as one line of JSON. A lone surrogate is escaped, because it cannot be written as UTF-8."""
    print(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode(), flush=True)


async def run_in_shell(command: "Command", text: str, settings: "Config", database: "Database") -> str:
    """Run a command as the shell's user, through the layer that the chat uses."""
    from ..admin import dispatch

    return await dispatch.run(command, dispatch.Call("shell", shell_user(), text, settings, database))


def print_command(config: Path, command: "str | Command", text: str = "") -> None:
    """Run the command of this name, or one that only the shell has, and print its answer."""
    from ..admin.commands import COMMANDS

    async def act() -> str:
        async with opened_database(config) as (settings, database):
            chosen = COMMANDS[command] if isinstance(command, str) else command
            return await run_in_shell(chosen, text, settings, database)

    print_text(asyncio.run(act()))


def print_text(text: str) -> None:
    """Print text that may come from customers, without the escape codes in it."""
    from ...adapters.terminal import printable

    if text:
        print(printable(text))
