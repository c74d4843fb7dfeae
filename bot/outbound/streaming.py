"""Shows an answer while it is written, in one message that the final reply then replaces."""

import asyncio
import re
import time
from contextlib import suppress

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, split
from ...memory.database import Database, StorageError
from ...memory.database.signals import queue_name
from ...memory.messages import Outgoing
from ...memory.queues import lanes, outbox
from ...memory.records import handovers, runs
from ...memory.records.runs import StoredRun

# Slack cannot be told not to fetch the links in an edit, so none is put in one.
LINK = re.compile(r"\[([^\[\]]*)\]\([^)]*\)?|<?\b(?:\w+://|www\.)\S*")


def key_of(run: StoredRun, turn: int) -> str:
    """The same after a crash, so that the message is found again."""
    return f"{run.id[:8]}{turn:08x}"


class Pace:
    """Spaces the edits of all of a platform's previews, since its limit is for the whole workspace."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._queue = asyncio.Lock()
        self._last = 0.0

    async def wait(self) -> None:
        async with self._queue:
            await asyncio.sleep(self._last + self._seconds - time.monotonic())
            self._last = time.monotonic()


class Preview:
    def __init__(self, database: Database, adapter: Adapter, pace: Pace, run: StoredRun, turn: int) -> None:
        self._database = database
        self._adapter = adapter
        self._pace = pace
        self._run = run
        self._key = key_of(run, turn)
        self._text = self._shown = ""
        self._author: str | None = None
        self._task: asyncio.Task[None] | None = None

    def show(self, author: str, text: str) -> None:
        """Of agents that answer side by side, the first is shown."""
        self._author = self._author or author
        if author == self._author and text:
            self._text = text
            if self._task is None or self._task.done():
                self._task = asyncio.create_task(self._catch_up())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _catch_up(self) -> None:
        while self._shown != self._text:
            await self._pace.wait()
            text = self._text
            first = split(self._adapter, Outgoing(text=LINK.sub(lambda link: link[1] or "…", text) + " …"))[0]
            with suppress(StorageError):
                await self._database.write(self._store, first)
            self._shown = text

    def _store(self, connection: Connection, part: Outgoing) -> None:
        place = self._run.place
        owner = self._run.owner
        if not runs.exists(connection, self._run.id):  # they have been forgotten
            return
        if handovers.silencing(connection, self._run.conversation):
            return
        if not outbox.has(connection, self._key):
            outbox.post(connection, place, part, owner, None, self._key)
        elif not lanes.oldest_pending(connection, queue_name(place, "letters"), place):
            outbox.edit(connection, place, self._key, part, owner)


def finish(connection: Connection, run: StoredRun, turn: int, reply: Outgoing | None) -> bool:
    """Rewrite the turn's preview into its reply, or remove it. True if the reply is thereby on its way."""
    if not outbox.has(connection, key := key_of(run, turn)):
        return False
    if reply and not LINK.search(reply.text) and not handovers.silencing(connection, run.conversation):
        outbox.replace(connection, run.place, key, reply, run.owner, turn)
        return True
    remove_preview(connection, run, turn)
    return False


def remove_preview(connection: Connection, run: StoredRun, turn: int) -> None:
    if outbox.has(connection, key := key_of(run, turn)):
        outbox.edit(connection, run.place, key, Outgoing(text=""), outbox.NOBODY)
