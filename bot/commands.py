"""`/sayso`. Each answer is private."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..config.errors import SaysoError, describe, suggest
from ..config.fields import as_person_id
from ..config.schema import Settings
from ..memory import past
from ..memory.database import Database
from ..memory.messages import User
from . import forgetting
from .approvals.cards import clock, shortened
from .health import Health

SHOWN_MESSAGES = 10


@dataclass(frozen=True)
class Commands:
    settings: Settings
    database: Database
    health: Callable[[], Awaitable[Health]]
    on_forgotten: Callable[[], None]

    async def answer(self, user: User, text: str) -> str:
        name, _, rest = text.strip().partition(" ")
        handlers = {
            "help": self._help,
            "health": self._health,
            "memory": self._memory,
            "reset": self._reset,
            "forget": self._forget,
        }
        if (handler := handlers.get(name.lower() or "help")) is None:
            return f"There is no such command. {suggest(name, handlers)}"
        try:
            return await handler(user, rest.strip())
        except SaysoError as error:
            return describe(error)

    def _require_admin(self, user: User) -> None:
        if not user.is_among(self.settings.admins):
            raise SaysoError(
                f"Only admins can use this command. An operator can add {user.id} to admins in the config."
            )

    async def _help(self, user: User, _: str) -> str:
        return "\n".join(filter(None, [self.settings.description, HELP]))

    async def _health(self, user: User, _: str) -> str:
        self._require_admin(user)
        return str(await self.health())

    async def _memory(self, user: User, _: str) -> str:
        if not (kept := await self.database.read(past.everything_of, user.id)):
            return "I keep no messages of yours."
        own = [row for row in kept if row["role"] == "user"]
        retention = self.settings.memory.retention
        conversations = len({row["conversation"] for row in kept})
        lines = [
            f"I keep {len(own)} messages of yours in {conversations} conversations, with my "
            f"answers, since {clock(kept[0]['created'])}"
            + (f", for {retention / 86400:g} days each." if retention else "."),
            "The latest:",
            *(f"  {clock(row['created'])}  {shortened(row['text'], 100)}" for row in own[-SHOWN_MESSAGES:]),
            "/sayso reset makes me start afresh, and /sayso forget me erases it all. Our team can export it for you.",
        ]
        return "\n".join(lines)

    async def _reset(self, user: User, _: str) -> str:
        await self.database.write(past.reset, user.id)
        return "Starting afresh: I will no longer use what you said before. To erase it too, use /sayso forget me."

    async def _forget(self, user: User, whom: str) -> str:
        if not whom:
            return "To erase all that I keep about you, for good, use /sayso forget me."
        if whom.lower() != "me":
            self._require_admin(user)
        receipt = await forgetting.forget(
            self.database, user.id if whom.lower() == "me" else as_person_id(whom, user.id)
        )
        self.on_forgotten()
        return receipt


HELP = """Mention me, or send me a direct message, and I'll answer.
/sayso memory      what I keep about you
/sayso reset       start afresh
/sayso forget me   erase all that I keep about you
For admins: health, forget USER"""
