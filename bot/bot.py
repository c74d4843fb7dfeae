"""Bot: the public face."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from ..adapters import Adapter, Discord, Slack
from ..adapters.local import PLATFORM as LOCAL
from ..adapters.local import LocalAdapter
from ..agents import Agent, Flow, Model
from ..agents.flow.hooks import as_hooks
from ..agents.flow.run import Services
from ..agents.flow.state import DeclaredKey, State
from ..agents.from_config import build_flow, build_hooks, build_tools
from ..agents.models.factory import as_model
from ..agents.tools.catalogue import Catalogue
from ..agents.tools.tool import ToolName, as_tools
from ..config.errors import ConfigError, suggest
from ..config.fields import is_trial, platform_of
from ..config.loader import Place, load_config
from ..config.schema import Settings
from ..config.validation import validated
from ..memory.approvals import Request
from ..memory.knowledge.embedder import Embedder, embedder_for
from ..memory.knowledge.folders import require_folders
from ..memory.messages import User
from . import logs
from .approvals.policies import Policies
from .health import Health
from .local import LocalSession
from .resources import health_from_outside
from .runtime import Runtime
from .terminal_chat import TerminalChat

GRACE_SECONDS = 20  # with the time to flush, under the 30 that systemd and Kubernetes commonly allow

log = logging.getLogger(__name__)


class Bot:
    """Takes the keys of config.yaml as keywords. `documents` and `window` are short for `rag` and `memory`."""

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
        place: Place | None = None,
        **settings: Any,
    ) -> None:
        if documents is not None:
            settings["rag"] = {**settings.get("rag", {}), "documents": documents}
        if window is not None:
            settings["memory"] = {**settings.get("memory", {}), "window": window}
        if isinstance(adapters, Mapping):
            settings["adapters"], adapters = adapters, ()
        settings["llm"] = None if isinstance(llm, Model) else llm
        self.settings = validated(Settings, {"name": "sayso", **settings})
        self._adapters = list(adapters)
        self._place = place or Place(None, {})
        self.flow = Flow.of(Agent() if node is None else node, uses_mcp=True)
        self.flow.schema |= {key: DeclaredKey.of(key, value) for key, value in (state_schema or {}).items()}
        self.flow.check()
        self.catalogue = Catalogue(self.settings.mcp, self._place / "mcp", bool(self.settings.approvals.approvers))
        self.services = Services(
            model=as_model(llm),
            embedder=embedder,
            tools=as_tools(tools),
            hooks=as_hooks(hooks),
            mask=self.settings.memory.mask,
            limits=self.settings.limits,
            wording=self.settings.wording,
            window=self.settings.memory.window,
            serves_customers=True,
            mcp_tools=self.catalogue.tools,
        )
        with (self._place / "approvals").blamed():
            self.policies = Policies(self.settings, self.flow, self.services.tools, self.catalogue, self.platforms)
        self._check_mcp_names()
        self.runtime: Runtime | None = None
        self.read_again: Callable[[], Bot] | None = None

    @classmethod
    def from_config(cls, path: str | Path = "config.yaml", **overrides: Any) -> Self:
        """`overrides` replace keys of the file, as a test does with `data_dir` and `llm`."""
        config, place = load_config(Path(path))
        flow = build_flow(config, place)
        keywords = {key: getattr(config, key) for key in Settings.model_fields}
        keywords["adapters"] = {name: settings for name, settings in config.adapters if settings}
        keywords["tools"] = build_tools(config.tools, place / "tools")
        keywords["hooks"] = build_hooks(config.hooks, place / "hooks")
        bot = cls(flow, place=place, **keywords | overrides)
        bot.read_again = partial(cls.from_config, Path(path).absolute(), **overrides)
        return bot

    def adopt(self, fresh: "Bot", keys: Sequence[str]) -> None:
        """Take another bot's flow, model, tools and hooks, and these of its settings. Connections stay as they are."""
        self.policies = Policies(fresh.settings, fresh.flow, fresh.services.tools, self.catalogue, self.platforms)
        self.flow, self.services = fresh.flow, fresh.services
        for key in keys:
            setattr(self.settings, key, getattr(fresh.settings, key))
        for worked_out in ("team", "is_one_agent", "widest_window"):
            vars(self).pop(worked_out, None)

    @cached_property
    def team(self) -> set[str]:
        """Staff, approvers and admins."""
        staff = self.settings.staff
        return {*staff.members, *staff.escalate_to, *self.settings.admins, *self.policies.everyone_named()}

    @cached_property
    def is_one_agent(self) -> bool:
        return [isinstance(placed.node, Agent) for _, placed in self.flow.descendants()] == [True]

    @property
    def platforms(self) -> list[str]:
        configured = [name for name, settings in self.settings.adapters if settings]
        return configured + [adapter.platform for adapter in self._adapters]

    @property
    def agents(self) -> list[Agent]:
        return [placed.node for _, placed in self.flow.descendants() if isinstance(placed.node, Agent)]

    @property
    def models(self) -> list[Model]:
        models = [self.services.model, *self.flow.models()]
        return list({id(model): model for model in models if model}.values())

    @cached_property
    def widest_window(self) -> int:
        return max([self.settings.memory.window, *(agent.settings.memory_steps or 0 for agent in self.agents)])

    async def identify(self, adapter: Adapter, user: User) -> User:
        """With those of their groups that the settings name."""
        may_write = self.settings.access.direct_messages
        return await adapter.identify(user, self.team if isinstance(may_write, bool) else {*self.team, *may_write})

    def _check_mcp_names(self) -> None:
        """A server's tools are known only once it runs."""
        for tool, where in [*self.flow.all_tools(), *((tool, "") for tool in self.services.tools.values())]:
            if isinstance(tool, ToolName):
                try:
                    tool.resolved(self.catalogue.singles)
                except ConfigError as error:
                    raise ConfigError(error.problem, where or str(self._place / "tools")) from None
        known = [tool.name for tool in self.settings.mcp.tools]
        for _, placed in () if self.settings.mcp.servers else self.flow.descendants():
            for name in placed.options.mcp_tools or ():
                if name not in known:
                    raise ConfigError(f'mcp.tools has no "{name}". {suggest(name, known)}', placed.where)

    def check(self, needs_documents: bool = True) -> None:
        """Raise ConfigError for what is wrong outside the settings themselves. It uses no network."""
        if self.settings.database:
            with (self._place / "database").blamed():
                from ..memory.postgres.connecting import options

                options(self.settings.database.get_secret_value())
        if self.settings.rag.has_documents and needs_documents:
            with (self._place / "rag" / "documents").blamed():
                require_folders(self.settings.rag.documents)
        with (self._place / "llm").blamed():
            for model in self.models:
                model.check_settings()
        with (self._place / "rag").blamed():
            rag = self.settings.rag
            if rag.has_documents or rag.is_foreign:
                embedder_for(self.settings)
                if rag.vector_store.type != "chroma":
                    from ..memory.knowledge.stores import make_store

                    make_store(rag.vector_store, self.settings.data_dir, "", "")
        if self.catalogue.servers and self.settings.approvals.approvers:
            with (self._place / "mcp" / "servers").blamed():
                self.policies.of(Request(action=f"tool:{self.catalogue.servers[0].settings.name}", title=""))
        if not self.services.model and any(agent.tools and not agent.model for agent in self.agents):
            log.warning("An agent has tools and no model, so it only quotes the documents. Add llm to use them.")
        channel = self.settings.staff.channel
        if channel and set(self.platforms) - {LOCAL} and platform_of(channel) not in self.platforms:
            where = str(self._place / "staff" / "channel")
            raise ConfigError(f"staff.channel needs adapters.{platform_of(channel)}. Add it, or name another.", where)

    def run(self) -> None:
        """Serve the adapters until SIGTERM or Ctrl-C."""
        _until_signalled(self.serve)

    def run_worker(self, metrics_port: int | None = None) -> None:
        """Take the turns that `run` queues in PostgreSQL, until SIGTERM or Ctrl-C."""
        adapters = [adapter for adapter in self._all_adapters() if not is_trial(adapter.platform)]
        if not self.settings.database:
            raise ConfigError("a worker needs `database`, a PostgreSQL URL. On SQLite, `sayso run` does all the work.")
        if not adapters:
            where = str(self._place / "adapters")
            raise ConfigError("a worker takes turns from Slack or Discord. Add the adapters of `sayso run`.", where)
        from .worker import Worker

        _until_signalled(Worker(self, adapters, GRACE_SECONDS, metrics_port).serve)

    def _all_adapters(self) -> list[Adapter]:
        made = {"slack": Slack, "discord": Discord}
        return self._adapters + [made[name](**dict(given)) for name, given in self.settings.adapters if given]

    async def serve(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Serve the adapters until cancelled."""
        adapters = self._all_adapters()
        if not adapters and not self.settings.http:
            raise ConfigError(
                "there is no adapter to serve. Add adapters.slack or adapters.discord, or try `sayso chat`.",
                str(self._place / "adapters"),
            )
        async with Runtime(self, adapters, GRACE_SECONDS, is_service=True) as runtime:
            on_ready()
            log.info("%s is ready", self.settings.name)
            await (TerminalChat(self, runtime).talk() if TerminalChat.fits(runtime) else runtime.fault)

    async def invoke(self, state: State, *, user: str = "user", conversation: str | None = None) -> State:
        """Run one turn and return its final state, with `"waiting": True` if it paused."""
        if self.runtime and LOCAL in self.runtime.stations:
            return await LocalSession(self.runtime).invoke(state, user, conversation)
        async with Runtime(self, [LocalAdapter()]) as runtime:
            return await LocalSession(runtime).invoke(state, user, conversation)

    async def health(self) -> Health:
        return await (self.runtime.health() if self.runtime else health_from_outside(self))


def _until_signalled(serve: Callable[[Callable[[], None]], Coroutine[Any, Any, None]]) -> None:
    async def wait() -> None:
        # Unless what has been loaded is frozen, each full collection walks it all, and holds up every turn.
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
