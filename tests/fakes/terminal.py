"""Drives the real terminal adapter with the same calls as the platforms' fakes."""

import io
import re

from sayso.adapters import Terminal
from sayso.adapters.local import local_message, local_press, local_user
from tests.fakes.platform import Post


class Screen(Terminal):
    """Reads back what the terminal printed for each message."""

    name = "local"
    staff_channel = None

    def __init__(self):
        self._output = io.StringIO()
        super().__init__(self._output)
        self.posts, self.private, self.violations = [], [], []

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    async def start(self, receiver):
        self._receiver = receiver

    def _printed(self, show, *arguments):
        start = self._output.tell()
        show(*arguments)
        return self._output.getvalue()[start:]

    def show(self, place, message, key):
        if any(post.id == key for post in self.posts):
            return super().show(place, message, key)
        text = self._printed(super().show, place, message, key)
        buttons = {button.label: button.id for button in message.buttons if f"[{button.label}]" in text}
        self.posts.append(Post(key, place, "bot", text, buttons, pings=bool(re.search("[\x1b\x07]", text))))

    def show_edit(self, place, message_id, message):
        post = next(post for post in self.posts if post.id == message_id)
        post.text += self._printed(super().show_edit, place, message_id, message)
        post.buttons = {button.label: button.id for button in message.buttons}

    def show_privately(self, press, text):
        self.private.append(Post("", press.place, press.user.name, self._printed(super().show_privately, press, text)))

    def person(self, name):
        return f"local:{name}"

    async def mention(self, name, text):
        return (await self.write(name, text, f"local:thread{len(self.posts)}")).place

    async def direct(self, name, text):
        return (await self.write(name, text, f"local:{name}")).place

    async def write(self, name, text, place):
        message = local_message(text, name, place.removeprefix("local:"))
        self.posts.append(post := Post(message.id, place, name, text, raw={"message": message}))
        await self.deliver(post)
        return post

    async def deliver(self, post):
        await self._receiver.receive(post.raw["message"])

    async def press(self, name, post, label, button=None):
        await self._receiver.receive(local_press(button or post.buttons[label], name, post.place))
        return True

    async def command(self, name, text):
        return await self._receiver.command(local_user(name), text)

    def said(self, place):
        return [post for post in self.posts if post.author == "bot" and post.place == place]
