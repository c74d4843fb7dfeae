"""The connection that holds the bot's lock on the database, and is notified of what other processes have queued."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import psycopg
from sqlalchemy import Connection, text

from ....config.errors import SaysoError
from .connection import SESSION, options, storage_error

CHANNEL = "sayso"
BOT_LOCK = 0x5A15_0002
RECONNECT_SECONDS = 0.5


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
        self._url = url
        self._on_signal = on_signal

    async def __aenter__(self) -> Self:
        try:
            await self._connect_and_lock(wait_seconds=1)  # a process that was just killed may not have been noticed yet
        except psycopg.Error as error:
            raise storage_error(error) from None
        self._task = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await self._connection.close()

    async def until_lock_is_lost(self) -> None:
        """Wait until another bot has taken the lock, and then raise."""
        raise await asyncio.shield(self._task)

    async def _connect_and_lock(self, wait_seconds: int) -> None:
        self._connection: Any = await psycopg.AsyncConnection.connect(autocommit=True, **options(self._url))
        try:
            await self._connection.execute(f"{SESSION}; SET lock_timeout = '{wait_seconds}s'")
            await self._connection.execute(f"SELECT pg_advisory_lock({BOT_LOCK}); LISTEN {CHANNEL}")
        except BaseException as error:
            await self._connection.close()
            if isinstance(error, psycopg.errors.LockNotAvailable):
                raise SaysoError(
                    "Another sayso is running on this database. Stop it, or for more turns add `sayso worker`."
                ) from None
            raise

    async def _listen(self) -> SaysoError:
        """Pass signals on until the lock is lost. The bot's polling finds what was signalled during an outage."""
        while True:
            try:
                with suppress(psycopg.Error):
                    if self._connection.closed:
                        await self._connect_and_lock(wait_seconds=20)  # the server may still count our old connection
                    async for notice in self._connection.notifies():
                        self._on_signal(notice.payload)
            except SaysoError as error:
                return error
            await self._connection.close()
            await asyncio.sleep(RECONNECT_SECONDS)
