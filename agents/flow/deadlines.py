"""Timeouts for the work that a run has in progress. Cancelling the run makes them all expire at once."""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any, Self, cast

from ...config.errors import SaysoError
from .errors import Cancelled


class TimedOut(SaysoError):
    """Work took longer than its deadline allowed."""


class Deadline:
    """A timeout for a `with` block, like `asyncio.timeout`, whose error names the setting.

    It raises TimedOut when it expires, or Cancelled if the run was cancelled.
    """

    def __init__(self, owner: "Deadlines", seconds: float | None, what: str, is_default: bool) -> None:
        self._owner = owner
        self._seconds = seconds
        self._what = what
        self._is_default = is_default
        self._task = cast(asyncio.Task[Any], asyncio.current_task())
        self._timer: asyncio.TimerHandle | None = None
        self._suspensions = 0
        self.has_passed = False

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stop()
        if not self.has_passed or self._task.uncancel() or kind is not asyncio.CancelledError:
            return
        if self._owner.is_cancelled:
            raise Cancelled from None
        setting = " (limits.node_seconds)" if self._is_default else ""
        raise TimedOut(f"{self._what} took longer than its timeout of {self._seconds:g} s{setting}.") from None

    @contextmanager
    def suspended(self) -> Generator[None]:
        """Stop the timer inside the block. The deadline starts afresh after it."""
        self._suspensions += 1
        self._stop()
        try:
            yield
        finally:
            self._suspensions -= 1
            if not (self._suspensions or self._owner.is_cancelled):
                self._start()

    def expire(self) -> None:
        """Mark the deadline as passed, and cancel the task that is under it."""
        if not self.has_passed:
            self.has_passed = True
            self._task.cancel()

    def _start(self) -> None:
        if self._owner.is_cancelled:
            raise Cancelled
        self._owner.running.add(self)
        if self._seconds is not None:
            self._timer = self._task.get_loop().call_later(self._seconds, self.expire)

    def _stop(self) -> None:
        self._owner.running.discard(self)
        if self._timer:
            self._timer.cancel()


class Deadlines:
    """The active deadlines of one run."""

    def __init__(self) -> None:
        self.running: set[Deadline] = set()
        self.is_cancelled = False

    def after(self, seconds: float | None, what: str = "it", is_default: bool = False) -> Deadline:
        """Return a deadline for a `with` block. With no `seconds`, it expires only if the run is cancelled.

        `what` names the work in the error. `is_default` says that the time comes from `limits.node_seconds`.
        """
        return Deadline(self, seconds, what, is_default)

    def cancel(self) -> None:
        """Cancel the run: each active deadline expires, and entering a new one raises Cancelled."""
        self.is_cancelled = True
        for deadline in self.running:
            deadline.expire()
