"""A bot in this process, connected to one platform's fake through the real SDK.

On PostgreSQL two workers take its turns. Each has its own Bot and connections, as in a process of its own.
"""

import asyncio
from contextlib import AsyncExitStack, suppress
from functools import partial

from sayso.adapters import Discord, Slack
from sayso.bot import Bot
from sayso.bot.runtime.worker import serve_as_worker
from sayso.memory.queues import lanes
from tests.fakes.server import until
from tests.postgres import query


class BotHarness:
    def __init__(self, platform, folder, url=None, grace=0, template=None):
        self.url, self.grace, self.workers = url, grace, []
        self.platform = platform
        self.folder = folder
        self.runtime = None
        self._template = template
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop()

    def adapter(self, **overrides):
        return {"slack": Slack, "discord": Discord}[self.platform.name](**self.platform.settings() | overrides)

    async def start(self, node, approvals=(), adapters=None, staff=(), gather=0, **settings):
        """`lead` approves, and `admin` is the admin."""
        platform = self.platform
        adapters = adapters or [self.adapter()]
        if self._template and not self.url:
            self._template.copy_to(self.folder / "data")
        make_bot = partial(
            Bot,
            node,
            data_dir=self.folder / "data",
            database=self.url,
            staff={"channel": platform.staff_channel, **dict(staff)},
            gather=gather,
            approvals={"approvers": [platform.person("lead")], **dict(approvals)},
            **{"admins": [platform.person("admin")], **settings},
        )
        self.bot = make_bot(adapters=adapters)
        self.runtime = await self._stack.enter_async_context(self.bot.running(adapters, is_service=True))
        for own in [[self.adapter()] for _ in range(2 if self.url else 0)]:
            self.workers.append(asyncio.create_task(serve_as_worker(make_bot(adapters=own).profile, own, self.grace)))
        await until(lambda: not self.url or query(self.url, "SELECT count(*) FROM procrastinate_workers") == [(2,)])
        return platform

    async def stop(self):
        while self.workers:
            (worker := self.workers.pop()).cancel()
            with suppress(asyncio.CancelledError):
                await worker
        self.runtime = None
        await self._stack.aclose()

    async def replies(self, place, count=1):
        await until(lambda: len(self.platform.said(place)) >= count)
        return self.platform.said(place)

    async def card(self, label="Approve", count=1):
        def cards():
            found = [post for post in self.platform.posts if label in post.buttons]
            return found if len(found) >= count else None

        return (await until(cards))[-1]

    async def told_privately(self, name, count=1):
        def notes():
            found = [post for post in self.platform.private if post.author == name]
            return found if len(found) >= count else None

        return (await until(notes))[-1].text

    async def settle(self):
        """A direct message comes after all that was sent before it, so its answer shows that those were seen."""
        before = len([post for post in self.platform.posts if post.author == "bot"])
        place = await self.platform.direct(f"marker{before}", "marker")
        await self.replies(place)
        await self.drained()

    async def drained(self):
        async def is_drained(queue):
            return not await self.runtime.database.read(lanes.oldest_pending, queue)

        for platform in self.runtime.platforms.values():
            for consumer in platform.queues:
                await until(partial(is_drained, consumer.queue))
