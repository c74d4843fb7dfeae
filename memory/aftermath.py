"""What the data that a restore replaces knows of the time since the backup, where that data can still be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, update

from . import inbox, marks, tables
from .link import signal
from .messages import new_id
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


@dataclass(frozen=True)
class WholeRun:
    """The rows that a run needs to go on. `cards` are outbox rows."""

    run: Row
    steps: list[Row]
    requests: list[Row]
    cards: list[Row]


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


def audit_since(connection: Connection, backed_up: float) -> list[Row]:
    return _rows(connection, tables.audit, tables.audit.c.time > backed_up - MARGIN_SECONDS)


def last_audited(connection: Connection) -> float:
    return connection.scalar(select(func.max(tables.audit.c.time))) or 0


def add_to_audit(connection: Connection, rows: Sequence[Row]) -> None:
    for row in rows:
        connection.execute(insert(tables.audit), _without(row, "id"))


def read_run(connection: Connection, run_id: str) -> WholeRun:
    requests = _rows(connection, tables.approvals, tables.approvals.c.run_id == run_id)
    return WholeRun(
        _rows(connection, tables.runs, tables.runs.c.id == run_id)[0],
        _rows(connection, tables.checkpoints, tables.checkpoints.c.run_id == run_id),
        requests,
        _rows(connection, tables.outbox, tables.outbox.c.key.in_([request["id"] for request in requests])),
    )


def adopt_run(connection: Connection, whole: WholeRun) -> None:
    """It gets a turn of this data, in which its own number may belong to another."""
    turn = inbox.add_bare_id(connection, f"resume:{new_id()}")
    connection.execute(insert(tables.runs), whole.run | {"turn": turn, "quoted_message": None})
    for step in whole.steps:
        connection.execute(insert(tables.checkpoints), _without(step, "id"))
    for request in whole.requests:
        connection.execute(insert(tables.approvals), request)
    for card in whole.cards:
        connection.execute(insert(tables.outbox), _without(card, "id", "turn"))


def _rows(connection: Connection, table: Table, condition: ColumnElement[bool]) -> list[Row]:
    return [dict(row) for row in connection.execute(select(table).where(condition).order_by(table.c.id)).mappings()]


def _without(row: Row, *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in names}


def letter_row(connection: Connection, key: str) -> Row | None:
    row = connection.execute(select(tables.outbox).filter_by(key=key)).mappings().first()
    return dict(row) if row else None


def adopt(connection: Connection, row: Row) -> None:
    """Add an outbox row of the replaced data, without its links to turns and runs that this data does not have."""
    if not has_row(connection, tables.outbox, key=row["key"]):
        connection.execute(insert(tables.outbox), _without(row, "id", "turn", "run_id"))
        signal(connection, row["queue"])
