"""Hallway, an invented chat platform. Its adapter follows docs/platforms.md, and has only the required methods."""

import itertools
import time

from sayso.adapters import Adapter, ButtonPress, Incoming, Platform, Secret, Section, User
from sayso.bot.testing import Post
from sayso.config import ConfigError

SERVERS = {}  # stands in for the network: each open simulator, by its token


class HallwaySettings(Section):
    token: Secret


class HallwayAdapter(Adapter):
    platform = "hallway"

    def __init__(self, settings):
        self.token = settings.token.get_secret_value()
        self.server = None

    async def start(self, receiver):
        if self.token not in SERVERS:
            raise ConfigError("Hallway refused the token. Check adapters.hallway.token.")
        self.server = SERVERS[self.token]
        self.server.receiver = receiver

    async def stop(self):
        if self.server:
            self.server.receiver = None

    async def post(self, place, part, key):
        links = [f"{label}: {url}" for label, url in part.links]
        text = "\n".join(filter(None, [part.text, *links, part.footer()]))
        return self.server.add(place, "bot", text, {button.label: button.id for button in part.buttons}).id

    async def answer_privately(self, press, text):
        self.server.private.append(Post(press.id, press.place, press.user.name, text, {}, False))


HALLWAY = Platform(
    name="hallway",
    settings=HallwaySettings,
    adapter=HallwayAdapter,
    person=r"[a-z]+",
    person_hint="hallway:LOGIN",
    group=r"team:[a-z]+",
)


class Hallway:
    """Plays the platform and its people. Nothing on it notifies anyone, and a post cannot be edited."""

    name = "hallway"
    staff_channel = "hallway:staff"
    token = "open-sesame"

    def __init__(self):
        self.posts = []
        self.private = []
        self.teams = {}  # each person's group ids, by name
        self.receiver = None
        self._events = {}
        self._numbers = itertools.count(1)

    def __enter__(self):
        SERVERS[self.token] = self
        return self

    def __exit__(self, *error):
        del SERVERS[self.token]

    def person(self, name):
        return f"hallway:{name}"

    def add(self, place, author, text, buttons=()):
        self.posts.append(Post(str(next(self._numbers)), place, author, text, dict(buttons), False))
        return self.posts[-1]

    async def mention(self, name, text):
        post = self.add(None, name, text)
        post.place = f"hallway:lobby:{post.id}"
        return await self._send(post, addressed=True, opens=True, audience="hallway:lobby")

    async def direct(self, name, text):
        return await self._send(self.add(f"hallway:dm-{name}", name, text), addressed=True, audience=None)

    async def write(self, name, text, place):
        await self._send(self.add(place, name, text), addressed=False, audience=place.rpartition(":")[0])

    async def deliver(self, post):
        await self.receiver.receive(self._events[post.id])

    async def press(self, name, post, label, button=None):
        event = f"hallway:{next(self._numbers)}"
        button = button or post.buttons[label]
        await self.receiver.receive(ButtonPress(id=event, place=post.place, user=self._user(name), button=button))

    async def command(self, name, text):
        return await self.receiver.command(self._user(name), text)

    def _user(self, name):
        return User(id=self.person(name), name=name, roles=self.teams.get(name, ()))

    async def _send(self, post, **routing):
        self._events[post.id] = Incoming(
            id=f"hallway:{post.id}",
            conversation=post.place,
            place=post.place,
            user=self._user(post.author),
            text=post.text,
            sent=time.time(),
            **routing,
        )
        await self.deliver(post)
        return post.place
