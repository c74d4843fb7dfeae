"""What the inbox and the outbox share: rows that are worked off in order within each lane.

Each platform has three queues, so that a backlog in one holds up no other.
"""

import json
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    Text,
    bindparam,
    case,
    column,
    func,
    literal_column,
    select,
)

from ..config.fields import platform_of
from .tables import inbox, outbox

Purpose = Literal["turns", "presses", "letters"]


def name(address: str, purpose: Purpose) -> str:
    return f"{platform_of(address)}:{purpose}"


def is_pending(table: Table, queue: str) -> ColumnElement[bool]:
    # SQLite uses a partial index only when the value is in the statement itself.
    return (table.c.status == literal_column("'pending'")) & (table.c.queue == queue)


def _table(queue: str) -> Table:
    return outbox if queue.endswith("letters") else inbox


@cache
def _heads(queue: str) -> Select[*tuple[Any, ...]]:
    table = _table(queue)
    firsts = select(func.min(table.c.id)).where(is_pending(table, queue)).group_by(table.c.lane)
    is_free = table.c.lane.not_in(select(column("value", Text)).select_from(func.json_each(bindparam("busy"))))
    return select(table).where(table.c.id.in_(firsts), is_free).order_by(table.c.id).limit(bindparam("most"))


def heads(connection: Connection, queue: str, busy: Collection[str], limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """The oldest pending row of each lane that is not busy, oldest first."""
    return connection.execute(_heads(queue), {"busy": json.dumps(list(busy)), "most": limit}).all()


def head_ids(connection: Connection, queue: str) -> set[int]:
    """Also each row that was refused before: it may have been tried again out of its order."""
    table = _table(queue)
    firsts = select(func.min(table.c.id)).where(is_pending(table, queue))
    if table is outbox:
        firsts = firsts.group_by(case((table.c.problem.is_not(None), table.c.id)))
    return set(connection.scalars(firsts.group_by(table.c.lane)))


@cache
def _oldest(queue: str, in_one_lane: bool) -> Select[*tuple[Any, ...]]:
    table = _table(queue)
    query = select(func.min(table.c.id), func.min(table.c.created)).where(is_pending(table, queue))
    return query.where(table.c.lane == bindparam("lane")) if in_one_lane else query


def oldest_pending(connection: Connection, queue: str, lane: str | None = None) -> tuple[int, float] | None:
    """The id and the time of the row that has waited longest."""
    row = connection.execute(_oldest(queue, bool(lane)), {"lane": lane}).one()
    return None if row[0] is None else (row[0], row[1])
