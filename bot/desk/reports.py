"""`pending`, `runs` and `stats`."""

import statistics
import time

from sqlalchemy import Connection, func, select

from ...memory import approvals, handovers, runs, tables, usage
from ..approvals import cards as approval_cards
from ..approvals.cards import clock, shortened, visible
from . import cards

LISTED = 50


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def pending(connection: Connection) -> str:
    rows = [
        (a.created, f"approval   {visible(a.asker.label)}: {approval_cards.summary(a)}  {a.link}")
        for a in approvals.all_pending(connection)
    ]
    rows += [
        (
            h.created,
            f"hand-over  {visible(h.customer.label)}: {shortened(h.question, 80)}  {cards.standing(h)}  {h.link}",
        )
        for h in handovers.all_open(connection)
    ]
    lines = [f"{duration(time.time() - created):>7}  {text}".rstrip() for created, text in sorted(rows)[:LISTED]]
    more = [f"… and {len(rows) - LISTED} newer ones"] if len(rows) > LISTED else []
    return "\n".join(lines + more) or "Nothing is waiting."


def listed_runs(connection: Connection, with_finished: bool) -> str:
    return "\n".join(
        f"{run.id}  {run.status:<8} {clock(run.created)}  {visible(run.user.label)}  "
        + "{}+{} tokens".format(*usage.tokens_of(connection, run.id))
        + f"  {run.error or ''}"
        for run in runs.newest(connection, LISTED, with_finished)
    )


def stats(connection: Connection, days: float) -> str:
    since, run, audit = time.time() - days * 86400, tables.runs.c, tables.audit

    def count(**columns: object) -> int:
        return (
            connection.scalar(
                select(func.count()).select_from(tables.runs).where(run.created >= since).filter_by(**columns)
            )
            or 0
        )

    escalated = select(func.count()).where(tables.handovers.c.created >= since)
    waits = select(audit.c.time - tables.approvals.c.created).where(
        audit.c.approval_id == tables.approvals.c.id,
        audit.c.event.in_(["approved", "rejected"]),
        audit.c.person_id != "",
        audit.c.time >= since,
    )
    waited = list(connection.scalars(waits))
    answered, helpful, unhelpful = count(outcome="answered"), count(is_helpful=True), count(is_helpful=False)
    figures = {
        "Messages": count(),
        "Answered": answered,
        "  confirmed helpful": helpful,
        "  not helpful": unhelpful,
        "  no word either way": count(outcome="answered", is_helpful=None),
        "Declined": count(outcome="declined"),
        "Escalated to staff": connection.scalar(escalated),
        "Failed": count(status="failed") + count(outcome="unavailable"),
        "Approvals decided": len(waited),
        "  median time to decide": duration(statistics.median(waited)) if waited else "none",
        "Tokens": f"{usage.tokens_since(connection, since):,}",
    }
    return "\n".join([f"The last {days:g} days", *(f"{name}: {value}" for name, value in figures.items())])
