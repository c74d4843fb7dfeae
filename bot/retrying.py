"""Retries a call to a chat platform until it works, with exponential back-off."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from ..adapters.adapter import TryLater

T = TypeVar("T")


async def until_it_works(
    work: Callable[[], Awaitable[T]],
    on_failure: Callable[[Exception], None],
    gives_up_on: type[Exception],
    first_wait: float,
    longest_wait: float,
) -> T:
    """Return what `work` returns. Each error but `gives_up_on` is passed to `on_failure`, and `work` is called again.

    A rate limit is not a failure. It is waited out for as long as the platform asks.
    """
    try:
        return await work()  # nearly every call works at once, and setting tenacity up would slow each turn by 5%
    except gives_up_on:
        raise
    except Exception as error:
        first_error = [error]  # `attempt` raises it again, so that tenacity counts it as the first attempt

    async def attempt() -> T:
        if first_error:
            raise first_error.pop()
        return await work()

    back_off = wait_exponential(multiplier=first_wait, max=longest_wait)

    def wait(state: RetryCallState) -> float:
        error = _error_of(state)
        return error.seconds if isinstance(error, TryLater) else back_off(state)

    def report(state: RetryCallState) -> None:
        error = _error_of(state)
        if isinstance(error, Exception) and not isinstance(error, TryLater):
            on_failure(error)

    is_worth_retrying = retry_if_exception(
        lambda error: isinstance(error, Exception) and not isinstance(error, gives_up_on)
    )
    return await AsyncRetrying(retry=is_worth_retrying, wait=wait, before_sleep=report)(attempt)


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
