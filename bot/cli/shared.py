"""What the commands share."""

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
    from ..bot import Bot

ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The bot's config.")]
DEFAULT_CONFIG = Path("config.yaml")
TEMPLATES = Path(__file__).parent.parent.with_name("config") / "bots"


def load_bot(file: Path, **overrides: Any) -> "Bot":
    from ..bot import Bot

    return Bot.from_config(file, **overrides)


@asynccontextmanager
async def opened_database(file: Path) -> AsyncGenerator[tuple["Config", "Database"]]:
    from ...config.loading.loader import load_config
    from ...memory.database import Database

    config, _ = load_config(file)
    async with Database.of(config) as database:
        yield config, database


def shell_user() -> "User":
    import psutil

    from ...memory.messages import User

    return User(id=f"shell:{psutil.Process().username()}")


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode(), flush=True)
