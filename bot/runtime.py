"""A bot while it runs: what it opens, in which order, and how it stops."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection

from ..adapters.adapter import Adapter
from ..adapters.background import Background
from ..adapters.local import PlaygroundAdapter
from ..adapters.webhook import PLACE as WEBHOOK
from ..adapters.webhook import Webhook
from ..config.fields import is_playground
from ..memory import approvals, asks, handovers, marks
from ..memory.database import StorageError
from ..memory.messages import Outgoing, new_id
from . import alerts, asking, health, indexing, reloading
from .approvals import deadlines
from .commands import Commands
from .desk import handing_over
from .eraser import Eraser
from .health import Health, Probe
from .reception import Reception
from .resources import Resources
from .station import Station
from .turns import Turns

if TYPE_CHECKING:
    from .bot import Bot

FIRST_TRY_SECONDS = 10  # after this, a platform that hangs no longer holds up the others
TICK_SECONDS = 0.5  # how soon an expiry, or a row from another process, is noticed

log = logging.getLogger(__name__)


class Runtime:
    """Use with `async with`. `grace` is how long running turns get to finish when it stops.

    A service also answers over HTTP, and loads its models before the first message needs them.
    """

    def __init__(
        self, bot: "Bot", adapters: Sequence[Adapter], grace: float = 0, is_service: bool = False, is_demo: bool = False
    ) -> None:
        self.bot = bot
        self._grace = grace
        self._is_service = is_service
        self._settings = settings = bot.settings
        self._background = Background()
        self.fault: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Fails with what stops the bot after it has started, such as a token that turns out to be bad."""
        self.resources = Resources(bot, "bot", has_metrics=is_service and settings.http is not None)
        self.database, self.services = self.resources.database, self.resources.services
        if is_service and settings.staff.webhook:
            adapters = [*adapters, Webhook(settings.staff.webhook.get_secret_value())]
        if is_service and settings.http and not is_demo:
            adapters = [*adapters, PlaygroundAdapter()]
        by_platform = {adapter.platform: adapter for adapter in adapters}
        self.reception = Reception(self.database, bot, by_platform, Commands(self))
        self.eraser = Eraser(self.database, settings)
        self.turns = Turns(bot, self.resources, by_platform)
        self.stations = {
            platform: Station(self.database, adapter, settings, self.reception, self.turns.take)
            for platform, adapter in by_platform.items()
        }
        for platform, station in self.stations.items():
            self.resources.failures.watch("sends", station.delivery.outcomes)
            self.resources.failures.watch("catch-up", self.reception.catching_up[platform].outcomes)
        self._lanes = {lanes.queue: lanes for station in self.stations.values() for lanes in station.lanes}
        self.database.on_signal = lambda queue: self._lanes[queue].wake() if queue in self._lanes else None
        self.database.on_ousted = self._fail

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await self._start(stack)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def _start(self, stack: AsyncExitStack) -> None:
        self.bot.check()
        resources = self.resources
        await resources.open(stack)
        stack.callback(setattr, self.bot, "runtime", None)
        self.bot.runtime = self
        for lanes in self._lanes.values():
            await lanes.note_inherited()
        if self._settings.http and resources.metrics:
            from .console.server import serving_http

            await stack.enter_async_context(serving_http(self._settings.http, self, resources.metrics.page))
        self._reloaded_models = await stack.enter_async_context(AsyncExitStack())
        stack.push_async_callback(self._stop)
        if resources.documents:
            await self.database.write(marks.remove, marks.INDEX_READY)
        # Connect first: a bad token shows at once, and messages wait in the inbox during a long indexing.
        await self._connect()
        if resources.documents:
            await indexing.prepare(resources.documents)
            self._supervise(indexing.watch(resources.documents, self._settings.rag.refresh))
            resources.is_indexing = False
            await self.database.write_patiently(marks.put, marks.INDEX_READY, 1)
        if self._is_service:
            await resources.warm_up()
            if self._settings.health.enabled:
                self._supervise(self._monitor_health())
        for station in self.stations.values():
            station.start_turns()
        self._supervise(self._keep_time())
        self._supervise(resources.remembering.run())
        self._supervise(resources.failures.run())
        self._supervise(self.turns.stop_cancelled_runs())
        self._supervise(self.eraser.run(lambda: self.bot.policies, list(self.stations), resources.drop_caches))

    async def _connect(self) -> None:
        for station in self.stations.values():
            self._supervise(station.run())
        tried = asyncio.gather(*(station.has_tried.wait() for station in self.stations.values()))
        first: list[asyncio.Future[Any]] = [tried, self.fault]
        await asyncio.wait(first, timeout=FIRST_TRY_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        tried.add_done_callback(lambda done: done.cancelled() or done.exception())
        tried.cancel()
        if self.fault.done():
            self.fault.result()

    async def _stop(self) -> None:
        await asyncio.gather(*(station.turns.stop(self._grace) for station in self.stations.values()))
        await self._background.stop()
        await asyncio.gather(*(station.disconnect() for station in self.stations.values()))

    def _fail(self, error: BaseException) -> None:
        if not self.fault.done():
            self.fault.set_exception(error)

    def _supervise(self, work: Coroutine[Any, Any, None]) -> None:
        def report(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self._fail(error)

        self._background.start(work, quietly=True).add_done_callback(report)

    async def _monitor_health(self) -> None:
        interval = self._settings.health.check_interval
        if any(map(self.database.has_workers_for, self.stations)):
            log.info("Turns are queued in PostgreSQL, and taken by `sayso worker`.")
            await asyncio.sleep(interval)  # workers start beside this process, and staff need no alert about that
        await health.monitor(self.health, interval, self._tell_staff)

    async def _keep_time(self) -> None:
        """One loop for all deadlines. They are rows, so a thousand cost no more than one, and outlive a restart."""
        while True:
            try:
                if await self.database.read(self._is_anything_due):
                    await self.database.write(self._expire)
            except StorageError as error:
                self.database.complain(error)
            await asyncio.sleep(TICK_SECONDS)
            for lanes in self._lanes.values():
                lanes.wake()

    def _is_anything_due(self, connection: Connection) -> bool:
        platforms = list(self.stations)
        return bool(
            approvals.due(connection, platforms, 1)
            or asks.overdue(connection, platforms)
            or handovers.due(connection, platforms)
        )

    def _expire(self, connection: Connection) -> None:
        deadlines.act_on_due(connection, self.bot.policies, list(self.stations))
        asking.expire(connection, self._settings.wording, list(self.stations))
        handing_over.act_on_due(connection, self._settings, list(self.stations))

    async def reload(self) -> str:
        report = await reloading.reload(self.bot, self._reloaded_models)
        self.resources.follow_reload()
        await self.database.write(marks.put, reloading.MARK, time.time())
        return report + (
            "\nEach worker reads its own copy of the file, and logs what came of it." if self.database.url else ""
        )

    async def health(self) -> Health:
        probes: dict[str, Probe] = {
            platform: station.check for platform, station in self.stations.items() if not is_playground(platform)
        }
        found = await health.examine(probes | self.resources.probes())
        if self.resources.metrics:
            self.resources.metrics.note_health(found)
        return found

    async def _tell_staff(self, text: str) -> None:
        try:
            async with asyncio.timeout(health.CHECK_SECONDS):
                await self.database.write(alerts.alert, self._settings, None, text)
        except (StorageError, TimeoutError):  # the log and the webhook need no database
            log.error("%s", text)
            if station := self.stations.get(Webhook.platform):
                with suppress(Exception):
                    await station.adapter.post(WEBHOOK, Outgoing(text=f"{self._settings.name}: {text}"), new_id())
