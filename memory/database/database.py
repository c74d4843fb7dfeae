"""A bot's database: connections that read, and connections that write and commit in groups."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, Self

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from . import location_check
from .backend import Backend, DbFunction, StorageError, T
from .group_commit import GroupCommitter, PendingCall, locks_of
from .lock import is_in_use, locked
from .locks import EVERYTHING, LockNeeded, Locks
from .signals import is_for_workers, queue_name
from .sqlite import SqliteBackend
from .upgrade import bring_up_to_date

if TYPE_CHECKING:
    from .postgres.listener import Listener


P = ParamSpec("P")

LOG_OUTAGE_EVERY_SECONDS = 10
WRITERS, READERS = 4, 2  # the connections of a bot or a worker on PostgreSQL. Any other Database has one of each.


class Fence(NamedTuple):
    """What limits a task's writes: `check` raises if it may no longer write, and stays true under the lock `name`."""

    name: str
    check: DbFunction[None]


fence: ContextVar[Fence | None] = ContextVar("fence", default=None)

log = logging.getLogger(__name__)


class Writer:
    """Runs writes under a set of locks. `Database.locking` makes one."""

    def __init__(self, committer: GroupCommitter, names: Locks, waits_out_outages: bool) -> None:
        self._committer = committer
        self._names = names
        self._waits_out_outages = waits_out_outages

    def write(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        """Call `job` in a transaction, and return its result once its changes are on disk.

        Either all of its changes are saved, or none. Cancelling the caller does not stop it.
        """
        return self._submit(job, args, kwargs, self._waits_out_outages)

    def write_with_retry(
        self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Like `write`, but wait out a full disk or an outage. Use it to record what has already happened."""
        return self._submit(job, args, kwargs, True)

    def _submit(self, job: Callable[..., T], args: Any, kwargs: Any, retries: bool) -> Awaitable[T]:
        own = fence.get()
        names = self._names | {own.name} if own else self._names
        return self._committer.submit(PendingCall(job, args, kwargs, own and own.check, retries, names))


class Database:
    """Runs plain functions of a connection. A function may be run twice, so it must only touch the database.

    With a `url` it uses PostgreSQL, and otherwise SQLite. With `is_exclusive`, no other exclusive Database can open the
    same data, on any machine. With `waits_out_outages`, every read and write is retried until it works. That suits a
    worker, since nobody waits for its answer.
    """

    def __init__(
        self, data_dir: Path, url: str | None = None, is_exclusive: bool = False, waits_out_outages: bool = False
    ) -> None:
        self.data_dir = data_dir
        self.url = url
        self._is_exclusive = is_exclusive
        self._waits_out_outages = waits_out_outages
        self._outage_logged = 0.0
        self._subscribers: dict[str, Callable[[], None]] = {}
        self._listener: Listener | None = None

    @classmethod
    def of(cls, settings: Settings, is_exclusive: bool = False, waits_out_outages: bool = False) -> Self:
        """Make the Database that the settings name, after checking that they do not point at a stale copy."""
        location_check.check(settings.data_dir, bool(settings.database), refuses_old_copy=is_exclusive)
        url = settings.database.get_secret_value() if settings.database else None
        return cls(settings.data_dir, url, is_exclusive, waits_out_outages)

    async def __aenter__(self) -> Self:
        try:
            self.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise StorageError(f"Cannot create {self.data_dir} ({error.strerror}). Check data_dir.") from error
        async with AsyncExitStack() as stack:
            if self._is_exclusive:
                stack.enter_context(locked(self.data_dir))
            is_pooled = self.url and (self._is_exclusive or self._waits_out_outages)
            writers = [self._new_backend() for _ in range(WRITERS if is_pooled else 1)]
            readers = [self._new_backend() for _ in range(READERS if is_pooled else 1)]
            self._first_reader = readers[0]
            await self._first_reader.check_route()
            for backend in (*writers, *readers):
                await backend.open(stack)
            self._writer = GroupCommitter(writers, _commit, self.log_outage, self._signal)
            self._reader = GroupCommitter(readers, _read_each, self.log_outage)
            self._session = GroupCommitter(readers[:1], _read_each, self.log_outage)
            if self.url and self._is_exclusive:
                from .postgres.listener import Listener

                self._listener = await stack.enter_async_context(Listener(self.url, self._notify))
            for committer in (self._writer, self._reader, self._session):
                stack.push_async_callback(committer.finish)
            # Never retried, so that a database which is down at the start is reported.
            await self._session.submit(PendingCall(self._upgrade, (), {}, None, False))
            if self._listener:
                await self._listener.begin_term()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _upgrade(self, _: Connection) -> None:
        bring_up_to_date(self._first_reader, self.data_dir)

    def _new_backend(self) -> Backend:
        if self.url is None:
            return SqliteBackend(self.data_dir, self._is_exclusive)
        from .postgres.backend import PostgresBackend

        return PostgresBackend(self.url)

    async def is_held(self) -> bool:
        """Whether a running bot holds the database's lock."""
        if self.url is None:
            return is_in_use(self.data_dir)
        from .postgres.listener import is_held

        return await self.read(is_held)

    async def keep_lock(self) -> None:
        """Watch the lock on PostgreSQL until cancelled. With no such lock, return at once.

        Raises if another bot has taken the database, as can happen after an outage.
        """
        if self._listener:
            await self._listener.until_lock_is_lost()

    def while_lock_is_held(self) -> AbstractAsyncContextManager[None]:
        """Wrap a send. It waits until no other bot can be sending, and is cut off if that is no longer sure."""
        return self._listener.lease.guard() if self._listener else nullcontext()

    def subscribe(self, queue: str, wake: Callable[[], None]) -> None:
        """Call `wake` after each commit that adds to this queue. On PostgreSQL that includes other processes'."""
        self._subscribers[queue] = wake

    def has_workers_for(self, platform: str) -> bool:
        """Whether this platform's turns are run by workers, which is only so on PostgreSQL."""
        return self.url is not None and is_for_workers(queue_name(platform, "turns"))

    async def read(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `job` with a reading connection and these arguments, and return its result."""
        return await self._reader.submit(PendingCall(job, args, kwargs, None, self._waits_out_outages))

    async def in_session(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `read`, but always on the same connection, as a lock that outlasts a transaction needs."""
        return await self._session.submit(PendingCall(job, args, kwargs, None, self._waits_out_outages))

    def locking(self, *names: str) -> Writer:
        """Return a Writer whose writes run beside all those that lock other names. `locks.py` has the rules."""
        return Writer(self._writer, frozenset(names), self._waits_out_outages)

    async def write(self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`Writer.write`, while nothing else writes."""
        return await self.locking(EVERYTHING).write(job, *args, **kwargs)

    def write_with_retry(
        self, job: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """`Writer.write_with_retry`, while nothing else writes."""
        return self.locking(EVERYTHING).write_with_retry(job, *args, **kwargs)

    def log_outage(self, error: StorageError) -> None:
        """Log that the database is down, but only now and then, because an outage fails every call at once."""
        if time.monotonic() - self._outage_logged > LOG_OUTAGE_EVERY_SECONDS:
            self._outage_logged = time.monotonic()
            log.error("%s Trying again.", error)

    async def scrub(self, rewrites: bool) -> None:
        """Clear away what is left of deleted rows.

        With `rewrites`, SQLite keeps no byte of a deleted row afterwards. Writes wait meanwhile.
        """
        await self.in_session(lambda _: self._first_reader.scrub(rewrites))

    async def back_up(self, file: Path) -> None:
        await self.in_session(lambda _: self._first_reader.back_up(file))

    def _signal(self, backend: Backend) -> None:
        for queue in backend.take_signalled():
            self._notify(queue)

    def _notify(self, queue: str) -> None:
        if queue in self._subscribers:
            self._subscribers[queue]()


def _commit(backend: Backend, calls: list[PendingCall]) -> list[Any]:
    """Run the calls in one transaction, and return a result or an exception for each."""

    def run_all(connection: Connection) -> list[Any]:
        return [call.run(connection) for call in calls]

    try:
        return backend.write(run_all, locks_of(calls))
    except Exception as error:
        if len(calls) > 1 and not backend.is_down(error):  # one bad job must not fail the others
            return [_commit(backend, [call])[0] for call in calls]
        if isinstance(error, LockNeeded):
            return _commit(backend, [call._replace(locks=call.locks | error.names) for call in calls])
        return [error] * len(calls)


def _read_each(backend: Backend, calls: list[PendingCall]) -> list[Any]:
    results: list[Any] = []
    for call in calls:
        try:
            results.append(backend.read(call.run))
        except Exception as error:
            if backend.is_down(error):
                return results + [error] * (len(calls) - len(results))
            results.append(error)
    return results
