"""What the commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ..bot import Bot

ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The bot's config.")]
DEFAULT_CONFIG = Path("config.yaml")
TEMPLATES = Path(__file__).parent.parent.with_name("config") / "bots"


def load_bot(file: Path, **overrides: Any) -> "Bot":
    from ..bot import Bot

    return Bot.from_config(file, **overrides)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode(), flush=True)
