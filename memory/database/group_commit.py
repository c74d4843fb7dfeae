"""Group commit: hands the calls that wait to a connection's thread in groups, so that writes share a commit."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...config.errors import SaysoError
from .backend import Backend, DbFunction, StorageError
from .locks import Locks, overlap

LARGEST_GROUP = 500  # bounds how long the first job of a group waits for its commit
LARGEST_IN_A_POOL = 8  # there each job adds round trips, and locks that others may wait for
RETRY_SECONDS = 1
CLOSED = "The database is closed: the bot has stopped."


class PendingCall(NamedTuple):
    """A database function with its arguments, waiting to be run."""

    job: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    fencing_check: DbFunction[None] | None
    retries_on_outage: bool
    locks: Locks = frozenset()

    def run(self, connection: Connection) -> Any:
        if self.fencing_check:
            self.fencing_check(connection)
        return self.job(connection, *self.args, **self.kwargs)


_Queued = tuple[PendingCall, asyncio.Future[Any]]


class GroupCommitter:
    """Queues the calls for a pool of connections, and runs them on those connections' threads in groups.

    Calls whose locks overlap run in the order in which they came. `run` returns a result or an exception for each call,
    and `then` is called after each group. Cancelling a caller never interrupts a statement.
    """

    def __init__(
        self,
        backends: Sequence[Backend],
        run: Callable[[Backend, list[PendingCall]], list[Any]],
        log_outage: Callable[[StorageError], None],
        then: Callable[[Backend], None] = lambda _: None,
    ) -> None:
        self._backends = backends
        self._run = run
        self._log_outage = log_outage
        self._after_group = then
        self._waiting: deque[_Queued] = deque()
        self._loop = asyncio.get_running_loop()
        self._tasks: dict[Backend, asyncio.Task[None]] = {}
        self._locked: dict[Backend, Locks] = {}

    def submit(self, call: PendingCall) -> asyncio.Future[Any]:
        """Queue a call, and return the future of its result."""
        future = self._loop.create_future()
        self._add(call, future)
        return future

    def _add(self, call: PendingCall, future: asyncio.Future[Any]) -> None:
        if self._backends[0].is_closing:
            return _refuse(future, SaysoError(CLOSED))
        self._waiting.append((call, future))
        self._start_idle_connection()

    def _start_idle_connection(self) -> None:
        for backend in self._backends:
            if backend not in self._tasks:
                self._tasks[backend] = self._loop.create_task(self._drain(backend))
                return

    async def finish(self) -> None:
        """Refuse new calls, and wait for those that are queued."""
        for backend in self._backends:
            backend.is_closing = True
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def _drain(self, backend: Backend) -> None:
        try:
            while group := self._next_group(backend):
                if self._waiting:
                    self._start_idle_connection()
                results = await backend.on_thread(self._run, backend, [call for call, _ in group])
                self._after_group(backend)
                for (call, future), result in zip(group, results, strict=True):
                    if isinstance(result, Exception):
                        self._fail(call, future, backend.storage_error(result) or result)
                    elif not future.cancelled():
                        future.set_result(result)
        finally:
            del self._tasks[backend]

    def _next_group(self, backend: Backend) -> list[_Queued]:
        """Take the next waiting calls, without those that must wait for the locks of another connection's."""
        if len(self._backends) == 1:
            return [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
        busy = frozenset[str]().union(*(names for other, names in self._locked.items() if other is not backend))
        group: list[_Queued] = []
        passed_over: list[_Queued] = []
        while self._waiting and len(group) < LARGEST_IN_A_POOL:
            queued = self._waiting.popleft()
            if overlap(queued[0].locks, busy):
                busy |= queued[0].locks
                passed_over.append(queued)
            else:
                group.append(queued)
        self._waiting.extendleft(reversed(passed_over))
        self._locked[backend] = locks_of(call for call, _ in group)
        return group

    def _fail(self, call: PendingCall, future: asyncio.Future[Any], error: Exception) -> None:
        if call.retries_on_outage and isinstance(error, StorageError):
            self._log_outage(error)
            self._loop.call_later(RETRY_SECONDS, self._add, call, future)
        else:
            _refuse(future, error)


def locks_of(calls: Iterable[PendingCall]) -> Locks:
    return frozenset[str]().union(*(call.locks for call in calls))


def _refuse(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.cancelled():
        future.set_exception(error)
