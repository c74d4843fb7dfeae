"""Advisory locks that show which actions a worker may still be carrying out, after its turn has gone to another.

A killed worker's connection closes, and frees its locks. A frozen worker's stays open.
"""

from sqlalchemy import Connection, func, select


def hold(connection: Connection, attempt: str) -> None:
    connection.execute(select(func.pg_advisory_lock_shared(func.hashtextextended(attempt, 0))))


def release(connection: Connection, attempt: str) -> None:
    connection.execute(select(func.pg_advisory_unlock_shared(func.hashtextextended(attempt, 0))))


def is_held(connection: Connection, attempt: str) -> bool:
    """Whether another connection holds this attempt's lock."""
    return not connection.scalar(select(func.pg_try_advisory_xact_lock(func.hashtextextended(attempt, 0))))
