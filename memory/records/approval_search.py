"""Finds requests for approval by their customer, approver, action, status and date."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Text, cast, select

from ...config.addresses import PLAYGROUND
from ..database.columns import to_json
from ..database.tables import approvals as table
from ..database.tables import audit as audit_table
from . import approvals
from .approvals import ApprovalRecord

_NO_DECISIONS = ("requested", "outcome unknown", "refused press", "withdrawn")


@dataclass(frozen=True)
class Filter:
    """What a request must match. None and an empty text match any."""

    customer_ids: Collection[str] | None = None
    approver_ids: Collection[str] | None = None
    action: str = ""
    status: str = ""
    since: float = 0
    until: float = 2**62


def newest(connection: Connection, wanted: Filter, count: int) -> list[ApprovalRecord]:
    """Return the matching requests, newest first, without those of the playground."""
    conditions: list[ColumnElement[bool]] = [table.c.created >= wanted.since, table.c.created < wanted.until]
    if wanted.customer_ids is not None:
        conditions.append(table.c.asker_id.in_(wanted.customer_ids))
    if wanted.approver_ids is not None:
        acts = select(audit_table.c.approval_id).where(audit_table.c.event.not_in(_NO_DECISIONS))
        conditions.append(table.c.id.in_(acts.where(audit_table.c.person_id.in_(wanted.approver_ids))))
    if wanted.action:
        start = f'{{"action":{to_json(wanted.action)}'
        conditions.append(cast(table.c.request, Text).startswith(start, autoescape=True))
    if wanted.status:
        conditions.append(table.c.status == wanted.status)
    return approvals.where(connection, table.c.platform != PLAYGROUND, *conditions, newest=count)[::-1]
