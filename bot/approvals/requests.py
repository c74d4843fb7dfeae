"""Opens a request, keeps its card current, and settles it."""

import time
from typing import Any

from sqlalchemy import Connection

from ...agents.flow import once
from ...config import wording
from ...config.approval_schema import ApprovalSettings
from ...config.fields import is_playground, is_trial
from ...memory import approvals, audit, history, inbox, outbox, runs, tallies
from ...memory.approvals import Approval, Request, Review, Status
from ...memory.messages import Button, Outgoing, User
from ...memory.runs import Checkpoint, StoredRun
from .. import speech
from ..desk import drafts
from . import cards
from .policies import Policies

RECENT_REQUESTS = 5


def open_request(
    connection: Connection, policies: Policies, run: StoredRun, turn: int, step: Checkpoint
) -> Checkpoint | None:
    """Post the card. Returns a decision instead, if the request needs no card."""
    request = Request.model_validate(step.value)
    policy = policies.of(request)
    pending = approvals.pending_of_asker(connection, run.user.id)
    if is_playground(run.place):  # each rehearsal starts clean
        pending = [other for other in pending if other.conversation == run.conversation]
    if not request.unknown and any(_is_same(other, run, request) for other in pending):
        return runs.decision(step.key, {"action": "waiting"})
    place = run.place if is_trial(run.place) else policy.channel or ""
    review = Review(recent=_recent(connection, run))
    approval = approvals.create(
        connection, run, step.key, request, review, place, None if request.unknown else policy.timeout
    )
    audit.record(connection, approval, "outcome unknown" if request.unknown else "requested", run.user, request.unknown)
    if policy.quorum == 0 and not request.unknown:
        audit.record(
            connection, approvals.settle(connection, approval.id, "approve", None), "approved", None, "by a rule"
        )
        return runs.decision(step.key, {"action": "approve"})

    if request.call:
        result = "outcome unknown; staff are checking" if request.unknown else "waiting for approval"
        history.set_tool_result(connection, run, turn, request.call, result)
    if request.unknown:
        speech.tell(connection, run, turn, Outgoing(text=wording.CHECKING))
    elif step.key == drafts.STEP:
        speech.tell(connection, run, turn, Outgoing(text=wording.DRAFTED))
    elif all(other.run_id != run.id for other in pending):
        withdraw = Button(label=wording.WITHDRAW_LABEL, id=f"{approval.id}:withdraw")
        speech.tell(connection, run, turn, Outgoing(text=wording.WAITING, buttons=(withdraw,)), _status_key(approval))
    approvals.revise(connection, approval.id, review, _next_deadline(approval, review, policy))
    outbox.post(connection, place, cards.card(approval, policy.quorum), run.user.id, turn, approval.id)
    return None


def _is_same(other: Approval, run: StoredRun, request: Request) -> bool:
    """Within one run, equal requests are different places in it, such as two items of a batch."""
    is_equal = request.arguments in (other.original.arguments, other.request.arguments)
    return other.run_id != run.id and other.request.action == request.action and is_equal


def _recent(connection: Connection, run: StoredRun) -> tuple[str, ...]:
    earlier = approvals.recent_of_asker(connection, run.user.id, RECENT_REQUESTS)
    return tuple(
        f"{cards.clock(other.created)}, {cards.OUTCOMES[other.status]}: {cards.summary(other)}"
        for other in reversed(earlier)
        if not other.request.unknown
    )


def _status_key(approval: Approval) -> str:
    return f"{approval.id}s"


def _next_deadline(approval: Approval, review: Review, policy: ApprovalSettings) -> float | None:
    reminder = policy.remind_after and (review.reminded or approval.created) + policy.remind_after
    escalation = None if review.is_escalated else policy.escalate_after and approval.created + policy.escalate_after
    return min(filter(None, [approval.expires, reminder, escalation]), default=None)


def revise(connection: Connection, approval: Approval, policy: ApprovalSettings, **changes: Any) -> Approval:
    review = approval.review.model_copy(update=changes)
    return approvals.revise(connection, approval.id, review, _next_deadline(approval, review, policy))


def show(connection: Connection, approval: Approval, quorum: int = 1) -> None:
    outbox.edit(connection, approval.place, approval.id, cards.card(approval, quorum), approval.asker.id)


def settle(connection: Connection, approval: Approval, status: Status, by: User | None) -> Approval:
    """Record the decision, and have the run go on as a new turn of the asker's conversation."""
    settled = _close(connection, approval, status, by)
    decided: dict[str, Any] = {"action": "reject", "withdrawn": True} if status == "withdraw" else {"action": status}
    is_edited = settled.request.arguments != settled.original.arguments
    decided |= {"arguments": settled.request.arguments} if is_edited else {}
    if settled.request.is_restored:  # the run still waits for an approval at this step
        decided["action"] = "reject" if status == "cancel" else "approve"
        mark = once.MARKED_DONE if status == "done" else once.LOOKED_INTO
        runs.append(connection, settled.run_id, [Checkpoint(settled.step + mark, "restore")])
    runs.append(connection, settled.run_id, [runs.decision(settled.step, decided)])
    notes = [wording.EDITED] if is_edited and status == "approve" and settled.step != drafts.STEP else []
    notes += (
        [wording.NOTE.format(note=settled.review.for_customer)]
        if settled.review.for_customer and by not in (None, settled.asker)
        else []
    )
    inbox.add_resume(connection, settled.conversation, settled.run_id, decided=status, notes=notes)
    return settled


def void(connection: Connection, run: StoredRun) -> None:
    """A failed run leaves no card to press. If it is retried, it asks again."""
    for approval in approvals.of_run(connection, run.id):
        if approval.status == "pending" and not approval.request.unknown:
            _close(connection, approval, "void", None)
            runs.append(connection, run.id, [Checkpoint(approval.step, "void")])


def cancel_all(connection: Connection, run: StoredRun) -> None:
    for approval in approvals.of_run(connection, run.id):
        if approval.status == "pending":
            _close(connection, approval, "cancel", None)


def put_in_doubt(connection: Connection, run: StoredRun) -> int:
    """After a restore, each request that waited may have been decided and carried out since. Returns how many."""
    waiting = [a for a in approvals.of_run(connection, run.id) if a.status == "pending" and a.step != drafts.STEP]
    for old in waiting:
        _close(connection, old, "restored", None)
        original, edited = (
            r and r.model_copy(update={"unknown": once.RESTORE_REASON}) for r in (old.original, old.review.edited)
        )
        review = Review(edited=edited, notes=old.review.notes)
        new = approvals.create(connection, run, old.step, original or old.original, review, old.place, None)
        audit.record(connection, new, "outcome unknown", None, once.RESTORE_REASON)
        outbox.post(connection, new.place, cards.card(new), run.user.id, None, new.id)
    return len(waiting)


def record_result(connection: Connection, run: StoredRun, step: str | None, result: str) -> None:
    """What came of the approval at this step, or with None, of each that the run was given."""
    granted = {a.step: a for a in approvals.of_run(connection, run.id) if a.status == "approve"}
    for approval in granted.values():
        if step in (None, approval.step):
            audit.record(connection, approval, "result", None, result)


def _close(connection: Connection, approval: Approval, status: Status, by: User | None) -> Approval:
    settled = approvals.settle(connection, approval.id, status, by)
    is_by_rule = status == "approve" and not settled.review.votes
    audit.record(connection, settled, cards.OUTCOMES[status], by, "by a rule" if is_by_rule else "")
    if by and status in ("approve", "reject"):
        waited = round((time.time() - settled.created) * 1000)
        tallies.add(connection, settled.place, {"decisions": 1, "decision milliseconds": waited})
    show(connection, settled)
    others = approvals.of_run(connection, settled.run_id)
    if not settled.request.unknown and all(other.status != "pending" or other.request.unknown for other in others):
        notices = filter(None, (outbox.find(connection, _status_key(other)) for other in reversed(others)))
        if notice := next(notices, None):
            outbox.edit(connection, notice.lane, notice.key, Outgoing(text=notice.message.text), settled.asker.id)
    return settled
