"""Shell commands that run a bot: as a service, as a worker, in the terminal, or for one turn."""

import asyncio
import json
import signal
import socket
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ...config.errors import ConfigError, SaysoError, describe
from .shared import DEFAULT_CONFIG, TEMPLATES, ConfigFile, load_bot, print_json, shell_user

if TYPE_CHECKING:
    from ..bot import Bot
    from ..runtime.runtime import Runtime

UserName = Annotated[str, typer.Option(metavar="NAME", help="Who is asking.")]


def demo(
    in_browser: Annotated[bool, typer.Option("--web", help="In the web console, until Ctrl-C.")] = False,
    documents: Annotated[
        str | None, typer.Option(metavar="PATH_OR_URL", help="Answer from this folder or site, in place of the shop.")
    ] = None,
) -> None:
    """Chat with the ready-made shop bot, or with your own documents, in the terminal and with no keys."""
    with tempfile.TemporaryDirectory(prefix="sayso-demo-") as data_dir:
        settings: dict[str, Any] = {"data_dir": data_dir, "staff": {"channel": "local:staff"}}
        if in_browser:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                settings["http"] = {"port": probe.getsockname()[1]}
        if documents is None:
            bot = load_bot(TEMPLATES / "shop" / "config.yaml", **settings)
        else:
            bot = _bot_with(documents, settings)
        if in_browser:
            return asyncio.run(_serve_demo(bot))
        _talk(bot, "you", "terminal", needs_documents=True)


def _bot_with(documents: str, settings: dict[str, Any]) -> "Bot":
    from ..bot import Bot

    folder = Path(documents).expanduser()
    is_address = "://" in documents
    if not (is_address or (documents and folder.is_dir())):
        raise ConfigError(
            f'--documents: "{documents}" is not a folder. '
            "Give the folder that your documents are in, or a site's address that starts with https://."
        )
    source = documents if is_address else str(folder)
    description = f"It answers from {documents}. With no model, it offers the closest passage."
    return Bot(name="demo", description=description, documents=source, admins=["local:you"], **settings)


async def _require_documents(runtime: "Runtime") -> None:
    from ...memory.history import browse

    if not await runtime.database.read(browse.count_documents):
        raise ConfigError("--documents: no document could be read there. docs/formats.md lists the kinds that can.")


async def _serve_demo(bot: "Bot") -> None:
    import webbrowser

    from ...adapters.local import LocalAdapter
    from ..admin import controls

    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with bot.running([LocalAdapter()], is_service=True, is_demo=True) as runtime:
        await _require_documents(runtime)
        # One link to print and one to open, since each works once.
        printed = await runtime.database.write(controls.console_link, bot.settings, shell_user())
        opened = await runtime.database.write(controls.console_link, bot.settings, shell_user())
        print(f"The console is ready. Log in within five minutes, and press Ctrl-C to stop.\n{printed}", flush=True)
        if sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[opened], daemon=True).start()
        await stopped.wait()


def run(
    config: ConfigFile = DEFAULT_CONFIG,
    standby: Annotated[bool, typer.Option("--standby", help="On PostgreSQL, wait and take over.")] = False,
) -> None:
    """Serve the adapters until SIGTERM."""
    load_bot(config).run(standby)


def worker(
    config: ConfigFile = DEFAULT_CONFIG,
    metrics_port: Annotated[int | None, typer.Option(min=1, max=65535, metavar="PORT", help="Serve /metrics.")] = None,
) -> None:
    """Take turns from a PostgreSQL bot's queue, until SIGTERM. Start as many as you need."""
    load_bot(config).run_worker(metrics_port)


def chat(
    config: ConfigFile = DEFAULT_CONFIG,
    user: UserName = "you",
    conversation: Annotated[str, typer.Option(metavar="NAME", help="Which conversation to go on with.")] = "terminal",
) -> None:
    """Talk to the bot in the terminal."""
    _talk(load_bot(config), user, conversation)


def _talk(bot: "Bot", user: str, conversation: str, needs_documents: bool = False) -> None:
    from ...adapters import Terminal
    from ..local.terminal import TerminalChat

    async def talk() -> None:
        terminal = Terminal()
        async with bot.running([terminal]) as runtime:
            if needs_documents:
                await _require_documents(runtime)
            await TerminalChat(terminal, runtime.session(), user, conversation).talk()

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

    if (text is None and state is None) == (resume is None):
        raise ConfigError("give --input TEXT or --state JSON, or else --resume RUN.")
    first = _parse_state(state or "{}")
    if text is not None:
        first["input"] = text

    async def take_turn(bot: "Bot") -> dict[str, Any]:
        async with bot.running([LoggingAdapter()]) as runtime:
            session = runtime.session()
            try:
                if resume:
                    return await session.retry(resume)
                return await session.invoke(first, user, conversation)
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
