"""What a process opens for its turns: the database, models, tools, index and telemetry. It also holds the profile."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from ...adapters import signed_webhooks
from ...agents.flow import dependencies
from ...agents.flow.hooks import Hooks, nested
from ...agents.flow.run import Run
from ...agents.models.model import BudgetSpent
from ...config.errors import SaysoError, describe, suggest
from ...config.schema.settings import Settings
from ...memory.database import Database, StorageError
from ...memory.history.recall import Recall
from ...memory.knowledge.embedder import Embedder, LocalEmbedder, embedder_for
from ...memory.language import ENGLISH
from ...memory.records.failures import ServiceOutcomes
from ..admin import reindex
from ..approvals.late_results import LateResults
from ..observability import health, token_budget
from ..observability.health import Probe
from ..observability.recent_failures import RecentFailures
from ..observability.telemetry import Telemetry, open_telemetry
from ..profile import Profile
from ..turns import middleware
from . import reload
from .memory_jobs import MemoryJobs

if TYPE_CHECKING:
    from ...memory.knowledge.index import Index
    from ...memory.knowledge.retractions import Retractions
    from ...memory.knowledge.saved_answer_search import SavedAnswers
    from ...memory.knowledge.search.hybrid import Searchable

Role = Literal["bot", "worker", "command"]
"""What a process is. Only one is the bot. Workers and commands run beside it."""

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_resources(profile: Profile, role: Role, has_metrics: bool = False) -> AsyncGenerator["Resources"]:
    """Open the database, models, embedder, telemetry, tool servers and index, for the length of an `async with`."""
    settings = profile.settings
    async with AsyncExitStack() as stack:
        database = Database.of(settings, is_exclusive=role == "bot", waits_out_outages=role == "worker")
        await stack.enter_async_context(database)
        for model in profile.models:
            await stack.enter_async_context(model.in_use())
        embedder = profile.services.embedder or embedder_for(settings)
        stack.push_async_callback(embedder.aclose)
        telemetry = open_telemetry(settings, has_metrics, stack)
        stack.push_async_callback(profile.registry.close)
        await profile.registry.open()
        _warn_of_missing_mcp_tools(profile)
        index = profile.services.index
        if settings.rag.has_documents or settings.rag.is_external:
            index = await stack.enter_async_context(reindex.opened_index(database, settings, embedder, role))
        if role != "command":
            deps = await stack.enter_async_context(dependencies.opened(profile.services.deps))
            profile = replace(profile, services=replace(profile.services, deps=deps))
        resources = Resources(profile, role, database, embedder, index, telemetry)
        stack.push_async_callback(resources.close)
        yield resources


def _warn_of_missing_mcp_tools(profile: Profile) -> None:
    offered = profile.registry.tools()
    listed = {name for _, entry in profile.flow.descendants() for name in entry.options.mcp_tools or ()}
    for name in listed - offered.keys():
        log.warning('mcp_tools names "%s", which nothing offers now. %s', name, suggest(name, offered))


class Resources:
    """The open parts of a process. `open_resources` makes one."""

    def __init__(
        self,
        profile: Profile,
        role: Role,
        database: Database,
        embedder: Embedder,
        index: "Searchable | None",
        telemetry: Telemetry,
    ) -> None:
        self.database = database
        self.telemetry = telemetry
        self.documents = _own_documents(index)
        """The index of `rag.documents`. None if the bot has none, or searches an external index."""
        self.failures = RecentFailures(database, self._watched_outcomes)
        self.recall = Recall(database, embedder, profile.settings.rag.channels_with_own_documents)
        self.memory_jobs = MemoryJobs(database, self.recall, self.current_profile)
        self._role = role
        self._embedder = embedder
        self._index = index
        self._is_indexing = role == "bot" and self.documents is not None
        self._late_results = LateResults(database, self.current_settings)
        self._reloaded_models = AsyncExitStack()
        self.use(profile)

    async def close(self) -> None:
        await self._late_results.stop()
        await self._reloaded_models.aclose()

    def current_profile(self) -> Profile:
        return self._profile

    def current_settings(self) -> Settings:
        return self._profile.settings

    def use(self, profile: Profile) -> None:
        """Put this profile in force for all later turns, with its services joined to what is open here."""
        outer_hooks = self.telemetry.hooks
        inner_hooks: Hooks = {}
        rate_limiting = profile.settings.enabled_middleware("rate_limiting")
        if rate_limiting:
            outer_hooks = nested(outer_hooks, middleware.rate_limiting(self.database, rate_limiting.rpm))
        cache = profile.settings.enabled_middleware("cache")
        if cache:
            inner_hooks = middleware.cache(self.database, cache.ttl)
        services = replace(
            profile.services,
            embedder=self._embedder,
            index=self._index,
            saved_answers=profile.services.saved_answers or self._saved_answers(profile),
            retractions=profile.services.retractions or self._retractions(profile),
            outer_hooks=outer_hooks,
            inner_hooks=inner_hooks,
            attempting=self._late_results.following,
            admit_model_turn=self._admit_model_turn,
        )
        self._profile = replace(profile, services=services)

    async def reload(self) -> str:
        """Read the config file again, and put it in force. Returns what to tell the admin.

        The old models stay open, for the turns that are using them.
        """
        profile, report = reload.reloaded(self._profile, needs_documents=self._role == "bot")
        for model in profile.models:
            await self._reloaded_models.enter_async_context(model.in_use())
        self.use(profile)
        return report

    def _saved_answers(self, profile: Profile) -> "SavedAnswers | None":
        """Make the search of saved answers, or return None if the bot can have no use for it.

        Only staff or the console can save an answer, and only an agent reads one, so other bots load nothing.
        """
        can_save = profile.team or profile.settings.http
        if not (can_save and profile.agents):
            return None
        from ...memory.knowledge.saved_answer_search import SavedAnswers

        return SavedAnswers(self.database, self._embedder, profile.settings.rag)

    def _retractions(self, profile: Profile) -> "Retractions | None":
        if not (self._index or (profile.team and profile.agents)):  # there is nothing to search
            return None
        from ...memory.knowledge.retractions import Retractions

        return Retractions(self.database, self._embedder)

    async def _admit_model_turn(self, run: Run) -> None:
        """Raise if the asker is over the limit on model turns, or if today's token budget is spent."""
        settings = self.current_settings()
        await middleware.admit(self.database, "model", settings.limits.model_turns_per_minute, run)
        follows_a_decision = run.conversation.is_resumed and not run.conversation.is_unprompted
        if not follows_a_decision and await token_budget.is_spent(self.database, settings):
            raise BudgetSpent("today's token budget is spent (limits.daily_tokens).")

    async def build_index(self, documents: "Index", patience: float | None) -> None:
        """Index the documents at the start. Until that is done, health says that messages have to wait."""
        await reindex.prepare(documents, patience)
        self._is_indexing = False

    async def warm_up(self) -> None:
        """Load the models' SDKs and the embedder, so that the first customer does not wait for that."""
        await asyncio.gather(self._warm_up_embedder(), *(model.open() for model in self._profile.models))

    async def _warm_up_embedder(self) -> None:
        """Triage a message, which embeds the examples. A provider's embedder costs money, and is left alone."""
        if self._role != "command" and self._index and isinstance(self._embedder, LocalEmbedder):
            await self._profile.triage("Where is my order?", ENGLISH)

    def _watched_outcomes(self) -> list[tuple[str, ServiceOutcomes]]:
        models = [("model", member.outcomes) for model in self._profile.models for member in model.members()]
        return [*models, ("embedder", self._embedder.outcomes)]

    def probes(self) -> dict[str, Probe]:
        """The health checks that need no connection to a platform, as far as `health.checks` wants them."""
        profile = self._profile
        settings = profile.settings
        platforms = list(profile.platforms)
        if settings.staff.webhook:
            platforms.append("webhook")
        if settings.webhooks:
            platforms.append(signed_webhooks.PLATFORM)
        probes: dict[str, Probe] = {
            "database": partial(health.check_database, self.database),
            "disk": partial(health.check_disk, settings.data_dir, settings.health.min_free_disk_mb),
            "queues": lambda: self.database.read(health.check_queues, platforms),
            "model": partial(health.check_models, profile.models, self.failures, self.database, settings),
            "index": self._check_index,
            "embedder": partial(health.check_embedder, self._embedder, self.failures),
            "sends": partial(health.check_recent, self.failures, "sends"),
            "catch-up": partial(health.check_recent, self.failures, "catch-up"),
            "memory": partial(health.check_memory, settings.health.max_memory_percent),
        }
        if any(map(self.database.has_workers_for, profile.platforms)):
            probes["workers"] = partial(self.database.read, health.check_workers)
        if profile.registry.servers:
            probes["mcp"] = profile.registry.check
        if self.telemetry.tracing:
            probes["tracing"] = self.telemetry.tracing.check
        return {name: probe for name, probe in probes.items() if health.is_wanted(name, settings.health.checks)}

    async def _check_index(self) -> str:
        if self._is_indexing:
            raise SaysoError("the documents are being indexed. Messages are stored, and answered afterwards")
        return await self._index.check() if self._index else "no documents set"


def _own_documents(index: "Searchable | None") -> "Index | None":
    """The index if sayso builds it from documents. None if it is external, or if there is none."""
    if index is None:
        return None
    from ...memory.knowledge.index import Index

    return index if isinstance(index, Index) else None


async def health_from_outside(profile: Profile) -> health.Health:
    """The health of a bot that is not started in this process. It takes no lock, and connects to no platform."""
    try:
        async with open_resources(profile, "command") as resources:
            await resources.warm_up()
            return await health.examine(resources.probes())
    except StorageError as error:  # most other checks read the database
        return health.Health([health.Check("database", False, describe(error))])
