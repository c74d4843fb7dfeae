"""What the inbox and the outbox share: rows that are processed in order within each lane.

Each platform has three queues, so that a backlog in one holds up no other.
"""

from collections.abc import Collection
from functools import cache
from typing import Any

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Connection,
    Table,
    bindparam,
    case,
    func,
    literal_column,
    select,
)

from ..database.prepared import Prepared, Row, is_listed
from ..database.tables import inbox, outbox


def is_pending(table: Table, queue: str | ColumnElement[str]) -> ColumnElement[bool]:
    """Return the SQL condition that a row is pending in this queue."""
    # SQLite uses a partial index only when the value is in the statement itself.
    return (table.c.status == literal_column("'pending'")) & (table.c.queue == queue)


def _table(queue: str) -> Table:
    return outbox if queue.endswith("letters") else inbox


@cache
def _heads(queue: str) -> Prepared:
    table = _table(queue)

    def build(insert: Any) -> ClauseElement:
        first = func.min(table.c.id)
        firsts = select(first).where(is_pending(table, queue), ~is_listed(insert, table.c.lane)).group_by(table.c.lane)
        firsts = firsts.order_by(first).limit(bindparam("most", type_=table.c.id.type)).correlate(None)
        return select(table).where(table.c.id.in_(firsts)).order_by(table.c.id)

    return Prepared(build)


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> list[Row]:
    """The oldest pending row of each lane that is not busy, oldest first."""
    rows = _heads(queue)(connection, {"listed": list(busy), "most": limit})
    return [row for row in rows if row.lane not in busy]  # SQLite's JSON cuts a name at a NUL


def head_ids(connection: Connection, queue: str) -> set[int]:
    """Return the id of each lane's oldest pending row.

    In the outbox, also that of each pending row that was refused before, as it may have been retried out of order.
    """
    table = _table(queue)
    firsts = select(func.min(table.c.id)).where(is_pending(table, queue))
    if table is outbox:
        firsts = firsts.group_by(case((table.c.problem.is_not(None), table.c.id)))
    return set(connection.scalars(firsts.group_by(table.c.lane)))


@cache
def _oldest(queue: str, in_one_lane: bool) -> Prepared:
    table = _table(queue)
    query = select(func.min(table.c.id), func.min(table.c.created)).where(is_pending(table, queue))
    return Prepared(query.where(table.c.lane == bindparam("lane")) if in_one_lane else query)


def oldest_pending(connection: Connection, queue: str, lane: str | None = None) -> tuple[int, float] | None:
    """The id and the time of the row that has waited longest."""
    (row,) = _oldest(queue, bool(lane))(connection, {"lane": lane})
    return None if row[0] is None else (row[0], row[1])
