"""A stored message, as long-term memory reads it."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from ..database.tables import messages, resets


class HistoryLine(NamedTuple):
    """One row of the table `messages`."""

    id: int
    external_id: str | None
    conversation: str
    audience: str
    turn: int
    role: str
    author: str
    text: str
    created: float


LINE_COLUMNS = messages.c[HistoryLine._fields]


def since_reset(user_id: str | ColumnElement[str]) -> ColumnElement[bool]:
    """Return the SQL condition that a message is newer than this person's last reset."""
    return messages.c.id > func.coalesce(select(resets.c.message_id).filter_by(user_id=user_id).scalar_subquery(), 0)
