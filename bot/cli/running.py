"""Commands that run a bot."""

import asyncio
import json
import sys
import tempfile
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ...config.errors import ConfigError, SaysoError, describe
from .options import DEFAULT_CONFIG, TEMPLATES, ConfigFile, load_bot, print_json

if TYPE_CHECKING:
    from ..bot import Bot

UserName = Annotated[str, typer.Option(metavar="NAME", help="Who is asking.")]


def demo() -> None:
    """Chat with the ready-made shop bot in the terminal, with no keys."""
    with tempfile.TemporaryDirectory(prefix="sayso-demo-") as data_dir:
        _talk(load_bot(TEMPLATES / "shop" / "config.yaml", data_dir=data_dir), "you", "terminal")


def run(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Serve the adapters until SIGTERM."""
    load_bot(config).run()


def chat(
    config: ConfigFile = DEFAULT_CONFIG,
    user: UserName = "you",
    conversation: Annotated[str, typer.Option(metavar="NAME", help="Which conversation to go on with.")] = "terminal",
) -> None:
    """Talk to the bot in the terminal."""
    _talk(load_bot(config), user, conversation)


def _talk(bot: "Bot", user: str, conversation: str) -> None:
    from ...adapters import Terminal
    from ..runtime import Runtime
    from ..terminal_chat import TerminalChat

    async def talk() -> None:
        async with Runtime(bot, [Terminal()]) as runtime:
            await TerminalChat(bot, runtime, user, conversation).talk()

    asyncio.run(talk())


def invoke(
    config: ConfigFile = DEFAULT_CONFIG,
    text: Annotated[str | None, typer.Option("--input", metavar="TEXT", help="The message.")] = None,
    state: Annotated[str | None, typer.Option(metavar="JSON", help="The first state, as an object.")] = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Go on with a run that failed here.")] = None,
    user: UserName = "user",
    conversation: Annotated[str | None, typer.Option(metavar="NAME", help="By default a new one.")] = None,
) -> None:
    """Run one turn, and print the final state as JSON."""
    from ...adapters.local import LoggingAdapter
    from ..local import LocalSession
    from ..runtime import Runtime

    if (text is None and state is None) == (resume is None):
        raise ConfigError("give --input TEXT or --state JSON, or else --resume RUN.")
    first = _parse_state(state or "{}") | ({} if text is None else {"input": text})

    async def take_turn(bot: "Bot") -> dict[str, Any]:
        async with Runtime(bot, [LoggingAdapter()]) as runtime:
            session = LocalSession(runtime)
            try:
                return await (session.retry(resume) if resume else session.invoke(first, user, conversation))
            except SaysoError:
                raise
            except Exception as error:
                raise SaysoError(f"A hook failed: {describe(error)}") from error

    with redirect_stdout(sys.stderr):  # so that a handler's print does not spoil the JSON
        final = asyncio.run(take_turn(load_bot(config)))
    print_json(final)


def _parse_state(text: str) -> dict[str, Any]:
    try:
        state = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"--state is not JSON ({error}). Write it like '{{\"amount\": 5}}'.") from None
    if not isinstance(state, dict):
        raise ConfigError("--state must be a JSON object, like '{\"amount\": 5}'.")
    return cast(dict[str, Any], state)
