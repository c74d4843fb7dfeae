"""The connection that holds the bot's lock on the database, and is notified of what other processes have queued."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import psycopg
from sqlalchemy import Connection, text

from ..lock import LockTaken
from .connection import SESSION, options, storage_error
from .lease import LEASE_SECONDS, Lease

CHANNEL = "sayso"
BOT_LOCK = 0x5A15_0002
RECONNECT_SECONDS = 0.5
RENEW_SECONDS = 1
SILENT_SECONDS = LEASE_SECONDS + 2  # after which the server ends the session of a bot that froze or vanished
LANDING_SECONDS = 1  # for a post that the last bot had on its way

# A number that each bot stores when it starts, and removes when it stops. So it shows whether another has run since.
_TERM = "bot_term"
_SWAP_TERM = (
    "WITH before AS (SELECT FROM marks WHERE name = %(name)s) "
    "INSERT INTO marks VALUES (%(name)s, %(term)s) ON CONFLICT (name) DO UPDATE SET value = excluded.value "
    "RETURNING EXISTS (SELECT FROM before)"
)
_END_WHEN_SILENT = (  # PostgreSQL has this setting from version 14
    f"SELECT set_config(name, '{SILENT_SECONDS}s', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)
_TAKEN = "Another sayso is running on this database. Stop it, or for more turns add `sayso worker`."
_TAKEN_OVER = "Another sayso has taken this database over, so this one stops."


def is_held(connection: Connection) -> bool:
    """Whether a bot holds the lock on this database."""
    held = (
        "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE locktype = 'advisory' AND classid = 0 AND objid = :lock AND datname = current_database()"
    )
    return bool(connection.scalar(text(held), {"lock": BOT_LOCK}))


class Listener:
    """Holds the bot's lock while it is open, and calls `on_signal` with the name of each queue that is signalled."""

    def __init__(self, url: str, on_signal: Callable[[str], None]) -> None:
        self.lease = Lease()
        self._url = url
        self._on_signal = on_signal
        self._term: float | None = None
        self._time = asyncio.get_running_loop().time

    async def __aenter__(self) -> Self:
        try:
            await self._connect_and_lock(1, _TAKEN)  # a process that was just killed may not have been noticed yet
        except psycopg.Error as error:
            raise storage_error(error) from None
        self._task = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop_listening()
        if self._term and self._time() >= self.lease.starts:
            with suppress(psycopg.Error, TimeoutError):
                async with asyncio.timeout(RENEW_SECONDS):
                    await self._connection.execute("DELETE FROM marks WHERE name = %s", [_TERM])
        await self._connection.close()

    async def _stop_listening(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def begin_term(self) -> None:
        """Store this bot's term, once the tables exist. After a bot that did not stop in order, sends wait a lease."""
        await self._stop_listening()
        term = float(secrets.randbits(48) + 1)
        try:
            await self._renew()
            swapped = await self._connection.execute(_SWAP_TERM, {"name": _TERM, "term": term})
            (had_another,) = await swapped.fetchone()
        except psycopg.Error as error:
            raise storage_error(error) from None
        self._term = term
        if had_another:
            self.lease.starts = self._time() + LEASE_SECONDS + LANDING_SECONDS
        self._task = asyncio.create_task(self._listen())

    async def until_lock_is_lost(self) -> None:
        """Wait until another bot has taken the lock, and then raise."""
        raise await asyncio.shield(self._task)

    async def _connect_and_lock(self, wait_seconds: int, if_taken: str) -> None:
        self._connection: Any = await psycopg.AsyncConnection.connect(autocommit=True, **options(self._url))
        try:
            await self._connection.execute(f"{SESSION}; SET lock_timeout = '{wait_seconds}s'; {_END_WHEN_SILENT}")
            await self._connection.execute(f"SELECT pg_advisory_lock({BOT_LOCK}); LISTEN {CHANNEL}")
            if self._term:
                stored = await self._connection.execute("SELECT value FROM marks WHERE name = %s", [_TERM])
                if await stored.fetchone() != (self._term,):
                    raise LockTaken(if_taken)
        except BaseException as error:
            await self._connection.close()
            if isinstance(error, psycopg.errors.LockNotAvailable):
                raise LockTaken(if_taken) from None
            raise

    async def _renew(self) -> None:
        """Make sure that the lock is held, and renew the lease."""
        if self._connection.closed:  # the server may still count our old connection
            await self._connect_and_lock(SILENT_SECONDS + 1, _TAKEN_OVER)
        asked = self._time()
        await self._connection.execute("SELECT")
        self.lease.renew(asked)

    async def _listen(self) -> LockTaken:
        """Pass signals on until the lock is lost. The bot's polling finds what was signalled during an outage."""
        while True:
            try:
                await self._renew()
                async for notice in self._connection.notifies(timeout=RENEW_SECONDS):
                    self._on_signal(notice.payload)
            except LockTaken as error:
                return error
            except psycopg.Error:
                await self._connection.close()
                await asyncio.sleep(RECONNECT_SECONDS)
