"""A wall clock that a test can put forward."""

import time


class Clock:
    """It keeps running. The monotonic clock is left alone, so no timeout or heartbeat fires because of a jump."""

    def __init__(self):
        self._real, self._ahead = time.time, 0

    def time(self):
        return self._real() + self._ahead

    def advance(self, seconds):
        self._ahead += seconds
