"""Group commit: sends all the calls that wait for a connection to its thread at once, so writes share a commit."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...config.errors import SaysoError
from .backend import Backend, DbFunction, StorageError

LARGEST_GROUP = 500  # bounds how long the first job of a group waits for its commit
RETRY_SECONDS = 1
CLOSED = "The database is closed: the bot has stopped."


class PendingCall(NamedTuple):
    """A database function with its arguments, waiting to be run."""

    job: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    fencing_check: DbFunction[None] | None
    retries_on_outage: bool

    def run(self, connection: Connection) -> Any:
        if self.fencing_check:
            self.fencing_check(connection)
        return self.job(connection, *self.args, **self.kwargs)


class GroupCommitter:
    """Queues the calls for one connection, and runs them on its thread in groups.

    `run` returns a result or an exception for each call, and `then` is called after each group. Cancelling a caller
    never interrupts a statement.
    """

    def __init__(
        self,
        backend: Backend,
        run: Callable[[list[PendingCall]], list[Any]],
        log_outage: Callable[[StorageError], None],
        then: Callable[[], None] = lambda: None,
    ) -> None:
        self._backend = backend
        self._run = run
        self._log_outage = log_outage
        self._after_group = then
        self._waiting: deque[tuple[PendingCall, asyncio.Future[Any]]] = deque()
        self._loop = asyncio.get_running_loop()
        self._task: asyncio.Task[None] | None = None

    def submit(self, call: PendingCall) -> asyncio.Future[Any]:
        """Queue a call, and return the future of its result."""
        future = self._loop.create_future()
        self._add(call, future)
        return future

    def _add(self, call: PendingCall, future: asyncio.Future[Any]) -> None:
        if self._backend.is_closing:
            return _refuse(future, SaysoError(CLOSED))
        self._waiting.append((call, future))
        if self._task is None:
            self._task = self._loop.create_task(self._drain())

    async def finish(self) -> None:
        """Refuse new calls, and wait for those that are queued."""
        self._backend.is_closing = True
        if self._task:
            await self._task

    async def _drain(self) -> None:
        try:
            while self._waiting:
                size = min(len(self._waiting), LARGEST_GROUP)
                group = [self._waiting.popleft() for _ in range(size)]
                results = await self._backend.on_thread(self._run, [call for call, _ in group])
                self._after_group()
                for (call, future), result in zip(group, results, strict=True):
                    if isinstance(result, Exception):
                        self._fail(call, future, self._backend.storage_error(result) or result)
                    elif not future.cancelled():
                        future.set_result(result)
        finally:
            self._task = None

    def _fail(self, call: PendingCall, future: asyncio.Future[Any], error: Exception) -> None:
        if call.retries_on_outage and isinstance(error, StorageError):
            self._log_outage(error)
            self._loop.call_later(RETRY_SECONDS, self._add, call, future)
        else:
            _refuse(future, error)


def _refuse(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.cancelled():
        future.set_exception(error)
