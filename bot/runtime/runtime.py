"""A running bot: starts its parts in order, supervises them, and stops them."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Collection, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ...adapters.adapter import Adapter, CanReadHistory, look_up
from ...adapters.background import Background
from ...adapters.local import LocalAdapter, PlaygroundAdapter
from ...adapters.signed_webhooks import SignedWebhooks
from ...adapters.terminal import Terminal
from ...adapters.webhook import PLACE as WEBHOOK
from ...adapters.webhook import Webhook
from ...config.addresses import LOCAL, is_playground, platform_of
from ...memory.database import StorageError, key_values
from ...memory.messages import Incoming, Outgoing, User, new_id
from .. import alerts
from ..admin import reindex
from ..admin.commands import customer_commands
from ..admin.eraser import Eraser
from ..inbound import waits
from ..inbound.receiver import EventReceiver
from ..local.session import LocalSession
from ..observability import health
from ..observability.health import Health, Probe
from ..outbound.sender import OutboxSender
from ..outside import delivery
from ..profile import Profile
from ..reports.weekly import WeeklyReport
from ..turns.runner import TurnRunner
from . import checks, reload
from .platform import FLUSH_SECONDS, PlatformRuntime
from .resources import Resources, open_resources

if TYPE_CHECKING:
    from ...memory.knowledge.index import Index

FIRST_TRY_SECONDS = 10  # after this, a platform that hangs no longer holds up the others
TICK_SECONDS = 0.5  # how soon an expiry, or a row from another process, is noticed

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_runtime(
    profile: Profile, adapters: Sequence[Adapter], grace: float, is_service: bool, is_demo: bool
) -> AsyncGenerator["Runtime"]:
    """Open all that a bot needs, and stop it at the end. It takes no message until `start` is called.

    `grace` is how many seconds running turns get to finish at the end. A service also answers over HTTP, monitors its
    health, and loads its models before the first message. The demo's playground talks to the bot for real.
    """
    checks.check(profile)
    settings = profile.settings
    adapters = list(adapters)
    if is_service and settings.http and not is_demo:
        adapters.append(PlaygroundAdapter())
    async with AsyncExitStack() as stack:
        has_metrics = is_service and settings.http is not None
        resources = await stack.enter_async_context(open_resources(profile, "bot", has_metrics))
        runtime = Runtime(resources, adapters, is_service)
        await runtime.note_inherited_work()
        if settings.http and resources.telemetry.metrics:
            from ..console.server import serving_http

            await stack.enter_async_context(serving_http(settings.http, runtime, resources.telemetry.metrics.page))
        stack.push_async_callback(runtime.stop, grace)
        yield runtime


class Runtime:
    """Joins the receiver, the turn runner and a PlatformRuntime for each platform. `open_runtime` makes one."""

    def __init__(self, resources: Resources, adapters: Sequence[Adapter], is_service: bool) -> None:
        self.resources = resources
        self.database = resources.database
        self.fault: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Fails with what stops the bot after it has started, such as a token that turns out to be bad."""
        self.is_stopped = False
        self._is_service = is_service
        self._background = Background()
        by_platform = self._adapters = {adapter.platform: adapter for adapter in adapters}
        self.eraser = Eraser(self.database, resources.current_settings, customer_commands())
        self.receiver = EventReceiver(self, by_platform)
        self._turns = TurnRunner(
            self.database, resources.current_profile, by_platform, resources.recall, resources.memory_jobs.note_turn
        )
        self.platforms = {platform: self._platform_of(adapter) for platform, adapter in by_platform.items()}
        senders = [platform.sender for platform in self.platforms.values()]
        self._consumers = [consumer for platform in self.platforms.values() for consumer in platform.queues]
        self._webhook: OutboxSender | None = None
        self._webhook_senders: list[OutboxSender] = []
        settings = self.profile.settings
        address = settings.staff.webhook
        if is_service and address:
            self._webhook = OutboxSender(self.database, Webhook(address.get_secret_value()), resources.current_settings)
            self._webhook_senders.append(self._webhook)
        if is_service and settings.webhooks:
            poster = SignedWebhooks(settings.webhooks)
            self._webhook_senders.append(OutboxSender(self.database, poster, resources.current_settings))
        self._consumers += [sender.queue for sender in self._webhook_senders]
        for sender in [*senders, *self._webhook_senders]:
            resources.failures.watch("sends", sender.outcomes)
        for backfill in self.receiver.backfills.values():
            resources.failures.watch("catch-up", backfill.outcomes)

    def _platform_of(self, adapter: Adapter) -> PlatformRuntime:
        resources = self.resources
        from_outside = partial(delivery.take, self.database, resources.current_profile)
        return PlatformRuntime(
            self.database,
            adapter,
            resources.current_settings,
            self.receiver,
            self._turns.run,
            from_outside,
            self._adapters,
        )

    def add_local_platform(self) -> None:
        """Let a started bot take turns for `invoke`. Until then it leaves what is local to the terminal."""
        if LOCAL in self.platforms:
            return
        self._adapters[LOCAL] = LocalAdapter()
        local = self.platforms[LOCAL] = self._platform_of(self._adapters[LOCAL])
        self._consumers += local.queues
        self._supervise(local.run())
        local.start_turns()

    @property
    def profile(self) -> Profile:
        return self.resources.current_profile()

    @property
    def documents(self) -> "Index | None":
        return self.resources.documents

    @property
    def platform_names(self) -> list[str]:
        """The platforms on which conversations can take place."""
        return list(self.platforms)

    @property
    def _has_workers(self) -> bool:
        return any(map(self.database.has_workers_for, self.platforms))

    def session(self, platform: str = LOCAL) -> LocalSession:
        """A way to talk to the bot from inside this process, on the local platform or the playground."""
        queues = self.platforms[platform].queues
        return LocalSession(platform, self.database, self.resources.current_profile, self.receiver, self._turns, queues)

    async def look_up(self, user: User, groups: Collection[str]) -> User | None:
        """The person with the groups that they are in now. None while their platform is not connected."""
        platform = self.platforms.get(platform_of(user.id))
        if platform is None or not platform.is_connected:
            return None
        return await look_up(platform.adapter, user, groups)

    async def messages_since(self, place: str, since: float) -> list[Incoming] | None:
        """What people have written in a place, as its platform has it now. None if that cannot be asked."""
        platform = self.platforms.get(platform_of(place))
        if platform and platform.is_connected and isinstance(platform.adapter, CanReadHistory):
            return await platform.adapter.messages_since(place, since)
        return None

    async def note_inherited_work(self) -> None:
        """Note what an earlier process left in the queues. Call this before anything can be added to them."""
        for consumer in self._consumers:
            await consumer.mark_interrupted()

    async def start(self) -> None:
        """Connect to the platforms, index the documents, and begin to take turns."""
        resources = self.resources
        settings = self.profile.settings
        self._supervise(self.database.keep_lock())
        for sender in self._webhook_senders:
            sender.queue.start()
        if resources.documents:
            await self.database.write(key_values.remove, key_values.INDEX_READY)
        # Connect first: a bad token shows at once, and messages wait in the inbox during a long indexing.
        await self._connect()
        warming_up = self._background.start(resources.warm_up(), quietly=True) if self._is_service else None
        if resources.documents:
            # A test or a script gets the same answers each time. A person should not have to wait for the vectors.
            is_in_a_terminal = any(isinstance(each.adapter, Terminal) for each in self.platforms.values())
            has_people = self._is_service or is_in_a_terminal
            await resources.build_index(resources.documents, reindex.PATIENCE_SECONDS if has_people else None)
            self._supervise(reindex.finish_vectors(resources.documents))
            self._supervise(reindex.watch(resources.documents, settings.rag.refresh))
            await self.database.write_with_retry(key_values.put, key_values.INDEX_READY, 1)
        if warming_up:
            await warming_up
            if settings.health.enabled:
                self._supervise(self._monitor_health())
            self._supervise(self._report_weekly())
        for platform in self.platforms.values():
            platform.start_turns()
        self._supervise(self._keep_time())
        self._supervise(resources.memory_jobs.run(embeds=not self._has_workers))
        self._supervise(resources.failures.run())
        if self._is_service and settings.http:
            self._supervise(resources.memory_jobs.index_words())
        self._supervise(self._turns.stop_cancelled_runs())
        self._supervise(self.eraser.run(lambda: self.profile.policies, self.platform_names))

    async def _connect(self) -> None:
        """Start each platform, and wait a limited time for its first try to connect. Raises if one has a fault."""
        for platform in self.platforms.values():
            self._supervise(platform.run())
        tried = asyncio.gather(*(platform.has_tried.wait() for platform in self.platforms.values()))
        first: list[asyncio.Future[Any]] = [tried, self.fault]
        await asyncio.wait(first, timeout=FIRST_TRY_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        # Retrieve the exception, or asyncio logs that nobody did.
        tried.add_done_callback(lambda done: done.cancelled() or done.exception())
        tried.cancel()
        if self.fault.done():
            self.fault.result()

    async def stop(self, grace: float) -> None:
        """Give running turns `grace` seconds, send what is waiting, and disconnect."""
        self.is_stopped = True
        await asyncio.gather(*(platform.queues.turns.stop(grace) for platform in self.platforms.values()))
        self._turns.end_waiting()
        await self._background.stop()
        stopping = [platform.disconnect() for platform in self.platforms.values()]
        stopping += [sender.queue.flush_and_stop(FLUSH_SECONDS) for sender in self._webhook_senders]
        await asyncio.gather(*stopping)

    def _fail(self, error: BaseException) -> None:
        if not self.fault.done():
            self.fault.set_exception(error)

    def _supervise(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` in the background. If it raises, the error becomes the bot's `fault`."""

        def report(task: asyncio.Task[None]) -> None:
            if task.cancelled():
                return
            error = task.exception()
            if error:
                self._fail(error)

        self._background.start(work, quietly=True).add_done_callback(report)

    async def _monitor_health(self) -> None:
        interval = self.profile.settings.health.check_interval
        if self._has_workers:
            log.info("Turns are queued in PostgreSQL, and taken by `sayso worker`.")
            await asyncio.sleep(interval)  # workers start beside this process, and staff need no alert about that
        await health.monitor(self.health, interval, self._tell_staff)

    async def _keep_time(self) -> None:
        """Act on the deadlines that are due, and wake the queue consumers, until cancelled.

        One loop serves all deadlines. They are rows, so a thousand cost no more than one, and they outlive a restart.
        """
        while True:
            try:
                if await self.database.read(waits.is_anything_due, self.platform_names):
                    await self.database.write(waits.act_on_all_due, self.profile, self.platform_names)
            except StorageError as error:
                self.database.log_outage(error)
            await asyncio.sleep(TICK_SECONDS)
            for consumer in self._consumers:
                consumer.wake()

    async def _report_weekly(self) -> None:
        report = WeeklyReport(self.database)
        while True:
            try:
                await report.post_if_due(self.profile)
            except StorageError as error:
                self.database.log_outage(error)
            await asyncio.sleep(TICK_SECONDS)

    async def reload(self) -> str:
        """Read the config file again, and have the workers do the same. Returns what to tell the admin."""
        report = await self.resources.reload()
        await self.database.write(key_values.put, reload.RELOADED_KEY, time.time())
        if self.database.url:
            report += "\nEach worker reads its own copy of the file, and logs what came of it."
        return report

    async def health(self) -> Health:
        """Run the health checks, including one for each platform, and update their metrics."""
        probes: dict[str, Probe] = {
            name: platform.check for name, platform in self.platforms.items() if not is_playground(name)
        }
        if self._webhook:
            probes[Webhook.platform] = Webhook.describe
        found = await health.examine(probes | self.resources.probes())
        if self.resources.telemetry.metrics:
            self.resources.telemetry.metrics.note_health(found)
        return found

    async def _tell_staff(self, text: str) -> None:
        """Alert staff through the outbox. If the database is down, post to the webhook directly."""
        try:
            async with asyncio.timeout(health.CHECK_SECONDS):
                await self.database.write(alerts.to_staff, self.profile.settings, None, text)
        except (StorageError, TimeoutError):  # the log and the webhook need no database
            log.error("%s", text)
            if self._webhook:
                with suppress(Exception):
                    alert = Outgoing(text=f"{self.profile.settings.name}: {text}")
                    await self._webhook.poster.post(WEBHOOK, alert, new_id())
