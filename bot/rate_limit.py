"""Limits how many turns of one person call a model in a minute."""

from collections.abc import Callable
from functools import cache

from ..config.errors import LimitExceeded
from ..memory.messages import User
from . import wording


class TooFast(LimitExceeded):
    pass


def per_minute(limit: int) -> Callable[[User], None]:
    """A function that counts one use by a person, and raises TooFast past the limit."""

    @cache
    def counter() -> Callable[[str], bool]:
        from limits import RateLimitItemPerMinute, storage, strategies  # slow to import

        limiter = strategies.MovingWindowRateLimiter(storage.MemoryStorage())
        return lambda person: limiter.hit(RateLimitItemPerMinute(limit), person)

    def admit(user: User) -> None:
        if not counter()(user.id):
            raise TooFast(wording.TOO_FAST.format(limit=limit))

    return admit
