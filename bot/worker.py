"""`sayso worker`: takes the turns of a bot on PostgreSQL. It opens no socket to a platform, and posts no reply."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from ..adapters.adapter import Adapter
from ..adapters.background import Background
from ..config.errors import ConfigError, SaysoError, describe
from ..config.fields import platform_of
from ..memory import inbox, marks, queues
from ..memory.postgres import jobs
from ..memory.postgres.working import work_off
from . import reloading
from .attempts import Attempts
from .resources import Resources
from .turns import Turns

if TYPE_CHECKING:
    from .bot import Bot

FOLLOW_SECONDS = 1
LOG_IN_AGAIN_SECONDS = 5
PUT_BACK_SECONDS = 5

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, bot: "Bot", adapters: Sequence[Adapter], grace: float, metrics_port: int | None = None) -> None:
        self._bot = bot
        self._adapters = {adapter.platform: adapter for adapter in adapters}
        self._grace, self._metrics_port = grace, metrics_port
        self._resources = Resources(bot, "worker", has_metrics=metrics_port is not None)
        self._database = self._resources.database
        self._turns = Turns(bot, self._resources, self._adapters)
        self._attempts = Attempts(self._database, bot.settings)
        self._background = Background()
        self._is_stopping = False

    async def serve(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until cancelled."""
        async with AsyncExitStack() as stack:
            await self._start(stack)
            names = [queues.name(platform, "turns") for platform in self._adapters]
            most = self._bot.settings.limits.concurrent_turns
            working = asyncio.create_task(work_off(self._database, names, self._work, most, self._grace))
            on_ready()
            log.info("A worker of %s is ready, for %d turns at a time", self._bot.settings.name, most)
            try:
                await asyncio.shield(working)
            finally:
                self._is_stopping = True
                working.cancel()
                await asyncio.wait([working], timeout=self._grace + PUT_BACK_SECONDS)

    async def _start(self, stack: AsyncExitStack) -> None:
        self._bot.check(needs_documents=False)
        await self._resources.open(stack)
        self._database.waits_out_outages = True
        if self._resources.metrics and self._metrics_port:
            stack.enter_context(self._resources.metrics.served(self._bot.settings.http, self._metrics_port))
        for adapter in self._adapters.values():
            stack.push_async_callback(adapter.stop)
            await self._log_in(adapter)
        await self._resources.warm_up()
        reloaded_models = await stack.enter_async_context(AsyncExitStack())
        stack.push_async_callback(self._background.stop)
        self._background.start(self._resources.remembering.run(embeds=False))
        self._background.start(self._resources.failures.run())
        self._background.start(self._turns.stop_cancelled_runs())
        self._background.start(self._follow(await self._database.read(marks.get, reloading.MARK), reloaded_models))

    async def _log_in(self, adapter: Adapter) -> None:
        while True:
            try:
                return await adapter.log_in()
            except ConfigError:
                raise
            except Exception as error:
                log.error("Cannot reach %s, and will keep trying: %s", adapter.platform, describe(error))
                await adapter.stop()
                await asyncio.sleep(LOG_IN_AGAIN_SECONDS)

    async def _follow(self, reloaded: float | None, models: AsyncExitStack) -> None:
        """What `sayso run` has been told to reload, and how many workers share a platform's limit on edits."""
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            self._turns.share_edits_among(await self._database.read(jobs.count_workers))
            if reloaded != (reloaded := await self._database.read(marks.get, reloading.MARK)):
                try:
                    log.info("%s", await reloading.reload(self._bot, models, needs_documents=False))
                    self._resources.follow_reload()
                except SaysoError as error:
                    log.error("%s", describe(error))

    async def _work(self, queue: str, lane: str, was_begun: bool) -> bool:
        """A message that is early gets a new job when it is let through."""
        take = partial(self._turns.take, self._adapters[platform_of(queue)])
        while (waiting := await self._database.read(inbox.waiting_in, lane, 1)) and inbox.EARLY not in waiting[0].body:
            if self._is_stopping:
                return False
            if self._resources.documents and not await self._database.read(marks.get, marks.INDEX_READY):
                await asyncio.sleep(FOLLOW_SECONDS)
                continue
            await self._attempts.make(waiting[0], was_begun, take)
            was_begun = False
        return True
