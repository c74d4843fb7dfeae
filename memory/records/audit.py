"""The append-only record of who asked for what, who pressed what, and what came of it."""

import time
from typing import Any

from sqlalchemy import Connection, insert, select

from ...config.addresses import is_playground
from ..database import locks
from ..database.tables import audit
from ..messages import User
from .approvals import ApprovalRecord


def record(connection: Connection, approval: ApprovalRecord, event: str, person: User | None, detail: str = "") -> None:
    """Add an audit row about a request. Requests in the playground are not recorded."""
    if is_playground(approval.place):
        return
    who = {"person_id": person.id if person else "", "person_name": person.name if person else ""}
    what = {"action": approval.request.action, "arguments": approval.request.arguments, "detail": detail}
    about = {"time": time.time(), "approval_id": approval.id, "asker_id": approval.asker.id, "event": event}
    _add(connection, about | who | what)


def record_act(
    connection: Connection, event: str, person: User, action: str, detail: str = "", about: str = ""
) -> None:
    """Add an audit row for a command, or for a press on a hand-over.

    `about` is the customer concerned, whose erasure blanks the row.
    """
    who = {"person_id": person.id, "person_name": person.name, "asker_id": about or person.id}
    what: dict[str, Any] = {"event": event, "action": action, "arguments": {}, "detail": detail, "approval_id": ""}
    _add(connection, who | what | {"time": time.time()})


def _add(connection: Connection, row: dict[str, Any]) -> None:
    locks.take(connection, "audit")  # so that reading by id, as an export does, skips no row
    connection.execute(insert(audit), row)


def has_work_of(connection: Connection, user_id: str) -> bool:
    """Whether this person has acted in the audit record, other than on their own requests."""
    is_own_request = (audit.c.asker_id == user_id) & (audit.c.approval_id != "")
    return bool(connection.scalar(select(audit.c.id).filter_by(person_id=user_id).where(~is_own_request).limit(1)))


def page(connection: Connection, after: int, count: int) -> list[dict[str, Any]]:
    """Return the `count` rows after the id `after`, oldest first."""
    rows = connection.execute(select(audit).where(audit.c.id > after).order_by(audit.c.id).limit(count))
    return [dict(row) for row in rows.mappings()]


def newest(connection: Connection, before: int, count: int) -> list[dict[str, Any]]:
    """Return the `count` rows before the id `before`, newest first."""
    rows = connection.execute(select(audit).where(audit.c.id < before).order_by(audit.c.id.desc()).limit(count))
    return [dict(row) for row in rows.mappings()]


def of_request(connection: Connection, approval_id: str) -> list[dict[str, Any]]:
    """Return the rows about one request, oldest first."""
    rows = connection.execute(select(audit).filter_by(approval_id=approval_id).order_by(audit.c.id))
    return [dict(row) for row in rows.mappings()]


def presses_about(connection: Connection, customer_id: str) -> list[dict[str, Any]]:
    """Return the presses on a customer's hand-overs, oldest first. Each `detail` starts with its hand-over's id."""
    query = select(audit).filter_by(approval_id="", asker_id=customer_id, event="pressed").order_by(audit.c.id)
    return [dict(row) for row in connection.execute(query).mappings()]


def recent_staff(connection: Connection, rows: int) -> dict[str, str]:
    """Return the names of those who have worked on a hand-over, by id, from so many of the latest rows."""
    latest = select(audit).order_by(audit.c.id.desc()).limit(rows).subquery()
    query = select(latest.c.person_id, latest.c.person_name).where(
        latest.c.event == "pressed", latest.c.person_id != ""
    )
    return dict(connection.execute(query).all())


def people_of_requests(connection: Connection) -> list[tuple[str, str]]:
    """Return the id and name of those who have made a request or acted on one, once for each name they have had."""
    people = select(audit.c.person_id, audit.c.person_name).where(audit.c.approval_id != "").distinct()
    return [(person_id, name) for person_id, name in connection.execute(people) if person_id]
