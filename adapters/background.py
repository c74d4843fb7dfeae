"""Runs background tasks, which nobody awaits."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from ..config.errors import describe

log = logging.getLogger(__name__)


class Background:
    """A set of background tasks. It logs their errors, and cancels them all on `stop`."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any], quietly: bool = False) -> asyncio.Task[Any]:
        """Start a task. With `quietly` its failure is logged only for debugging, as suits a typing indicator."""

        def finished(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                return
            error = task.exception()
            if error:
                level = logging.DEBUG if quietly else logging.ERROR
                log.log(level, "%s: %s", work.__qualname__, describe(error))

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    async def stop(self) -> None:
        """Cancel all tasks, repeatedly if need be, and wait until they have ended."""
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.1)
