"""Runs the handler of an inbox event, and dead-letters an event that keeps crashing the bot."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.messages import Outgoing
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import runs
from .. import actions, alerts
from ..approvals import questions, requests
from ..outbound import replies

SET_ASIDE_AFTER = 4  # restarts with no progress


class CrashGuard:
    """Counts the crashes during each event, and sets the event aside after too many."""

    def __init__(self, database: Database, current_settings: Callable[[], Settings]) -> None:
        self._database = database
        self._current_settings = current_settings
        self._retry_lock = asyncio.Lock()

    async def run(self, event: Event, was_begun: bool, work: Callable[[Event], Awaitable[None]]) -> None:
        """Call `work` on an event, or set the event aside. `was_begun` says that an earlier try may have crashed."""
        if event.attempts >= SET_ASIDE_AFTER:
            return await self._database.write(self._set_aside, event)
        # Events that have crashed before wait, and run one at a time, so that none is blamed for another's crash.
        if event.attempts:
            await asyncio.sleep(2 ** (event.attempts - 1))
        lock = self._retry_lock if event.attempts else nullcontext()
        async with lock:
            if was_begun:
                await self._database.locking(event.lane).write(inbox.count_attempt, event.id)
            try:
                await work(event)
            except asyncio.CancelledError:
                with suppress(SaysoError):
                    await self._database.locking(event.lane).write(inbox.forget_attempts, event.id)
                raise

    def _set_aside(self, connection: Connection, event: Event) -> None:
        """Dead-letter an event, fail its run if it has one, and tell the customer and staff."""
        wording = self._current_settings().wording
        inbox.set_aside(connection, event.id)
        problem = f"A turn was set aside, because the bot crashed in it {event.attempts + 1} times in a row."
        if event.kind == "resume":
            run = runs.get(connection, event.body["run"])
            runs.note(connection, run.id, status="failed", error=problem)
            requests.void(connection, run)
            questions.void(connection, wording, run)
            taken = actions.of_run(connection, run.id)
            replies.end_turn(
                connection, run, event.id, Outgoing(text=actions.after_failure(wording.to(run.user), taken))
            )
            problem += "".join(
                f" Check whether {action.name} took effect." for action in taken if action.state != "done"
            )
            problem += f" `sayso runs --retry {run.id}` tries it again."
        elif event.kind == "message":
            owner = Owner(event.body["user"]["id"])
            outbox.post(connection, event.body["place"], Outgoing(text=wording.failed), owner, event.id)
        alerts.to_staff(connection, self._current_settings(), event.lane, problem)
