"""Takes all the jobs that wait for a connection to its thread at once. So writes share a commit."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...config.errors import SaysoError
from .backend import Job, Link, StorageError

LARGEST_GROUP = 500  # bounds how long the first job of a group waits for its commit
PATIENT_RETRY_SECONDS = 1
CLOSED = "The database is closed: the bot has stopped."


class Call(NamedTuple):
    job: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    guard: Job[None] | None
    is_patient: bool

    def run(self, connection: Connection) -> Any:
        if self.guard:
            self.guard(connection)
        return self.job(connection, *self.args, **self.kwargs)


class Groups:
    """`run` gives a result or an exception for each call. A cancelled caller never leaves it in mid-statement."""

    def __init__(
        self,
        link: Link,
        run: Callable[[list[Call]], list[Any]],
        complain: Callable[[StorageError], None],
        then: Callable[[], None] = lambda: None,
    ) -> None:
        self._link, self._run, self._complain, self._then = link, run, complain, then
        self._waiting: deque[tuple[Call, asyncio.Future[Any]]] = deque()
        self._loop = asyncio.get_running_loop()
        self._task: asyncio.Task[None] | None = None

    def submit(self, call: Call) -> asyncio.Future[Any]:
        self._add(call, future := self._loop.create_future())
        return future

    def _add(self, call: Call, future: asyncio.Future[Any]) -> None:
        if self._link.is_closing:
            return _refuse(future, SaysoError(CLOSED))
        self._waiting.append((call, future))
        if self._task is None:
            self._task = self._loop.create_task(self._drain())

    async def finish(self) -> None:
        self._link.is_closing = True
        if self._task:
            await self._task

    async def _drain(self) -> None:
        try:
            while self._waiting:
                group = [self._waiting.popleft() for _ in range(min(len(self._waiting), LARGEST_GROUP))]
                results = await self._link.on_thread(self._run, [call for call, _ in group])
                self._then()
                for (call, future), result in zip(group, results, strict=True):
                    if isinstance(result, Exception):
                        self._fail(call, future, self._link.storage_error(result) or result)
                    elif not future.cancelled():
                        future.set_result(result)
        finally:
            self._task = None

    def _fail(self, call: Call, future: asyncio.Future[Any], error: Exception) -> None:
        if call.is_patient and isinstance(error, StorageError):
            self._complain(error)
            self._loop.call_later(PATIENT_RETRY_SECONDS, self._add, call, future)
        else:
            _refuse(future, error)


def _refuse(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.cancelled():
        future.set_exception(error)
