"""Requests for approval. A request is a row, with its deadlines, so it outlives the process that made it."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from ...config.addresses import PLAYGROUND, platform_of
from ..database import locks
from ..database.prepared import rows_with
from ..database.tables import approvals, runs
from ..messages import ToolCall, User, Value, new_id
from ..queues.outbox import Owner
from .runs import StoredRun

Status = Literal["pending", "approve", "reject", "timeout", "withdraw", "done", "again", "cancel", "void", "restored"]


class ApprovalRequest(Value):
    """What a run asks people to decide.

    `action` is `tool:NAME` or `node:PATH`, and a node's title is made from its `template`. `unknown` is set when an
    approved attempt ended with its outcome unknown, and says how. `call` is the model's tool call, which the history
    shows as waiting. Once granted, `step` is where the run asked.
    """

    action: str
    title: str
    template: str = ""
    arguments: dict[str, Any] = {}
    policy: dict[str, Any] = {}
    unknown: str = ""
    call: ToolCall | None = None
    step: str = ""

    @property
    def is_restored(self) -> bool:
        """Whether it was waiting when a backup was made, so that nobody knows whether it was approved."""
        return bool(self.unknown) and not self.step


class Review(Value):
    """What has happened to a request while it waits. `revision` counts the changes that void earlier presses.

    `votes` are for the choice `voted_for`, or if that is empty, for running the action. `is_known_done` is set when
    an attempt that had been given up has ended well after all. `webhooks` names those that are told of it.
    """

    recent: tuple[str, ...] = ()
    revision: int = 0
    edited: ApprovalRequest | None = None
    notes: tuple[str, ...] = ()
    for_customer: str = ""
    votes: tuple[User, ...] = ()
    voted_for: str = ""
    is_known_done: bool = False
    reminded: float = 0
    is_escalated: bool = False
    account: str = ""
    webhooks: tuple[str, ...] = ()


@dataclass(frozen=True)
class ApprovalRecord:
    """A stored request, with its run's conversation and asker. `place` is where its card is posted."""

    id: str
    run_id: str
    step: str
    conversation: str
    link: str
    asker: User
    place: str
    original: ApprovalRequest
    review: Review
    status: Status
    decided_by: User | None
    created: float
    expires: float | None
    carried_out: float | None

    @property
    def request(self) -> ApprovalRequest:
        """The request with an approver's edits, if there are any."""
        return self.review.edited or self.original

    @property
    def awaits_approval(self) -> bool:
        """Whether it is pending, and not about an unknown outcome. Only such a request can expire or be withdrawn."""
        return self.status == "pending" and not self.request.unknown

    @property
    def owner(self) -> Owner:
        return Owner(self.asker.id, self.run_id)


def create(
    connection: Connection,
    run: StoredRun,
    step: str,
    request: ApprovalRequest,
    review: Review,
    place: str,
    timeout: float | None,
) -> ApprovalRecord:
    locks.require(connection, run.conversation, run.user.id)
    now = time.time()
    approval_id = new_id()
    owner = {"run_id": run.id, "step": step, "platform": platform_of(place), "asker_id": run.user.id}
    content = {"id": approval_id, "place": place, "request": request.stored(), "review": review.stored()}
    times = {"created": now, "expires": timeout and now + timeout}
    connection.execute(insert(approvals), owner | times | content | {"status": "pending"})
    return where(connection, approvals.c.id == approval_id)[0]


def where(connection: Connection, *conditions: ColumnElement[bool], newest: int | None = None) -> list[ApprovalRecord]:
    """Return the matching requests, oldest first. `newest` keeps only that many of the newest."""
    query = (
        select(approvals, runs.c.conversation, runs.c.user, runs.c.link)
        .join(runs, runs.c.id == approvals.c.run_id)
        .where(*conditions)
        .order_by(approvals.c.created.desc())
        .limit(newest)
    )
    return [
        ApprovalRecord(
            id=row.id,
            run_id=row.run_id,
            step=row.step,
            conversation=row.conversation,
            link=row.link,
            asker=User.model_validate(row.user),
            place=row.place,
            original=ApprovalRequest.model_validate(row.request),
            review=Review.model_validate(row.review),
            status=row.status,
            decided_by=row.decided_by and User.model_validate(row.decided_by),
            created=row.created,
            expires=row.expires,
            carried_out=row.carried_out,
        )
        for row in reversed(connection.execute(query).all())
    ]


def find(connection: Connection, approval_id: str) -> ApprovalRecord | None:
    return next(iter(where(connection, approvals.c.id == approval_id)), None)


def pending_of_asker(connection: Connection, asker_id: str) -> list[ApprovalRecord]:
    ids = [row.id for row in rows_with(connection, approvals, asker_id=asker_id, status="pending")]
    return where(connection, approvals.c.id.in_(ids)) if ids else []


def longest_pending(connection: Connection, count: int) -> list[ApprovalRecord]:
    """Return the requests that have waited longest, without those of the playground."""
    waiting = select(approvals.c.id).filter_by(status="pending").where(approvals.c.platform != PLAYGROUND)
    return where(connection, approvals.c.id.in_(waiting.order_by(approvals.c.created).limit(count).correlate(None)))


def carried_out_for(connection: Connection, asker_id: str, newest: int | None = None) -> list[ApprovalRecord]:
    """Return this asker's requests whose action was carried out, oldest first."""
    return where(connection, approvals.c.asker_id == asker_id, approvals.c.carried_out.is_not(None), newest=newest)


def carried_out_since(connection: Connection, moment: float) -> list[ApprovalRecord]:
    return where(connection, approvals.c.carried_out > moment)


def carried_out_of_erased(connection: Connection, kept: Collection[str]) -> list[ApprovalRecord]:
    """Return the carried-out requests whose asker has been forgotten, and whose run is about to be erased."""
    return where(connection, runs.c.to_erase == "person", runs.c.id.not_in(kept), approvals.c.carried_out.is_not(None))


def count_withdrawn(connection: Connection, asker_id: str, since: float) -> int:
    theirs = select(func.count()).select_from(approvals).filter_by(asker_id=asker_id, status="withdraw")
    return connection.scalar(theirs.where(approvals.c.created > since)) or 0


def note_carried_out(connection: Connection, approval_id: str) -> None:
    """Record the time at which a request's action was carried out, unless it has one."""
    connection.execute(update(approvals).filter_by(id=approval_id, carried_out=None).values(carried_out=time.time()))


def recent_of_asker(connection: Connection, asker_id: str, count: int) -> list[ApprovalRecord]:
    return where(connection, approvals.c.asker_id == asker_id, newest=count)


def of_run(connection: Connection, run_id: str) -> list[ApprovalRecord]:
    return where(connection, approvals.c.run_id == run_id)


def of_runs(connection: Connection, run_ids: Collection[str]) -> list[ApprovalRecord]:
    return where(connection, approvals.c.run_id.in_(run_ids))


def due(connection: Connection, platforms: Collection[str], count: int) -> list[ApprovalRecord]:
    """Pending requests whose reminder, escalation or expiry has come."""
    return where(connection, approvals.c.due <= time.time(), approvals.c.platform.in_(platforms), newest=count)


def revise(connection: Connection, approval_id: str, review: Review, due: float | None) -> ApprovalRecord:
    """Store a pending request's review and next deadline. Raises if it is no longer pending."""
    return _change(connection, approval_id, review=review.stored(), due=due)


def settle(connection: Connection, approval_id: str, status: Status, by: User | None) -> ApprovalRecord:
    """Store the decision on a pending request. Raises if it is no longer pending."""
    return _change(connection, approval_id, status=status, decided_by=by and by.stored(), due=None)


def reopen(connection: Connection, approval: ApprovalRecord, review: Review, timeout: float | None) -> ApprovalRecord:
    """Make a granted request pending again. One whose outcome is unknown has no expiry."""
    require_locks(connection, approval)
    expires = time.time() + timeout if timeout and not approval.request.unknown else None
    pending = {"status": "pending", "decided_by": None, "review": review.stored(), "expires": expires, "due": expires}
    connection.execute(update(approvals).filter_by(id=approval.id).values(pending))
    return where(connection, approvals.c.id == approval.id)[0]


def set_notes(connection: Connection, approval: ApprovalRecord, notes: Sequence[str]) -> ApprovalRecord:
    """Replace a request's notes, even if it has been decided."""
    require_locks(connection, approval)
    review = approval.review.model_copy(update={"notes": tuple(notes)})
    connection.execute(update(approvals).filter_by(id=approval.id).values(review=review.stored()))
    return replace(approval, review=review)


def require_locks(connection: Connection, approval: ApprovalRecord) -> None:
    """A request is guarded by its conversation's lock, and by its asker's, under which equal ones are looked for."""
    locks.require(connection, approval.conversation, approval.asker.id)


def _change(connection: Connection, approval_id: str, **columns: Any) -> ApprovalRecord:
    """Update a pending request, and return it.

    Only one caller can take a request out of `pending`. For any other, the whole transaction fails.
    """
    require_locks(connection, where(connection, approvals.c.id == approval_id)[0])
    statement = update(approvals).filter_by(id=approval_id, status="pending").returning(approvals.c.id)
    connection.execute(statement.values(**columns)).one()
    return where(connection, approvals.c.id == approval_id)[0]
