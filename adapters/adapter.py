"""The Adapter seam."""

import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from email.utils import parsedate_to_datetime
from typing import Protocol

from ..config.errors import SaysoError
from ..memory.messages import ButtonPress, Deletion, Form, Incoming, Outgoing, User

CLOCK_SKEW_SECONDS = 300  # how far a platform's clock may be from ours
CLOCK_TOLERANCE_SECONDS = 5  # less is not measured, since a Date header tells the time only to the second

Finding = tuple[str, bool, str]
"""For `sayso doctor`: what was tried, whether it is well, and what was found or how to fix it."""


class Undeliverable(SaysoError):
    """The platform refused for good, as when the channel is gone. Any other error is tried again."""


class TryLater(SaysoError):
    """The platform took nothing, and asks for a pause."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


def clock_offset_of(date_header: str | None) -> float:
    """How far a server's clock is ahead of ours, by the Date header of a response that has just arrived."""
    offset = parsedate_to_datetime(date_header).timestamp() - time.time() if date_header else 0
    return offset if abs(offset) > CLOCK_TOLERANCE_SECONDS else 0


class Receiver(Protocol):
    """The bot, as an adapter sees it."""

    async def receive(self, event: Incoming | ButtonPress | Deletion) -> None:
        """Returns once the event is stored, and may then be acknowledged."""
        ...

    def on_reconnect(self, platform: str) -> None:
        """A new connection has begun, so messages may have been missed."""
        ...

    async def form_for(self, press: ButtonPress) -> Form | None:
        """The form that this press opens, which platforms want at once. With None, `receive` the press."""
        ...

    async def command(self, user: User, text: str) -> str:
        """The private answer to `/sayso TEXT`."""
        ...


class Adapter(Protocol):
    @property
    def platform(self) -> str: ...

    @property
    def seconds_between_edits(self) -> float | None:
        """The pace at which a streamed answer may be rewritten. None if answers are shown only whole."""
        ...

    @property
    def clock_offset(self) -> float:
        """How far the platform's clock was ahead of ours at the login, in seconds."""
        ...

    async def start(self, receiver: Receiver) -> None:
        """Connect. Raises ConfigError for what only the operator can mend, such as a bad token."""
        ...

    async def log_in(self) -> None:
        """In a worker, in place of `start`: enough for `identify`, `thread_of` and `working`, with no events."""
        ...

    async def stop(self) -> None: ...

    async def is_listening(self) -> bool: ...

    async def check(self) -> str:
        """Describe the connection, or raise if it is down."""
        ...

    async def identify(self, user: User, groups: Collection[str], is_fresh: bool = False) -> User:
        """Fill in what an event leaves out. `roles` must hold each of `groups` that the person is in.

        With `is_fresh`, no cached answer about groups may be used.
        """
        ...

    async def look_up(self, user: User, groups: Collection[str]) -> User:
        """The same for someone who was identified earlier, whose `roles` may be out of date. A failed check is a no."""
        ...

    def places_to_read(self, known: Sequence[str], since: float) -> AsyncIterator[str]:
        """Where messages may have been written since then. `known` are the places that the bot has talked in."""
        ...

    async def messages_since(self, place: str, since: float) -> list[Incoming]:
        """Oldest first."""
        ...

    async def threads_with_news(self, place: str, since: float) -> list[str]:
        """The threads of a channel that `places_to_read` cannot list without reading the channel."""
        ...

    async def thread_of(self, message: Incoming) -> list[Incoming]:
        """What people have written in its thread, oldest first."""
        ...

    def split(self, message: Outgoing) -> list[Outgoing]:
        """Parts that each fit one post. The last has the sources, status and buttons."""
        ...

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        """Post one part, marked with `key`, and return the platform's id for it."""
        ...

    async def find(self, place: str, part: Outgoing, key: str, after: str | None, since: float) -> str | None:
        """The id of a part whose send may have arrived: later than the message `after` and the time `since`."""
        ...

    async def edit(self, place: str, message_id: str, part: Outgoing) -> None: ...

    async def remove(self, place: str, message_id: str) -> None: ...

    async def answer_privately(self, press: ButtonPress, text: str) -> None: ...

    def working(self, message: Incoming) -> AbstractAsyncContextManager[object]:
        """Shows that the bot is answering this message."""
        ...
