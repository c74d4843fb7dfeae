"""Bot: the class that users build, in Python or from a config file."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncGenerator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from ..adapters import Adapter, Terminal
from ..adapters.local import LocalAdapter
from ..agents import Agent, Flow, Model
from ..agents.flow.hooks import as_hooks
from ..agents.flow.run import Services
from ..agents.flow.state import DeclaredKey, State
from ..agents.from_config import build_flow, build_hooks, build_tools
from ..agents.intents import Intents
from ..agents.models.factory import as_model
from ..agents.tools.registry import ToolRegistry
from ..agents.tools.tool import as_tools
from ..config.addresses import LOCAL, is_local
from ..config.errors import ConfigError
from ..config.loading.loader import ConfigLocation, load_config
from ..config.platforms import all_platforms
from ..config.schema.settings import Settings
from ..config.schema.validation import validated
from ..memory.knowledge.embedder import Embedder
from .approvals.policies import Policies
from .local.terminal import TerminalChat
from .observability import logs
from .observability.health import Health
from .profile import Profile
from .runtime import checks
from .runtime.resources import health_from_outside
from .runtime.runtime import Runtime, open_runtime

GRACE_SECONDS = 20  # with the time to flush, under the 30 that systemd and Kubernetes commonly allow

log = logging.getLogger(__name__)


class Bot:
    """Joins adapters, memory and one node.

    It takes the keys of config.yaml as keywords. `documents` and `window` are short for `rag.documents` and
    `memory.window`. Only `from_config` passes `location` and `read_again`.
    """

    def __init__(
        self,
        node: Any = None,
        *,
        adapters: Sequence[Adapter] | Mapping[str, Any] = (),
        llm: Any = None,
        tools: Sequence[Any] = (),
        hooks: Mapping[str, Any] | None = None,
        state_schema: Mapping[str, Any] | None = None,
        documents: Any = None,
        window: int | None = None,
        embedder: Embedder | None = None,
        location: ConfigLocation | None = None,
        read_again: Callable[[], Profile] | None = None,
        **keys: Any,
    ) -> None:
        if documents is not None:
            keys["rag"] = {**keys.get("rag", {}), "documents": documents}
        if window is not None:
            keys["memory"] = {**keys.get("memory", {}), "window": window}
        if isinstance(adapters, Mapping):
            keys["adapters"] = adapters
            adapters = ()
        keys["llm"] = None if isinstance(llm, Model) else llm
        settings = validated(Settings, {"name": "sayso", **keys})
        location = location or ConfigLocation(None, {})
        flow = Flow.of(Agent() if node is None else node, uses_mcp=True)
        schema = state_schema or {}
        flow.declare({key: DeclaredKey.of(key, value) for key, value in schema.items()})
        flow.check()
        registry = ToolRegistry(settings.mcp, location / "mcp", bool(settings.approvals.approvers))
        services = Services(
            model=as_model(llm),
            embedder=embedder,
            tools=as_tools(tools),
            hooks=as_hooks(hooks),
            mask=settings.memory.mask,
            limits=settings.limits,
            wording=settings.wording,
            intents=_intents(settings),
            rag=settings.rag,
            window=settings.memory.window,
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

    @classmethod
    def from_config(cls, path: str | Path = "config.yaml", **overrides: Any) -> Self:
        """Build the bot that a config file describes. `overrides` replace its keys, as tests do with `data_dir`."""
        config, location = load_config(Path(path))
        flow = build_flow(config, location)
        keywords = {key: getattr(config, key) for key in Settings.model_fields}
        keywords["tools"] = build_tools(config.tools, location / "tools")
        keywords["hooks"] = build_hooks(config.hooks, location / "hooks")
        file = Path(path).absolute()

        def read_again() -> Profile:
            return cls.from_config(file, **overrides).profile

        return cls(flow, location=location, read_again=read_again, **keywords | overrides)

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

    def run(self) -> None:
        """Serve the adapters until SIGTERM or Ctrl-C."""
        _until_signalled(self.serve)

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
        try:
            async with open_runtime(self._profile, adapters, grace, is_service, is_demo) as runtime:
                self._runtime = runtime
                await runtime.start()
                yield runtime
        finally:
            if self._runtime and self._runtime.is_stopped:  # a second start that failed leaves the first in place
                self._runtime = None

    async def serve(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Serve the adapters until cancelled."""
        adapters = self._all_adapters()
        if not adapters and not self.settings.http:
            raise ConfigError(
                "there is no adapter to serve. Add adapters.slack or adapters.discord, or try `sayso chat`.",
                str(self.profile.location / "adapters"),
            )
        terminal = next((adapter for adapter in adapters if isinstance(adapter, Terminal)), None)
        async with self.running(adapters, GRACE_SECONDS, is_service=True) as runtime:
            on_ready()
            log.info("%s is ready", self.settings.name)
            if terminal:
                await TerminalChat(terminal, runtime.session()).talk()
            else:
                await runtime.fault

    async def invoke(self, state: State, *, user: str = "user", conversation: str | None = None) -> State:
        """Run one turn and return its final state, with `"waiting": True` if it paused."""
        if self._runtime and LOCAL in self._runtime.platforms:
            return await self._runtime.session().invoke(state, user, conversation)
        async with self.running([LocalAdapter()]) as runtime:
            return await runtime.session().invoke(state, user, conversation)

    async def health(self) -> Health:
        """Try each of the bot's parts. A bot that is not running here connects to no platform for this."""
        if self._runtime:
            return await self._runtime.health()
        return await health_from_outside(self._profile)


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
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        waiting = loop.create_task(wait())
        while not waiting.done():
            # sys.exit() in a task that a tool has started stops the loop. Whoever awaits that task gets the error.
            with suppress(SystemExit):
                loop.run_until_complete(waiting)
        waiting.result()
