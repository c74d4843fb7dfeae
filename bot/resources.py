"""What a bot's runs use, opened and closed together: database, models, tools, index and watchers."""

import asyncio
import logging
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from ..agents.flow.hooks import nested
from ..agents.flow.run import Run
from ..agents.models.model import BudgetSpent, Model
from ..config.errors import describe, suggest
from ..memory.database import Database, StorageError
from ..memory.failures import Outcomes
from ..memory.recall import Recall
from . import health, indexing, logs, middleware, watching
from .approvals.late_results import LateResults
from .desk import budget
from .health import Probe
from .recent_failures import RecentFailures
from .remembering import Remembering

if TYPE_CHECKING:
    from ..memory.knowledge.embedder import Embedder
    from ..memory.knowledge.index import Index
    from .bot import Bot
    from .metrics import Metrics
    from .tracing import Tracing

Role = Literal["bot", "worker", "command"]
"""There is one bot. Workers and commands run beside it."""

log = logging.getLogger(__name__)


class Resources:
    def __init__(self, bot: "Bot", role: Role, has_metrics: bool = False) -> None:
        self._bot = bot
        self._settings = settings = bot.settings
        self.database = Database.of(settings, is_exclusive=role == "bot")
        self._role: Role = role
        self._late_results = LateResults(self.database, settings)
        self.services = replace(
            bot.services, admit_model_turn=self._admit_model_turn, attempting=self._late_results.following
        )
        self.failures = RecentFailures(self.database, self._watched)
        self.documents: Index | None = None
        self.metrics: Metrics | None = None
        self._tracing: Tracing | None = None
        self._has_metrics = has_metrics
        self.is_indexing = role == "bot" and settings.rag.has_documents

    async def open(self, stack: AsyncExitStack) -> None:
        from ..memory.knowledge.embedder import embedder_for

        await stack.enter_async_context(self.database)
        stack.push_async_callback(self._late_results.stop)
        for model in self._bot.models:
            await stack.enter_async_context(model.in_use())
        embedder = self.services.embedder = self.services.embedder or embedder_for(self._settings)
        stack.push_async_callback(embedder.aclose)
        self._add_hooks(stack)
        self._add_memory(embedder)
        self._add_saved_answers()
        stack.push_async_callback(self._bot.catalogue.close)
        await self._bot.catalogue.open()
        listed = {name for _, placed in self._bot.flow.descendants() for name in placed.options.mcp_tools or ()}
        for name in listed - (offered := self._bot.catalogue.tools()).keys():
            log.warning('mcp_tools names "%s", which nothing offers now. %s', name, suggest(name, offered))
        if self._settings.rag.has_documents or self._settings.rag.is_foreign:
            from ..memory.knowledge.index import Index

            index = await stack.enter_async_context(
                indexing.opened_index(self.database, self._settings, embedder, self._role)
            )
            self.services.index, self.documents = index, index if isinstance(index, Index) else None

    async def _admit_model_turn(self, run: Run) -> None:
        await middleware.admit(self.database, "model", self._settings.limits.model_turns_per_minute, run)
        if not run.is_resumed and await budget.is_spent(self.database, self._settings):
            raise BudgetSpent("today's token budget is spent (limits.daily_tokens).")

    def _watched(self) -> list[tuple[str, Outcomes]]:
        models = [("model", member.outcomes) for model in self._bot.models for member in model.members()]
        return [*models, ("embedder", self.services.embedder_in_use().outcomes)]

    def follow_reload(self) -> None:
        for name in ("model", "tools", "hooks", "wording"):
            setattr(self.services, name, getattr(self._bot.services, name))
        self._add_saved_answers()
        self.remembering.summariser = self._summariser()

    def _add_saved_answers(self) -> None:
        """Only staff can save one, in the chat or the console, so other bots load nothing for them."""
        if (self._bot.team or self._settings.http) and self._bot.agents:
            from ..memory.knowledge.saved import SavedAnswers

            self.services.saved_answers = SavedAnswers(
                self.database, self.services.embedder_in_use(), self._settings.rag
            )

    async def warm_up(self) -> None:
        await asyncio.gather(*(model.open() for model in self._bot.models))

    def _agents_models(self) -> list[Model]:
        return [model for agent in self._bot.agents if (model := agent.model or self.services.model)]

    def _summariser(self) -> Model | None:
        settings, models = self._settings.memory, self._agents_models()
        return models[0] if models and models[0].summarises and settings.summary and settings.window else None

    def _add_memory(self, embedder: "Embedder") -> None:
        """Only an agent with a model has a use for it."""
        is_wanted = self._agents_models() and self._settings.memory.recall
        confined = self._settings.rag.channels_with_own_documents
        self.recall = Recall(self.database, embedder, confined) if is_wanted else None
        self.remembering = Remembering(self.database, self.recall, self._summariser(), self._settings)

    def drop_caches(self) -> None:
        if self.recall:
            self.recall.drop_caches()

    def _add_hooks(self, stack: AsyncExitStack) -> None:
        services, observability = self.services, self._settings.observability
        enabled = {layer.name: layer for layer in self._settings.middleware if layer.enabled}
        watchers: list[watching.Watcher] = []
        if "logging" in enabled:
            logs.use_json()
            watchers.append(middleware.EventLog())
        if self._has_metrics:
            from .metrics import Metrics

            watchers.append(metrics := Metrics())
            self.metrics = metrics
        if observability.tracing_enabled and observability.exporters:
            from .tracing import Tracing

            watchers.append(tracing := Tracing(self._settings.name, observability))
            stack.push_async_callback(tracing.close)
            self._tracing = tracing
        services.outer_hooks = watching.hooks_of(watchers)
        if layer := enabled.get("rate_limiting"):
            services.outer_hooks = nested(services.outer_hooks, middleware.rate_limiting(self.database, layer.rpm))
        if layer := enabled.get("cache"):
            services.inner_hooks = middleware.cache(self.database, layer.ttl)

    def probes(self) -> dict[str, Probe]:
        settings = self._settings.health
        platforms = self._bot.platforms + ["webhook"] * bool(self._settings.staff.webhook)
        probes: dict[str, Probe] = {
            "database": partial(health.check_database, self.database),
            "disk": partial(health.check_disk, self._settings.data_dir, settings.min_free_disk_mb),
            "queues": lambda: self.database.read(health.check_queues, platforms),
            "model": partial(health.check_models, self._bot.models, self.failures, self.database, self._settings),
            "index": partial(health.check_index, self.services.index, self.is_indexing),
            "embedder": partial(health.check_embedder, self.services.embedder_in_use(), self.failures),
            "sends": partial(health.check_recent, self.failures, "sends"),
            "catch-up": partial(health.check_recent, self.failures, "catch-up"),
            "memory": partial(health.check_memory, settings.max_memory_percent),
        }
        if any(map(self.database.has_workers_for, self._bot.platforms)):
            probes["workers"] = partial(self.database.read, health.check_workers)
        probes |= {"mcp": self._bot.catalogue.check} if self._bot.catalogue.servers else {}
        probes |= {"tracing": self._tracing.check} if self._tracing else {}
        wanted = {None, *(health.CONFIG_NAMES.values() if settings.checks is None else settings.checks)}
        return {name: probe for name, probe in probes.items() if health.CONFIG_NAMES.get(name) in wanted}


async def health_from_outside(bot: "Bot") -> health.Health:
    """For a bot that is not started here: takes no lock, and connects to no platform."""
    async with AsyncExitStack() as stack:
        resources = Resources(bot, "command")
        try:
            await resources.open(stack)
        except StorageError as error:  # most other checks read it
            return health.Health([health.Check("database", False, describe(error))])
        await resources.warm_up()
        return await health.examine(resources.probes())
