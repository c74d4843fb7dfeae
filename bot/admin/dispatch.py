"""Runs a command from the chat, a shell or the console. The role check and the audit record are here, once."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Protocol

from ...config.addresses import as_person_id, platform_of
from ...config.errors import SaysoError
from ...config.schema.settings import Settings
from ...memory.database import Database, StorageError
from ...memory.maintenance import ledger
from ...memory.masking import masked, masked_by_shape
from ...memory.messages import User
from ...memory.records import audit
from ..observability.health import Health
from ..profile import Profile
from .eraser import Eraser
from .people import among_known

if TYPE_CHECKING:
    from ...memory.knowledge.index import Index

Role = Literal["anyone", "staff", "admins"]
"""Who may use a command. `staff` includes approvers and admins."""

Surface = Literal["chat", "message", "shell", "console"]
"""`chat` is a slash command. As a `message` to the bot, only the commands for anyone can be used."""

AUDIT_PREFIXES: dict[Surface, str] = {"chat": "/sayso", "message": "/sayso", "shell": "sayso", "console": "console"}
LONGEST_AUDITED_TEXT = 300
AUDIT_SECONDS = 2  # for a command that must answer even when the database is what is wrong


class RunningBot(Protocol):
    """What a command may use of the bot that it runs in."""

    database: Database
    eraser: Eraser

    @property
    def profile(self) -> Profile: ...

    @property
    def documents(self) -> "Index | None": ...

    @property
    def platform_names(self) -> list[str]: ...

    async def health(self) -> Health: ...

    async def reload(self) -> str: ...

    async def look_up(self, user: User, groups: Collection[str]) -> User | None: ...


@dataclass(frozen=True)
class Call:
    """One use of a command."""

    surface: Surface
    user: User
    text: str
    """What follows the command's name."""
    settings: Settings
    database: Database
    running_bot: RunningBot | None = None
    """None in a shell, which works on the database beside the bot."""
    form: Mapping[str, str] | None = None
    """In the console, the fields of the form. `text` then only describes them, for the audit record."""
    person: str = ""
    """For a command that `names_person`, the full id of that person. Empty in the chat for no text, or `me`."""

    @classmethod
    def in_bot(
        cls, surface: Surface, bot: RunningBot, user: User, text: str, form: Mapping[str, str] | None = None
    ) -> "Call":
        """Make a call that runs inside the bot, with its current settings and its database."""
        return cls(surface, user, text, bot.profile.settings, bot.database, bot, form)

    @property
    def bot(self) -> RunningBot:
        """The running bot. Raises SaysoError in a shell, which has none."""
        if self.running_bot is None:
            raise SaysoError("This command needs the running bot. Use it in the chat.")
        return self.running_bot

    def has_role(self, role: Role) -> bool:
        """Whether the caller has this role.

        Whoever has a shell on the bot's machine has every role, also after logging in to the console from there.
        """
        if role == "anyone":
            return True
        if self.surface == "message":
            return False
        if self.surface != "chat" and platform_of(self.user.id) == "shell":
            return True
        people = self.settings.admins if role == "admins" else self.bot.profile.team
        return self.user.is_among(people)


@dataclass(frozen=True)
class Command:
    """A command's function, who may use it, and how it is listed and audited."""

    name: str
    role: Role
    function: Callable[[Call], Awaitable[str]]
    """Returns the answer. To refuse, it raises SaysoError with a message that names the fix."""
    description: str = ""
    usage: str = ""
    names_person: bool = False
    """Whether its text is a person. Only an admin may name someone else, and the audit row is erased with them."""
    has_free_text: bool = False
    """Whether its text is prose that it stores. Card numbers and tokens are then masked before its function runs."""
    is_read_only: bool = False
    """In a shell, such a command is not audited, because scripts call it."""
    works_without_database: bool = False


class NotAllowed(SaysoError):
    """The caller does not have the role that the command needs."""


async def run(command: Command, call: Call) -> str:
    """Check the caller's role, write the audit row, run the command, and return its answer."""
    is_about_caller = call.surface in ("chat", "message") and call.text.lower() in ("", "me")
    names_other_person = command.names_person and not is_about_caller
    role = "admins" if names_other_person else command.role
    if not call.has_role(role):
        await _audit(command, replace(call, text=""), "refused command")
        key = "admins" if role == "admins" else "staff.members"
        raise NotAllowed(
            f"Only {role} can use this command. An operator can add {call.user.id} to {key} in the config."
        )
    if command.has_free_text:
        call = replace(call, text=masked_by_shape(call.text, call.settings.memory.mask))
    if names_other_person:
        person = await person_id(call.surface, call.database, call.user, call.text)
        call = replace(call, person=person)
    if not (command.is_read_only and call.surface == "shell"):
        await _audit(command, call, "command")
    return await command.function(call)


async def person_id(surface: Surface, database: Database, caller: User, typed: str) -> str:
    """Return the full id of the person who was named.

    In the chat, a bare id belongs to the caller's platform. Elsewhere, it must match someone who is stored.
    """
    if surface == "chat" or ":" in typed:
        return as_person_id(typed, caller.id)
    return among_known(typed, await database.read(ledger.everyone))


def audit_action(surface: Surface, command: Command) -> str:
    """Return the command's name in the audit record, such as `/sayso pause` or `sayso pause`."""
    return f"{AUDIT_PREFIXES[surface]} {command.name}"


async def _audit(command: Command, call: Call, event: str) -> None:
    action = audit_action(call.surface, command)
    detail = call.text
    if not (command.has_free_text or call.person):  # the first is masked already, and the second is a checked id
        detail = masked(detail, call.settings.memory.mask)
    if not call.form:
        detail = detail[:LONGEST_AUDITED_TEXT]
    writing = call.database.write(audit.record_act, event, call.user, action, detail, call.person)
    if not command.works_without_database:
        return await writing
    with suppress(StorageError, TimeoutError):
        async with asyncio.timeout(AUDIT_SECONDS):
            await writing
