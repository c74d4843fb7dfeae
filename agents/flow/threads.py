"""Runs users' functions, whether `async def` or plain."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

T = TypeVar("T")

_loop: contextvars.ContextVar[asyncio.AbstractEventLoop] = contextvars.ContextVar("loop")
thread_name: contextvars.ContextVar[str] = contextvars.ContextVar("thread_name", default="sayso")


async def call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        return await function(*args, **kwargs)
    result = await _in_thread(lambda: function(*args, **kwargs))
    return await result if inspect.isawaitable(result) else result


def _in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Not a pool: a hook's thread waits for its node's thread, and a hung one must not block the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except (StopIteration, SystemExit) as error:  # a future cannot carry one; the other would end the bot
            future.set_exception(RuntimeError(f"the function raised {type(error).__name__}"))
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()
    context.run(_loop.set, asyncio.get_running_loop())
    threading.Thread(target=context.run, args=[run], name=thread_name.get(), daemon=True).start()
    return asyncio.wrap_future(future)


def is_alive(name: str) -> bool:
    """Whether a plain function that was started under this name is still running, as one that timed out may be."""
    return any(thread.name == name for thread in threading.enumerate())


def awaited_or_blocking(work: Coroutine[Any, Any, T]) -> Coroutine[Any, Any, T]:
    """In async code, the coroutine itself. In a plain function's thread, its result."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        if (loop := _loop.get(None)) is not None:
            return cast(Any, asyncio.run_coroutine_threadsafe(work, loop).result())
    return work
