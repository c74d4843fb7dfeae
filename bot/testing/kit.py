"""A chat with a bot in this process, and a model that follows a script."""

import copy
import inspect
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

from ...adapters.local import LocalAdapter, local_user
from ...agents import Answer, Model, ModelError, ToolCall
from ...agents.flow.templates import as_text
from ...agents.models.model import ModelRequest
from ...config.errors import ConfigError, SaysoError
from ...memory.messages import ButtonPress, Outgoing, User
from ..bot import Bot
from ..local.session import LocalSession


@dataclass
class Reply:
    """A message that the bot has shown, with the labels of its buttons."""

    text: str
    buttons: list[str] = field(default_factory=list[str])
    sources: list[str] = field(default_factory=list[str])
    status: str = ""
    """The line under a card, such as who decided."""
    private: bool = False
    conversation: str = ""

    @classmethod
    def of(cls, place: str, message: Outgoing, private: bool = False) -> Self:
        labels = [button.label for button in message.buttons]
        return cls(
            message.text,
            labels,
            [source.source for source in message.sources],
            message.status,
            private,
            place.partition(":")[2],
        )


class Chat(LocalAdapter):
    """An adapter, so a turn takes the same inbox, checkpoints and outbox as one from Slack.

    Approval cards appear in the asker's conversation. `messages` is all that was shown, as it now stands. With
    `raises`, a run that fails raises its error here, where a customer would only get an apology.
    """

    def __init__(self, bot: Bot, *, raises: bool = False) -> None:
        if not isinstance(cast(object, bot), Bot):
            raise ConfigError("Chat takes a Bot. Write Chat(Bot(node, data_dir=tmp_path)).")
        self._raises = raises
        self._failures: list[Exception] = []
        self._open_session: LocalSession | None = None
        self.bot = bot
        self.messages: list[Reply] = []
        self._positions: dict[str, int] = {}

    async def __aenter__(self) -> Self:
        self._stack = AsyncExitStack()
        runtime = await self._stack.enter_async_context(self.bot.running([self]))
        self._open_session = runtime.session()
        if self._raises:
            self._session.watch_failures(self._failures.append)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._open_session = None
        await self._stack.aclose()

    @property
    def _session(self) -> LocalSession:
        if self._open_session is None:
            raise SaysoError("This Chat is not open. Use it inside `async with Chat(bot) as chat:`.")
        return self._open_session

    def _raise_failure(self) -> None:
        if self._failures:
            raise self._failures.pop(0)

    async def send(self, text: str, user: str | User = "user", conversation: str = "main") -> list[Reply]:
        """The turn's replies, once it has finished or paused."""
        entries = await self._session.send(text, user, conversation)
        self._raise_failure()
        return [Reply.of(entry.lane, entry.message) for entry in entries]

    async def press(
        self, label: str, user: str | User = "user", conversation: str | None = None, form: dict[str, Any] | None = None
    ) -> list[Reply]:
        """Press the newest button with this label, and return the replies that follow.

        `form` is what to type in the form that it opens: arguments by name, `internal_note` and `customer_note`; or
        on a hand-over's card `reply`, `owner`, `time`, `facts`, or `question`, `answer` and `readers`.
        """
        found = await self._session.find_button(label, conversation)
        if found is None:
            raise LookupError(f'No message has had a button "{label}".')
        before = len(self.messages)
        await self._session.press(*found, user, form and {name: as_text(value) for name, value in form.items()})
        self._raise_failure()
        return [reply for reply in self.messages[before:] if f"local:{reply.conversation}" == found[0].lane]

    async def command(self, text: str, user: str | User = "user") -> str:
        """The answer to `/sayso TEXT`."""
        return await self._session.command(local_user(user), text)

    async def settle(self) -> None:
        """Wait until nothing is queued, as after `bot.send`, or a restart in mid-turn."""
        await self._session.settle()
        self._raise_failure()

    def show(self, place: str, message: Outgoing, key: str) -> None:
        self._positions[key] = len(self.messages)
        self.messages.append(Reply.of(place, message))

    def show_edit(self, place: str, message_id: str, message: Outgoing) -> None:
        if message_id in self._positions:
            self.messages[self._positions[message_id]] = Reply.of(place, message)

    def show_privately(self, press: ButtonPress, text: str) -> None:
        self.messages.append(Reply.of(press.place, Outgoing(text=text), private=True))


class ScriptedModel(Model):
    """Gives its answers in order, and keeps each request in `requests`.

    An answer is text, a ToolCall, a list of ToolCalls, an exception to raise, or a function of the request
    that returns one of these.
    """

    name = "scripted"

    def __init__(self, *answers: Any, summarises: bool = False) -> None:
        self.summarises = summarises  # off, because a summary would take an answer from the script
        is_one_list = len(answers) == 1 and isinstance(answers[0], list)
        self.answers: list[Any] = list(cast(Any, answers[0]) if is_one_list else answers)
        self.requests: list[ModelRequest] = []

    async def request(self, request: ModelRequest) -> Answer:
        self.requests.append(copy.deepcopy(replace(request, on_text=None)))
        if not self.answers:
            raise ModelError("the ScriptedModel has no answer left.")
        answer: Any = self.answers.pop(0)
        if callable(answer):
            answer = answer(request)
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, str):
            if request.on_text:
                request.on_text(answer)
            return answer if isinstance(answer, Answer) else Answer(answer)
        return Answer("", [answer] if isinstance(answer, ToolCall) else cast(Sequence[ToolCall], answer))
