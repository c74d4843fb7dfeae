"""Parses documents in a child process, under a budget of processor time and memory.

A thread would not do: it cannot be stopped, and a regular expression in one holds up the event loop.
"""

import asyncio
import gc
import math
import os
import pickle
import resource
import signal
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from ....config.errors import SaysoError, describe
from ....config.textfiles import MEGABYTE, OverBudget, UnreadableFile

T = TypeVar("T")

COLLECT_AFTER = 100_000  # new objects. At the default, the collector's share of the time grows with the document.

_LENGTH = struct.Struct("!Q")
_OUT_OF_MEMORY = 3  # the child's exit status


class ParserProcess:
    """Runs parsers in a child process. Call `aclose` at the end.

    The process is started on first use, and again after a document has used up the budget.
    """

    def __init__(self, seconds_per_megabyte: float, memory_bytes: int) -> None:
        self._seconds_per_megabyte = seconds_per_megabyte
        self._memory_bytes = memory_bytes
        self._process: asyncio.subprocess.Process | None = None
        self._one_at_a_time = asyncio.Lock()

    async def run(self, size: int, function: Callable[..., T], *arguments: Any) -> T:
        """Call a module-level function in the child, with the time budget for `size` bytes of input.

        Raises UnreadableFile if the function fails.
        """
        async with self._one_at_a_time:
            return await self._call(
                self._seconds_per_megabyte * max(1, math.ceil(size / MEGABYTE)), function, arguments
            )

    async def _call(self, seconds: float, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        process = self._process = self._process or await self._start()
        assert process.stdin and process.stdout
        request = pickle.dumps((seconds, function, arguments))
        try:
            process.stdin.write(_LENGTH.pack(len(request)) + request)
            await process.stdin.drain()
            (length,) = _LENGTH.unpack(await process.stdout.readexactly(_LENGTH.size))
            result = pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            self._process = None
            raise self._why_it_ended(await process.wait(), seconds) from None
        if isinstance(result, UnreadableFile):
            raise result
        return result

    async def aclose(self) -> None:
        process = self._process
        self._process = None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _start(self) -> asyncio.subprocess.Process:
        # -P keeps the bot's folder off the import path, where a user's file could shadow a library.
        command = [sys.executable, "-P", "-m", __name__, str(self._memory_bytes)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
        )

    def _why_it_ended(self, status: int, seconds: float) -> SaysoError:
        if status == -signal.SIGPROF:
            return OverBudget(f"takes over {seconds:g} s to read. Simplify it, or raise limits.document_seconds.")
        if status in (_OUT_OF_MEMORY, -signal.SIGSEGV, -signal.SIGABRT):  # C code crashes when memory is refused
            return OverBudget(
                f"needs over {self._memory_bytes // MEGABYTE:,} MB of memory to read. "
                "Simplify it, or raise limits.document_memory_bytes."
            )
        return SaysoError(f"The process that reads documents ended with status {status}. What was indexed is kept.")


def _serve(memory_bytes: int, requests: IO[bytes], results: IO[bytes]) -> None:
    """Answer the parent's requests until it closes the pipe. This is the child's main loop."""
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    gc.set_threshold(COLLECT_AFTER)
    while header := requests.read(_LENGTH.size):
        seconds, function, arguments = pickle.loads(requests.read(_LENGTH.unpack(header)[0]))
        signal.setitimer(signal.ITIMER_PROF, seconds)  # it ends the process, even inside C code or with no parent
        result = pickle.dumps(_result_of(function, arguments))
        signal.setitimer(signal.ITIMER_PROF, 0)
        results.write(_LENGTH.pack(len(result)) + result)
        results.flush()


def _result_of(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except UnreadableFile as error:
        return error
    except MemoryError:
        raise
    except RecursionError:
        return UnreadableFile("is nested too deeply. Simplify it.")
    except Exception as error:
        return UnreadableFile(f"cannot be read ({describe(error)[:100]}). Save it again.")


if __name__ == "__main__":
    results, sys.stdout = sys.stdout.buffer, sys.stderr  # a library's print must not land among the results
    try:
        _serve(int(sys.argv[1]), sys.stdin.buffer, results)
    except (MemoryError, BrokenPipeError):
        os._exit(_OUT_OF_MEMORY)
