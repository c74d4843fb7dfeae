"""`/sayso`. Each answer is private, and each use is in the audit record."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from ...config.addresses import as_channel_id, as_person_id
from ...config.commands import COMMANDS, Role
from ...config.errors import SaysoError, describe, suggest
from ...config.schema.settings import Settings
from ...config.wording import filled
from ...memory.database import Database, StorageError
from ...memory.history import long_term
from ...memory.masking import masked_by_shape
from ...memory.messages import User, new_id
from ...memory.records import audit, usage
from ..formatting import clock, shortened
from ..observability.health import Health
from ..profile import Profile
from ..turns import cancel
from . import controls, gaps, reindex, reports, why
from .eraser import Eraser

if TYPE_CHECKING:
    from ...memory.knowledge.index import Index

SHOWN_MESSAGES = 10
AUDIT_SECONDS = 2  # health must answer when the database is what is wrong


class RunningBot(Protocol):
    """What a command may use of the bot that it runs in."""

    database: Database
    eraser: Eraser

    @property
    def profile(self) -> Profile: ...

    @property
    def documents(self) -> "Index | None": ...

    async def health(self) -> Health: ...

    async def reload(self) -> str: ...


class Commands:
    def __init__(self, runtime: RunningBot) -> None:
        self._runtime = runtime
        self._database = runtime.database

    @property
    def _settings(self) -> Settings:
        return self._runtime.profile.settings

    async def answer(self, user: User, text: str) -> str:
        name, rest, *_ = [*text.split(maxsplit=1), "", ""]
        name, rest = name.lower() or "help", rest.strip()
        if name in ("answers", "notice"):  # the others take ids, which can look like a card's number
            rest = masked_by_shape(rest, self._settings.memory.mask)
        if name not in COMMANDS:
            return f"There is no such command. {suggest(name, COMMANDS)}"
        role = "admins" if name == "forget" and rest.lower() not in ("", "me") else COMMANDS[name].role
        try:
            await self._record(user, name, rest, is_allowed := self._has_role(user, role))
            if not is_allowed:
                key = "admins" if role == "admins" else "staff.members"
                return f"Only {role} can use this command. An operator can add {user.id} to {key} in the config."
            handler: Callable[[User, str], Awaitable[str]] = getattr(self, f"_{name}")
            return await handler(user, rest)
        except SaysoError as error:
            return describe(error)

    def _has_role(self, user: User, role: Role) -> bool:
        return role == "anyone" or user.is_among(
            self._settings.admins if role == "admins" else self._runtime.profile.team
        )

    async def _record(self, user: User, name: str, rest: str, is_allowed: bool) -> None:
        is_about_person = is_allowed and name in ("block", "unblock", "forget") and rest.lower() not in ("", "me")
        about = as_person_id(rest, user.id) if is_about_person else ""
        event, detail = "command" if is_allowed else "refused command", rest[:300] if is_allowed else ""
        writing = self._database.write(audit.record_act, event, user, f"/sayso {name}", detail, about)
        if name != "health":
            return await writing
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(AUDIT_SECONDS):
                await writing

    async def _help(self, user: User, _: str) -> str:
        more = [
            f"/sayso {name} {command.usage}".strip() + f": {command.description}"
            for name, command in COMMANDS.items()
            if self._has_role(user, "admins" if name == "forget" else command.role)
            and (command.role != "anyone" or name == "forget")
        ]
        return "\n".join(filter(None, [self._settings.description, self._settings.wording.help, *more]))

    async def _memory(self, user: User, _: str) -> str:
        if not (kept := await self._database.read(long_term.everything_of, user.id)):
            return self._settings.wording.nothing_kept
        own, retention = [row for row in kept if row["role"] == "user"], self._settings.memory.retention
        lines = [
            filled(self._settings.wording.kept, count=len(own), since=clock(kept[0]["created"])),
            *(f"  {clock(row['created'])}  {shortened(row['text'], 100)}" for row in own[-SHOWN_MESSAGES:]),
            *([filled(self._settings.wording.kept_for, days=f"{retention / 86400:g}")] if retention else []),
        ]
        return "\n".join([*lines, self._settings.wording.kept_choices])

    async def _reset(self, user: User, _: str) -> str:
        await self._database.write(long_term.reset, user.id)
        return self._settings.wording.reset

    async def _forget(self, user: User, whom: str) -> str:
        if not whom:
            return self._settings.wording.how_to_forget
        user_id = user.id if whom.lower() == "me" else as_person_id(whom, user.id)
        most = self._settings.limits.erasures_per_day
        if user_id == user.id and not await self._database.write(
            usage.admit, "erasures", user.id, new_id(), most, usage.DAY
        ):
            return f"{filled(self._settings.wording.too_many_erasures, limit=most)} (limits.erasures_per_day)"
        receipt = await self._runtime.eraser.forget(self._runtime.profile.policies, user_id, user_id == user.id)
        return receipt

    async def _pending(self, *_: object) -> str:
        return await self._database.read(reports.pending)

    async def _why(self, _: User, link: str) -> str:
        return await self._database.read(why.why, link)

    async def _retract(self, _: User, link: str) -> str:
        return await self._database.write(why.retract, self._settings.wording, link)

    async def _gaps(self, *_: object) -> str:
        return await gaps.report(self._database, self._runtime.profile.services)

    async def _stats(self, _: User, days: str) -> str:
        if not (number := re.fullmatch(r"([1-9]\d{0,3}) ?(?:d|days?)?", days or "7")):
            raise SaysoError("Give a number of days, as in /sayso stats 30.")
        return await self._database.read(reports.stats, int(number[1]))

    async def _answers(self, _: User, text: str) -> str:
        return await self._database.write(controls.change_answers, text)

    async def _health(self, *_: object) -> str:
        return str(await self._runtime.health())

    async def _runs(self, _: User, text: str) -> str:
        match text.split():
            case []:
                return await self._database.read(reports.listed_runs, False) or "No run waits, and none has failed."
            case ["retry", run_id]:
                return await self._database.write(controls.retry_run, run_id)
            case ["cancel", run_id]:
                return await self._database.write(cancel.cancel, self._settings.wording, run_id)
            case _:
                raise SaysoError("Write: runs, runs retry RUN, or runs cancel RUN.")

    async def _notice(self, _: User, text: str) -> str:
        return await self._database.write(controls.notice, text)

    async def _pause(self, user: User, channel: str) -> str:
        return await self._database.write(controls.pause, as_channel_id(channel, user.id) if channel else None)

    async def _resume(self, user: User, channel: str) -> str:
        return await self._database.write(controls.resume, as_channel_id(channel, user.id) if channel else None)

    async def _block(self, user: User, whom: str) -> str:
        answer = await self._database.write(controls.block, as_person_id(whom, user.id) if whom else None)
        await self._runtime.eraser.save_ledger()
        return answer

    async def _unblock(self, user: User, whom: str) -> str:
        answer = await self._database.write(controls.unblock, as_person_id(whom, user.id))
        await self._runtime.eraser.save_ledger()
        return answer

    async def _reindex(self, *_: object) -> str:
        if (documents := self._runtime.documents) is None:
            raise SaysoError("This bot has no rag.documents.")
        report = await reindex.refresh(documents)
        return "\n".join([*report.lines, *report.problems])

    async def _console(self, user: User, _: str) -> str:
        return await self._database.write(controls.console_link, self._settings, user)

    async def _reload(self, *_: object) -> str:
        return await self._runtime.reload()
