"""What the data that a restore replaces knows of the time since the backup, where that data can still be read."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, insert, select, update

from . import inbox, marks, tables
from .link import signal
from .statements import has_row, put_row

MARGIN_SECONDS = 3600  # a backup takes time, and its mark is written first

Row = dict[str, Any]


@dataclass(frozen=True)
class Traffic:
    """`taken_up` are the keys of the events that are finished or begun, and `unsent` the outbox's pending rows."""

    marks: dict[str, float]
    taken_up: list[str]
    askers: list[Row]
    unsent: list[Row]


def read(connection: Connection, backed_up: float) -> Traffic:
    events, outbox = tables.inbox.c, tables.outbox.c
    is_untouched = (events.status == "pending") & events.kind.in_(["message", "remark"])
    is_about_catching_up = tables.marks.c.name.startswith(marks.FIRST_START) | tables.marks.c.name.startswith(
        marks.HEARD
    )
    times = {row.name: row.value for row in connection.execute(select(tables.marks).where(is_about_catching_up))}
    for row in connection.execute(select(events.queue, events.sent).where(is_untouched, events.sent.is_not(None))):
        heard = f"{marks.HEARD}{row.queue.partition(':')[0]}"  # so that they are fetched again
        times[heard] = min(times.get(heard, 0), row.sent)
    since = min([backed_up, *(at for name, at in times.items() if name.startswith(marks.HEARD))]) - MARGIN_SECONDS
    unsent = select(tables.outbox).where(outbox.status == "pending", outbox.kind.in_(["post", "alert"]))
    return Traffic(
        times,
        list(connection.scalars(select(events.key).where(events.created > since, ~is_untouched))),
        [
            dict(row)
            for row in connection.execute(select(tables.askers).where(tables.askers.c.last_seen > since)).mappings()
        ],
        [dict(row) for row in connection.execute(unsent.order_by(outbox.id)).mappings()],
    )


def carry_over(connection: Connection, traffic: Traffic) -> None:
    """So that the restored bot answers what was missed and nothing else, and sends what was still to be sent."""
    for name, value in traffic.marks.items():
        marks.put(connection, name, value)
    for key in traffic.taken_up:
        if not inbox.add_bare_id(connection, key):
            waits_here = (
                update(tables.inbox).filter_by(key=key, status="pending").where(tables.inbox.c.kind != "resume")
            )
            connection.execute(waits_here.where(tables.inbox.c.kind != "press").values(status="done", body={}))
    for asker in traffic.askers:
        put_row(connection, tables.askers, asker)
    for row in traffic.unsent:
        is_card = row["body"].get("verbatim") and row["body"].get("buttons")
        if not is_card:
            adopt(connection, row | {"body": row["body"] | {"buttons": []}})


def letter_row(connection: Connection, key: str) -> Row | None:
    row = connection.execute(select(tables.outbox).filter_by(key=key)).mappings().first()
    return dict(row) if row else None


def adopt(connection: Connection, row: Row) -> None:
    """Add an outbox row of the replaced data, without its links to turns and runs that this data does not have."""
    if not has_row(connection, tables.outbox, key=row["key"]):
        own = {name: value for name, value in row.items() if name not in ("id", "turn", "run_id")}
        connection.execute(insert(tables.outbox), own)
        signal(connection, row["queue"])
