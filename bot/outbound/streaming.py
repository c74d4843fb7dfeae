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
    """The outbox key of a turn's preview. It is the same after a crash, so that the message is found again."""
    return f"{run.id[:8]}{turn:08x}"


class Pace:
    """Spaces the edits of all of a platform's previews, since its limit is for the whole workspace."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._queue = asyncio.Lock()
        self._last = 0.0

    async def wait(self) -> None:
        """Wait until the next edit is allowed."""
        async with self._queue:
            await asyncio.sleep(self._last + self._seconds - time.monotonic())
            self._last = time.monotonic()


class Preview:
    """The message that shows a turn's answer while it is being written."""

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
        """Show the text so far, as soon as the pace allows. If agents answer side by side, only the first is shown."""
        self._author = self._author or author
        if author == self._author and text:
            self._text = text
            if self._task is None or self._task.done():
                self._task = asyncio.create_task(self._show_latest())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _show_latest(self) -> None:
        """Update the message until it shows the latest text."""
        while self._shown != self._text:
            await self._pace.wait()
            text = self._text
            without_links = LINK.sub(lambda link: link[1] or "…", text)
            first = split(self._adapter, Outgoing(text=without_links + " …"))[0]
            with suppress(StorageError):
                await self._database.locking(self._run.conversation).write(self._store, first)
            self._shown = text

    def _store(self, connection: Connection, part: Outgoing) -> None:
        """Queue the preview's first post, or else an edit. An edit is skipped while the place has unsent entries."""
        place = self._run.place
        owner = self._run.owner
        if not runs.exists(connection, self._run.id):  # its asker has been forgotten
            return
        if handovers.silencing(connection, self._run.conversation):
            return
        if not outbox.has(connection, self._key):
            outbox.post(connection, place, part, owner, None, self._key)
        elif not lanes.oldest_pending(connection, queue_name(place, "letters"), place):
            outbox.edit(connection, place, self._key, part, owner)


def finish(connection: Connection, run: StoredRun, turn: int, reply: Outgoing | None) -> bool:
    """Rewrite the turn's preview into its reply, or remove it. Returns True if that has queued the reply."""
    key = key_of(run, turn)
    if not outbox.has(connection, key):
        return False
    if reply and not LINK.search(reply.text) and not handovers.silencing(connection, run.conversation):
        outbox.replace(connection, run.place, key, reply, run.owner, turn)
        return True
    remove_preview(connection, run, turn)
    return False


def remove_preview(connection: Connection, run: StoredRun, turn: int) -> None:
    """Queue the removal of the turn's preview, if it has one."""
    key = key_of(run, turn)
    if outbox.has(connection, key):
        outbox.edit(connection, run.place, key, Outgoing(text=""), outbox.NOBODY)
