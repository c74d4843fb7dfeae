"""Which actions a worker may still be carrying out, although its turn has gone to another.

A killed worker's connection closes, and frees its locks. A frozen worker's stays open.
"""

from sqlalchemy import Connection, func, select

from .. import marks

NOTICE_SECONDS = 5  # a double click is not a second look


def hold(connection: Connection, attempt: str) -> None:
    connection.execute(select(func.pg_advisory_lock_shared(func.hashtextextended(attempt, 0))))


def release(connection: Connection, attempt: str) -> None:
    connection.execute(select(func.pg_advisory_unlock_shared(func.hashtextextended(attempt, 0))))


def is_held(connection: Connection, attempt: str) -> bool:
    return not connection.scalar(select(func.pg_try_advisory_xact_lock(func.hashtextextended(attempt, 0))))


def note_late_end(connection: Connection, attempt: str) -> None:
    marks.put(connection, f"ended late:{attempt}", 0)


def needs_second_look(connection: Connection, attempt: str, pressed_at: float) -> bool:
    """True for the first press after an attempt has ended late, since its approver may have looked before that."""
    if (told := marks.get(connection, name := f"ended late:{attempt}")) == 0:
        marks.put(connection, name, told := pressed_at)
    return told is not None and pressed_at < told + NOTICE_SECONDS
