"""Requests for approval. A request is a row, so it outlives the process that made it."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, insert, select, update

from ..config.fields import platform_of
from .messages import ToolCall, User, Value, new_id
from .runs import StoredRun
from .tables import approvals, runs

Status = Literal["pending", "approve", "reject", "timeout", "done", "again", "cancel", "void"]


class Request(Value):
    """What a run asks people to decide.

    `action` is `tool:NAME` or `node:PATH`. `unknown` is set when an approved attempt ended with its outcome
    unknown, and says how. `call` is the model's tool call, which the history shows as waiting.
    """

    action: str
    title: str
    arguments: dict[str, Any] = {}
    policy: dict[str, Any] = {}
    unknown: str = ""
    call: ToolCall | None = None


@dataclass(frozen=True)
class Approval:
    id: str
    run_id: str
    step: str
    conversation: str
    asker: User
    place: str
    request: Request
    status: Status
    decided_by: User | None
    created: float
    expires: float | None


def create(
    connection: Connection, run: StoredRun, step: str, request: Request, place: str, timeout: float | None
) -> Approval:
    now, approval_id = time.time(), new_id()
    owner = {"run_id": run.id, "step": step, "platform": platform_of(place), "asker_id": run.user.id}
    times = {"created": now, "expires": timeout and now + timeout}
    content = {"id": approval_id, "place": place, "request": request.stored(), "status": "pending"}
    connection.execute(insert(approvals), owner | times | content)
    return _where(connection, approvals.c.id == approval_id)[0]


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Approval]:
    query = (
        select(approvals, runs.c.conversation, runs.c.user)
        .join(runs, runs.c.id == approvals.c.run_id)
        .where(*conditions)
        .order_by(approvals.c.created)
    )
    return [
        Approval(
            id=row.id,
            run_id=row.run_id,
            step=row.step,
            conversation=row.conversation,
            asker=User.model_validate(row.user),
            place=row.place,
            request=Request.model_validate(row.request),
            status=row.status,
            decided_by=row.decided_by and User.model_validate(row.decided_by),
            created=row.created,
            expires=row.expires,
        )
        for row in connection.execute(query)
    ]


def find(connection: Connection, approval_id: str) -> Approval | None:
    return next(iter(_where(connection, approvals.c.id == approval_id)), None)


def pending_of_asker(connection: Connection, asker_id: str) -> list[Approval]:
    return _where(connection, approvals.c.asker_id == asker_id, approvals.c.status == "pending")


def of_run(connection: Connection, run_id: str) -> list[Approval]:
    return _where(connection, approvals.c.run_id == run_id)


def overdue(connection: Connection, platforms: Collection[str]) -> list[Approval]:
    due = (approvals.c.status == "pending") & (approvals.c.expires <= time.time())
    return _where(connection, due, approvals.c.platform.in_(platforms))


def settle(connection: Connection, approval_id: str, status: Status, by: User | None) -> Approval:
    """Only one caller can take a request out of `pending`. For any other, the whole transaction fails."""
    statement = update(approvals).filter_by(id=approval_id, status="pending").returning(approvals.c.id)
    connection.execute(statement.values(status=status, decided_by=by and by.stored())).one()
    return _where(connection, approvals.c.id == approval_id)[0]
