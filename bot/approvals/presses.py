"""What a press on a card does, and why it may not count."""

from typing import cast

from sqlalchemy import Connection

from ...agents.flow import once, threads
from ...config import wording
from ...config.approval_schema import ApprovalSettings
from ...config.errors import ConfigError, SaysoError
from ...config.fields import platform_of
from ...memory import approvals, audit, outbox
from ...memory.approvals import Approval, Status
from ...memory.messages import Form, Press
from ...memory.statements import is_postgres
from . import cards, editing, requests
from .policies import Policies


class Objection(SaysoError):
    """The press does not count. The message is for the person who pressed."""


def take(connection: Connection, policies: Policies, approval: Approval, press: Press, pressed_at: float) -> None:
    if approval.status == "pending" and approval.expires and approval.expires <= pressed_at:
        approval = requests.settle(connection, approval, "timeout", None)
    try:
        if _choice(press) == "withdraw":
            _withdraw(connection, approval, press)
        else:
            _decide(connection, policies, approval, press, pressed_at)
    except (Objection, editing.BadEdit) as objection:
        audit.record(connection, approval, "refused press", press.user, f"{_choice(press)}: {objection}")
        outbox.answer_privately(connection, press, str(objection))


def opens_form(press: Press) -> bool:
    return _choice(press) == "edit" and press.values is None


def form_for(policies: Policies, approval: Approval, press: Press) -> Form | None:
    """None if this person may not edit. Their press then takes the usual way, and is refused there."""
    try:
        _permitting_policy(policies, approval, press)
    except Objection:
        return None
    return editing.form(approval, press.button)


def _choice(press: Press) -> str:
    return f"{press.button}::".split(":")[1]


def _approvers(approval: Approval, policy: ApprovalSettings) -> list[str]:
    return policy.approvers + (policy.escalate_to if approval.review.is_escalated else [])


def _permitting_policy(policies: Policies, approval: Approval, press: Press) -> ApprovalSettings:
    try:
        policy = policies.of(approval.request)
    except ConfigError as error:
        raise Objection(f"Nobody can decide this now: {error.problem}") from None
    if platform_of(press.place) != platform_of(approval.place) or not press.user.is_among(_approvers(approval, policy)):
        raise Objection("You are not an approver for this request, so your press does not count.")
    if approval.status != "pending":
        raise Objection(f"This request is already decided. {cards.outcome(approval)}.")
    if press.user.id == approval.asker.id and not policy.self_approval:
        raise Objection("You cannot decide your own request. Another approver has to.")
    if press.button not in [button.id for button in cards.card(approval).buttons]:
        raise Objection("The request was edited before your press arrived. Read the card again.")
    return policy


def _require_attempt_over(connection: Connection, attempt: str, pressed_at: float) -> None:
    if threads.is_alive(attempt):
        raise Objection("The first attempt is still running. Wait until it ends, or restart the bot.")
    if is_postgres(connection):
        from ...memory.postgres import in_flight

        if in_flight.is_held(connection, attempt):
            raise Objection("A worker may still be running the first attempt. Wait, or kill the worker that hangs.")
        if in_flight.needs_second_look(connection, attempt, pressed_at):
            raise Objection("The first attempt went on after this card was posted. Check again, and then decide.")


def _decide(connection: Connection, policies: Policies, approval: Approval, press: Press, pressed_at: float) -> None:
    policy, choice = _permitting_policy(policies, approval, press), _choice(press)
    if choice == "edit":
        if press.values is None:
            raise Objection("The form did not open. Press Edit again.")
        return editing.apply(connection, policies, approval, press.user, press.values)
    if choice == "again":
        _require_attempt_over(connection, once.thread_name(approval.run_id, approval.step), pressed_at)
    if choice in ("approve", "again"):
        # An earlier press counts only while that person is still an approver.
        earlier = [person for person in approval.review.votes if person.is_among(_approvers(approval, policy))]
        others = [person for person in earlier if person.id != press.user.id]
        if len(others) + 1 < policy.quorum and len(others) < len(earlier):
            raise Objection(f"You have approved this already. It needs {policy.quorum} different people.")
        approval = requests.revise(connection, approval, policy, votes=(*others, press.user))
        if len(approval.review.votes) < policy.quorum:
            audit.record(connection, approval, "voted", press.user, f"{len(approval.review.votes)} of {policy.quorum}")
            return requests.show(connection, approval, policy.quorum)
    requests.settle(connection, approval, cast(Status, choice), press.user)


def _withdraw(connection: Connection, approval: Approval, press: Press) -> None:
    """One message tells the asker of all that a run waits for, so its button withdraws them all."""
    if press.user.id != approval.asker.id:
        raise Objection(wording.NOT_YOUR_REQUEST)
    waiting = [
        a for a in approvals.of_run(connection, approval.run_id) if a.status == "pending" and not a.request.unknown
    ]
    if not waiting:
        raise Objection(wording.TOO_LATE_TO_WITHDRAW)
    for request in waiting:
        requests.settle(connection, request, "withdraw", approval.asker)
