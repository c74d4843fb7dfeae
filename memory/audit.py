"""The append-only record of who asked for what, and who pressed what."""

import time

from sqlalchemy import Connection, insert

from .approvals import Approval
from .messages import User
from .tables import audit


def record(connection: Connection, approval: Approval, event: str, person: User | None, detail: str = "") -> None:
    who = {"person_id": person.id if person else "", "person_name": person.name if person else ""}
    what = {"action": approval.request.action, "arguments": approval.request.arguments, "detail": detail}
    connection.execute(insert(audit), {"time": time.time(), "approval_id": approval.id, "event": event} | who | what)
