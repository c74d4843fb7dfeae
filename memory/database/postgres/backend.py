"""One connection to PostgreSQL. A transaction begins by taking its locks, which `../locks.py` explains."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.errors import DeadlockDetected, InsufficientPrivilege, ReadOnlySqlTransaction
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from ....config.errors import ConfigError
from ...messages import new_id
from .. import migrations
from ..backend import Backend, DbFunction, StorageError, T
from ..locks import EVERYTHING, HELD, WIDE, Locks, number_of
from ..prepared import AT_COMMIT
from ..signals import is_for_workers, signals
from . import jobs, transfer
from .connection import NO_IDLE_TIMEOUT, connect, require_own_sessions, storage_error
from .listener import CHANNEL

WRITE_LOCK = 0x5A15_0001  # every write shares it, and a wide one holds it alone
SHARED_ROWS_LOCK = 0x5A15_0003
RECONNECT_SECONDS = 0.2

# A receipt whose number has been passed breaks the column's NOT NULL, and so cannot commit.
_RECEIPT = (
    "INSERT INTO receipts VALUES (%s, %s) ON CONFLICT (writer) DO UPDATE "
    "SET number = CASE WHEN receipts.number < excluded.number THEN excluded.number END"
)
_SETTLE_RECEIPT = (
    "INSERT INTO receipts VALUES (%(writer)s, %(lost)s + 1) ON CONFLICT (writer) DO UPDATE "
    "SET number = CASE WHEN receipts.number = %(lost)s THEN receipts.number ELSE excluded.number END RETURNING number"
)


class PostgresBackend(Backend):
    """The Backend for PostgreSQL. It reconnects by itself."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._name = new_id()
        self._commits = 0
        self._signalled: set[str] = set()

    async def open(self, stack: AsyncExitStack) -> None:
        self._thread = stack.enter_context(ThreadPoolExecutor(1, "sayso-postgres"))
        try:
            await self.on_thread(self._connect)
        except (psycopg.Error, DBAPIError) as error:
            raise storage_error(getattr(error, "orig", error)) from None
        stack.push_async_callback(self.on_thread, self._close)
        encoding = self._driver.info.parameter_status("server_encoding")
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise ConfigError(f"the database is in {encoding}, which cannot hold all text. Create one in UTF8.")

    async def check_route(self) -> None:
        """Raise if the server is reached through a pooler that sayso cannot work with."""
        try:
            await asyncio.to_thread(require_own_sessions, self._url)
        except psycopg.Error as error:
            raise storage_error(error) from None

    def _connect(self) -> None:
        driver = self._driver = connect(self._url)
        engine_options = {"poolclass": StaticPool, "isolation_level": "AUTOCOMMIT", "hide_parameters": True}
        engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: driver,
            paramstyle="format",
            use_native_hstore=False,
            **engine_options,
        )
        self.connection = engine.connect()

    def _close(self) -> None:
        with suppress(psycopg.Error):
            if self._commits:
                self._driver.execute("DELETE FROM receipts WHERE writer = %s", [self._name])
        self._disconnect()

    def _disconnect(self) -> None:
        self.connection.invalidate()
        self._driver.close()

    def on_thread(self, work: Callable[..., T], *args: Any) -> Awaitable[T]:
        return asyncio.wrap_future(self._thread.submit(work, *args))

    def read(self, job: DbFunction[T]) -> T:
        """Run the job, and run it again on a new connection if this one is lost.

        The job may itself have replaced the connection meanwhile.
        """
        driver = self._driver
        if not (driver.closed or driver.has_hung_up):
            try:
                return self._run(job)
            except Exception as error:
                if not driver.closed or isinstance(error, StorageError):
                    raise
        self._disconnect()
        self._connect()
        return self._run(job)

    def _run(self, job: DbFunction[T]) -> T:
        try:
            return job(self.connection)
        finally:
            self._driver.batch.discard()

    def write(self, job: DbFunction[T], names: Locks = WIDE) -> T:
        while True:
            try:
                return self.read(lambda _: self._in_transaction(job, names))
            except (psycopg.Error, DBAPIError) as error:
                # Two writes can still meet on rows that no named lock guards. The server then ends one of them.
                if not isinstance(getattr(error, "orig", error), DeadlockDetected):
                    raise

    def _in_transaction(self, job: DbFunction[T], names: Locks) -> T:
        batch = self._driver.batch
        signals(self.connection).clear()
        self.connection.info.update({HELD: names, AT_COMMIT: []})
        try:
            self._begin(names)
            result = job(self.connection)
            self._pass_signals_on(self.connection)
            if batch.awaits_rows:  # such as the fencing check, which must be seen before the commit is sent
                batch.send()
        except Exception:
            self._roll_back()
            raise
        queues = {queue for queue, _ in signals(self.connection)}
        self._commit()
        self._signalled |= queues
        return result

    def _begin(self, names: Locks) -> None:
        """Begin, and take the locks. All writes take theirs in the same order, so that none deadlocks."""
        batch = self._driver.batch
        batch.add("BEGIN")
        if EVERYTHING in names:
            batch.add(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
            batch.send()
            return
        batch.add(f"SELECT pg_advisory_xact_lock_shared({WRITE_LOCK})")
        for number in sorted(map(number_of, names)):
            batch.add("SELECT pg_advisory_xact_lock(%s::bigint)", [number])

    def _roll_back(self) -> None:
        self._driver.batch.discard()
        with suppress(psycopg.Error):
            self._driver.rollback()

    def take_signalled(self) -> set[str]:
        queues = self._signalled
        self._signalled = set()
        return queues

    def _pass_signals_on(self, connection: Connection) -> None:
        """Tell other processes of the transaction's signals: by a job for the workers, or else by NOTIFY."""
        worker_lanes = [(queue, lane) for queue, lane in signals(connection) if is_for_workers(queue)]
        with self._driver.batch.held_back():
            jobs.defer(connection, worker_lanes)
        other_queues = {queue for queue, _ in signals(connection) if not is_for_workers(queue)}
        for queue in other_queues:
            self._driver.batch.add("SELECT pg_notify(%s, %s)", [CHANNEL, queue])

    def _commit(self) -> None:
        """Commit, with a numbered receipt.

        If the server's answer is lost, the receipt tells whether the commit happened, so that no write is made twice.
        """
        batch = self._driver.batch
        self._commits += 1
        batch.add(_RECEIPT, [self._name, self._commits])
        on_shared_rows = self.connection.info[AT_COMMIT]
        if on_shared_rows:  # one write at a time, since they take those rows in any order
            batch.add(f"SELECT pg_advisory_xact_lock({SHARED_ROWS_LOCK})")
        for sql, parameters in on_shared_rows:
            batch.add(sql, parameters)
        batch.add("COMMIT")
        try:
            batch.send()
        except Exception:
            self._roll_back()
            if not self._driver.closed or not self._has_committed():
                raise

    def _has_committed(self) -> bool:
        """Find out whether the commit whose answer was lost has happened. If it has not, it no longer can.

        It keeps trying until the server answers or the bot stops.
        """
        lost = self._commits
        self._commits += 1

        def settle(_: Connection) -> bool:
            return self._driver.execute(_SETTLE_RECEIPT, {"writer": self._name, "lost": lost}).fetchone() == (lost,)

        while not self.is_closing:
            with suppress(psycopg.Error, DBAPIError):
                return self.read(settle)
            time.sleep(RECONNECT_SECONDS)
        raise StorageError("PostgreSQL was out of reach when the bot stopped.")

    def migrate(self) -> None:
        def without_idle_timeout(connection: Connection) -> None:
            connection.exec_driver_sql(NO_IDLE_TIMEOUT)
            migrations.migrate(connection)

        self.write(without_idle_timeout)

    def storage_error(self, error: Exception) -> StorageError | None:
        cause = getattr(error, "orig", error)
        faults = psycopg.OperationalError | psycopg.InterfaceError | InsufficientPrivilege | ReadOnlySqlTransaction
        is_fault = isinstance(cause, faults | psycopg.errors.IdleInTransactionSessionTimeout)
        return storage_error(cause) if is_fault else None

    def is_down(self, error: Exception) -> bool:
        return self._driver.closed or isinstance(getattr(error, "orig", error), psycopg.errors.LockNotAvailable)

    def is_used_by_older_version(self) -> bool:
        older = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sayso %' "
            "AND application_name < current_setting('application_name')"
        )
        return self._driver.execute(older).fetchone() is not None

    def scrub(self, rewrites: bool) -> None:
        if rewrites:
            self._driver.execute("VACUUM (ANALYZE, SKIP_LOCKED)")

    def copy_to(self, file: Path) -> None:
        transfer.to_sqlite(self.connection, file)
