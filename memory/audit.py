"""The append-only record of who asked for what, who pressed what, and what came of it."""

import time
from typing import Any

from sqlalchemy import Connection, insert, select

from .approvals import Approval
from .messages import User
from .tables import audit


def record(connection: Connection, approval: Approval, event: str, person: User | None, detail: str = "") -> None:
    who = {"person_id": person.id if person else "", "person_name": person.name if person else ""}
    what = {"action": approval.request.action, "arguments": approval.request.arguments, "detail": detail}
    about = {"time": time.time(), "approval_id": approval.id, "asker_id": approval.asker.id, "event": event}
    connection.execute(insert(audit), about | who | what)


def page(connection: Connection, after: int, count: int) -> list[dict[str, Any]]:
    rows = connection.execute(select(audit).where(audit.c.id > after).order_by(audit.c.id).limit(count))
    return [dict(row) for row in rows.mappings()]
