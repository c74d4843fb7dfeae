"""Bot: the class that users build, in Python or from a config file."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack, cast

from pydantic import BaseModel

from ..adapters import Adapter, Terminal
from ..adapters.local import LocalAdapter
from ..agents import Agent, Flow, Model
from ..agents.flow.hooks import as_hooks
from ..agents.flow.keywords import Seconds
from ..agents.flow.run import Services
from ..agents.flow.state import DeclaredKey, State
from ..agents.from_config import build_flow, build_hooks, build_tools
from ..agents.intents import Intents
from ..agents.models.factory import as_model, is_pydantic_ai_model
from ..agents.tools.function_tool import as_tools
from ..agents.tools.registry import ToolRegistry
from ..config.addresses import LOCAL, PLAYGROUND, is_local
from ..config.errors import ConfigError, SaysoError
from ..config.loading.loader import ConfigLocation, load_config
from ..config.loading.references import resolve
from ..config.platforms import all_platforms
from ..config.schema.settings import Settings
from ..config.schema.validation import keys_of, validated
from ..memory.database import Database
from ..memory.knowledge.embedder import Embedder
from ..memory.messages import User
from .approvals.policies import Policies
from .keywords import BotKeywords, Keys, People
from .local.terminal import TerminalChat
from .observability import logs
from .observability.health import Check, Health
from .outside import requests
from .profile import Profile
from .runtime import checks
from .runtime.resources import health_from_outside
from .runtime.runtime import Runtime, open_runtime
from .runtime.shared import SharedRuntime
from .runtime.standby import serve_when_needed

OBJECTS_BETWEEN_COLLECTIONS = 30_000  # with Python's 700, collecting garbage takes a tenth of a busy bot's time
GRACE_SECONDS = 20  # with the time to flush, under the 30 that systemd and Kubernetes commonly allow

log = logging.getLogger(__name__)


class Bot:
    """Joins adapters, memory and one node.

    It takes the keys of config.yaml as keywords. `documents` and `window` are short for `rag.documents` and
    `memory.window`. `deps` becomes `ctx.deps`: an object, or a function that makes one at the start.

    `async with bot:` serves the adapters inside another asyncio application.
    Only `from_config` passes `location` and `read_again`.
    """

    def __init__(
        self,
        node: Any = None,
        *,
        adapters: Sequence[Adapter] | Mapping[str, Any] = (),
        llm: Any = None,
        tools: Sequence[Any] = (),
        hooks: Mapping[str, Any] | None = None,
        deps: Any = None,
        state_schema: Mapping[str, Any] | None = None,
        documents: Any = None,
        window: int | None = None,
        embedder: Embedder | None = None,
        name: str = "sayso",
        description: str | None = None,
        data_dir: str | Path | None = None,
        database: str | None = None,
        admins: People | None = None,
        catch_up: Seconds | None = None,
        staff: Keys | None = None,
        channels: Keys | None = None,
        webhooks: Keys | None = None,
        access: Keys | None = None,
        draft: bool | None = None,
        gather: Seconds | None = None,
        wording: Keys | None = None,
        intents: Keys | None = None,
        approvals: Keys | None = None,
        memory: Keys | None = None,
        rag: Keys | None = None,
        http: Keys | None = None,
        mcp: Keys | None = None,
        health: Keys | None = None,
        middleware: Sequence[str | Keys] | None = None,
        observability: Keys | None = None,
        limits: Keys | None = None,
        location: ConfigLocation | None = None,
        read_again: Callable[[], Profile] | None = None,
    ) -> None:
        keys = keys_of(Settings, locals() | {"adapters": None})
        if documents is not None:
            keys["rag"] = _with_key(rag, "documents", documents)
        if window is not None:
            keys["memory"] = _with_key(memory, "window", window)
        if isinstance(adapters, Mapping):
            keys["adapters"] = adapters
            adapters = ()
        _require_adapters(adapters)
        if isinstance(llm, Model | type) or is_pydantic_ai_model(llm):
            keys["llm"] = None
        settings = validated(Settings, keys)
        location = location or ConfigLocation(None, {})
        flow = Flow.of(Agent() if node is None else node, uses_mcp=True)
        schema = state_schema or {}
        flow.declare({key: DeclaredKey.of(key, value) for key, value in schema.items()})
        flow.check()
        registry = ToolRegistry(settings.mcp, location / "mcp", bool(settings.approvals.approvers))
        services = Services(
            model=as_model(llm),
            deps=deps,
            embedder=embedder,
            tools=as_tools(tools),
            hooks=as_hooks(hooks),
            mask=settings.memory.mask,
            limits=settings.limits,
            wording=settings.wording,
            intents=_intents(settings),
            rag=settings.rag,
            window=settings.memory.window,
            keeps_facts=settings.memory.facts,
            fact_budget=settings.memory.fact_budget,
            serves_customers=True,
            mcp_tools=registry.tools,
        )
        platforms = [*settings.adapters, *(adapter.platform for adapter in adapters)]
        with (location / "approvals").locate_errors():
            policies = Policies(settings, flow, services.tools, registry, platforms)
        self._profile = Profile(settings, flow, services, policies, registry, platforms, location, read_again)
        checks.check_tool_names(self._profile)
        self._adapters = list(adapters)
        self._runtime: Runtime | None = None
        self._starting: asyncio.Event | None = None
        self._for_invokes = SharedRuntime(lambda: self.running([LocalAdapter()]))
        self._in_application = SharedRuntime(lambda: self.running(self._all_adapters(), GRACE_SECONDS, is_service=True))
        self._entered: list[AsyncExitStack] = []

    @classmethod
    def from_config(cls, path: str | Path = "config.yaml", **overrides: Unpack[BotKeywords]) -> Self:
        """Build the bot that a config file describes. `overrides` replace its keys, as tests do with `data_dir`."""
        config, location = load_config(Path(path))
        flow = build_flow(config, location)
        keywords: dict[str, Any] = {key: getattr(config, key) for key in Settings.model_fields}
        keywords["tools"] = build_tools(config.tools, location / "tools")
        keywords["hooks"] = build_hooks(config.hooks, location / "hooks")
        with (location / "deps").locate_errors():
            keywords["deps"] = config.deps and resolve(config.deps)
        file = Path(path).absolute()

        def read_again() -> Profile:
            return cls.from_config(file, **overrides).profile

        keywords.update(overrides)
        return cls(flow, location=location, read_again=read_again, **keywords)

    @property
    def runtime(self) -> Runtime | None:
        """The bot's running parts, while it runs in this process."""
        return self._runtime

    @property
    def profile(self) -> Profile:
        return self._runtime.profile if self._runtime else self._profile

    @property
    def settings(self) -> Settings:
        return self.profile.settings

    @property
    def flow(self) -> Flow:
        return self.profile.flow

    def check(self) -> None:
        """Raise ConfigError if the bot could not start, as when a folder or a key is missing. It uses no network."""
        checks.check(self.profile)
        checks.check_added_adapters(self.profile)

    def run(self, standby: bool = False) -> None:
        """Serve the adapters until SIGTERM or Ctrl-C. A `standby` does so only while no other bot is running."""
        _until_signalled(self._serve_as_standby if standby else self.serve)

    async def _serve_as_standby(self, on_ready: Callable[[], None]) -> None:
        async def serve(profile: Profile) -> None:
            self._profile = profile
            await self.serve(on_ready)

        await serve_when_needed(self._profile, serve)

    def run_worker(self, metrics_port: int | None = None) -> None:
        """Take the turns that `run` queues in PostgreSQL, until SIGTERM or Ctrl-C."""
        adapters = [adapter for adapter in self._all_adapters() if not is_local(adapter.platform)]
        if not self.settings.database:
            raise ConfigError("a worker needs `database`, a PostgreSQL URL. On SQLite, `sayso run` does all the work.")
        if not adapters:
            where = str(self.profile.location / "adapters")
            raise ConfigError("a worker takes turns from a chat platform. Add the adapters of `sayso run`.", where)
        from .runtime.worker import serve_as_worker

        _until_signalled(partial(serve_as_worker, self._profile, adapters, GRACE_SECONDS, metrics_port))

    def _all_adapters(self) -> list[Adapter]:
        """The adapters that were given as objects, and a new one for each key under `adapters`."""
        return self._adapters + checks.make_adapters(self.profile, all_platforms())

    @asynccontextmanager
    async def running(
        self, adapters: Sequence[Adapter], grace: float = 0, is_service: bool = False, is_demo: bool = False
    ) -> AsyncGenerator[Runtime]:
        """Run the bot on these adapters for the length of an `async with`. `open_runtime` explains the options."""
        starting = asyncio.Event()
        if self._runtime is None and self._starting is None:
            self._starting = starting
        try:
            async with open_runtime(self._profile, adapters, grace, is_service, is_demo) as runtime:
                self._runtime = runtime
                await runtime.start()
                self._end_start(starting)
                yield runtime
        finally:
            if self._runtime and self._runtime.is_stopped:  # a second start that failed leaves the first in place
                self._runtime = None
            self._end_start(starting)

    def _end_start(self, starting: asyncio.Event) -> None:
        starting.set()
        if self._starting is starting:
            self._starting = None

    async def __aenter__(self) -> Self:
        """Start serving the adapters in the background. The application keeps its own signals and logging."""
        await self._for_invokes.until_stopped()
        stack = AsyncExitStack()
        await stack.enter_async_context(self._in_application.used())
        self._entered.append(stack)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._entered.pop().aclose()

    async def serve(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Serve the adapters until cancelled."""
        adapters = self._all_adapters()
        if not adapters and not self.settings.http:
            raise ConfigError(
                "there is no adapter to serve. Add adapters.slack or adapters.discord, or try `sayso chat`.",
                str(self.profile.location / "adapters"),
            )
        terminal = next((adapter for adapter in adapters if isinstance(adapter, Terminal)), None)
        await self._for_invokes.until_stopped()
        async with self.running(adapters, GRACE_SECONDS, is_service=True) as runtime:
            on_ready()
            log.info("%s is ready", self.settings.name)
            if terminal:
                await TerminalChat(terminal, runtime.session()).talk()
            else:
                await runtime.fault

    async def invoke(self, state: State, *, user: str | None = None, conversation: str | None = None) -> State:
        """Run one turn and return its final state, with `"waiting": True` if it paused.

        Calls may run side by side, and while the bot serves. One that is not running is started for their length.
        A call with no `user` recalls nothing from other conversations.
        """
        asker = user or User(id="local:user", name="user", is_anonymous=True)
        if self._starting and not self._for_invokes.is_in_use:
            await self._starting.wait()
        if self._runtime is None or self._for_invokes.is_in_use:
            async with self._for_invokes.used() as runtime:
                return await runtime.session().invoke(state, asker, conversation)
        if self._runtime.is_stopped:
            raise SaysoError("The bot is stopping, and takes no more turns.")
        self._runtime.add_local_platform()
        return await self._runtime.session().invoke(state, asker, conversation)

    async def send(self, to: str, text: str, *, key: str | None = None) -> str:
        """Write to a person, channel or thread. Returns the request's id as soon as it is stored.

        The running bot sends it, here or in another process. A request whose `key` has been seen before is dropped.
        """
        return await self._store(requests.to_send(self.profile, self._reachable_platforms, to, text, key))

    async def start(
        self, to: str, state: State | None = None, *, node: str | None = None, key: str | None = None
    ) -> str:
        """Start a run for a person, channel or thread, at START or at `node`. It is stored as `send` is."""
        given = {} if state is None else state
        return await self._store(requests.to_start(self.profile, self._reachable_platforms, to, given, node, key))

    @property
    def _reachable_platforms(self) -> list[str]:
        running = self._runtime.platform_names if self._runtime else []
        return sorted({*self.profile.platforms, *running, LOCAL} - {PLAYGROUND})

    async def _store(self, request: requests.Request) -> str:
        runtime = self._runtime
        if runtime and not (runtime.is_stopped or self._for_invokes.is_in_use):
            return await runtime.database.locking(request.to).write(requests.store, request)
        async with Database.of(self.settings) as database:
            return await database.locking(request.to).write(requests.store, request)

    async def health(self) -> Health:
        """Try each of the bot's parts. A bot that is not running here connects to no platform for this."""
        if self._runtime:
            return await self._runtime.health()
        found = await health_from_outside(self._profile)
        if self._entered:
            return Health([Check("bot", False, "it has stopped. The log says why"), *found.checks])
        return found


def _with_key(section: Any, key: str, value: Any) -> dict[str, Any]:
    """Return a section's keys with one more. The section is a dict, None, or settings that a file has given."""
    given = section.model_dump(exclude_unset=True) if isinstance(section, BaseModel) else section
    return {**(given or {}), key: value}


def _require_adapters(adapters: object) -> None:
    """Raise ConfigError unless this is a list of adapters."""
    if not isinstance(adapters, Sequence) or isinstance(adapters, str):
        raise ConfigError("adapters must be a list, also for one. Write adapters=[Slack()].")
    for adapter in cast(Sequence[object], adapters):
        if not isinstance(adapter, Adapter):
            name = getattr(adapter, "__name__", "Slack")
            raise ConfigError(f"adapters holds something that is no adapter. Make one: adapters=[{name}()].")


def _intents(settings: Settings) -> Intents:
    """Make the bot's intents. The label of the button for a person is an example too, in each language."""
    own = settings.wording.own
    labels = [each["person_label"] for each in (own.general, *own.by_language.values()) if "person_label" in each]
    examples = settings.intents.model_dump()
    return Intents(examples | {"person": [*examples["person"], *labels]})


def _until_signalled(serve: Callable[[Callable[[], None]], Coroutine[Any, Any, None]]) -> None:
    """Run `serve` in a new event loop until SIGTERM or SIGINT. It is passed a function to call when it is ready."""

    async def wait() -> None:
        # Without gc.freeze, each full garbage collection walks all that was loaded, and holds up every turn.
        serving = asyncio.create_task(serve(gc.freeze))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving

    logs.set_up(logging.INFO)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        waiting = loop.create_task(wait())
        while not waiting.done():
            # sys.exit() in a task that a tool has started stops the loop. Whoever awaits that task gets the error.
            with suppress(SystemExit):
                loop.run_until_complete(waiting)
        waiting.result()
