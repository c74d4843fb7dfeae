"""A bot in this process, connected to one platform's fake through the real SDK."""

from sayso.adapters import Discord, Slack
from sayso.bot import Bot
from sayso.bot.runtime import Runtime
from tests.fakes.server import until


class Stage:
    def __init__(self, platform, folder):
        self.platform = platform
        self.folder = folder
        self.runtime = None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop()

    def adapter(self, **overrides):
        if self.platform.name == "local":
            return self.platform
        return {"slack": Slack, "discord": Discord}[self.platform.name](**self.platform.settings() | overrides)

    async def start(self, node, approvals=(), adapters=None, staff=(), gather=0, **settings):
        """`lead` approves, and `admin` is the admin."""
        platform = self.platform
        adapters = adapters or [self.adapter()]
        self.bot = Bot(
            node,
            data_dir=self.folder / "data",
            adapters=adapters,
            admins=[platform.person("admin")],
            staff={"channel": platform.staff_channel, **dict(staff)},
            gather=gather,
            approvals={"approvers": [platform.person("lead")], **dict(approvals)},
            **settings,
        )
        self.runtime = await Runtime(self.bot, adapters, is_service=True).__aenter__()
        return platform

    async def stop(self):
        runtime, self.runtime = self.runtime, None
        if runtime:
            await runtime.__aexit__()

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
        for station in self.runtime.stations.values():
            for lanes in station.lanes:
                await lanes.drained()
