"""Keeps a second bot off a data folder. The system frees the lock however the process ends."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...config.errors import SaysoError


class LockTaken(SaysoError):
    """Another bot is running on the same data."""


@contextmanager
def locked(data_dir: Path) -> Generator[None]:
    """Hold the data folder's lock. Raises if another bot has it, or if the folder cannot be written."""
    lock = FileLock(data_dir / "sayso.lock", blocking=False, thread_local=False)
    try:
        data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire()
    except Timeout:
        raise LockTaken(
            f"Another sayso is running on {data_dir}. Stop it. A different bot needs a data_dir of its own."
        ) from None
    except OSError as error:
        raise SaysoError(f"Cannot write to {data_dir} ({error.strerror}). Check data_dir.") from error
    try:
        yield
    finally:
        lock.release()


def is_in_use(data_dir: Path) -> bool:
    """Whether a running bot holds the data folder's lock."""
    try:
        with FileLock(data_dir / "sayso.lock", blocking=False):
            return False
    except Timeout:
        return True
