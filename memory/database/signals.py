"""The names of the queues, and how a write wakes whatever works on one."""

from typing import Literal

from sqlalchemy import Connection

from ...config.addresses import is_local, platform_of

Purpose = Literal["turns", "presses", "letters"]


def queue_name(address: str, purpose: Purpose) -> str:
    return f"{platform_of(address)}:{purpose}"


def is_for_workers(queue: str) -> bool:
    """On PostgreSQL. The terminal, tests and the playground wait for their own turns, and so run them."""
    return queue.endswith(":turns") and not is_local(queue)


def signal(connection: Connection, queue: str, lane: str = "") -> None:
    """Once this write is committed, wake whatever works on the queue, in any process."""
    signals(connection)[queue, lane] = None


def signals(connection: Connection) -> dict[tuple[str, str], None]:
    """Of the transaction in hand, in order."""
    return connection.info.setdefault("signals", {})
