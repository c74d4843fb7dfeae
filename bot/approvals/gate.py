"""The one check before a gated action may run, whether a press, an edit or a rule asks for it.

Each function works from the config and the groups as they are now. What cannot be worked out is refused.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from ...agents.flow import in_flight
from ...config.addresses import is_playground, platform_of
from ...config.errors import ConfigError, SaysoError
from ...config.schema.approvals import ApprovalSettings
from ...config.schema.settings import Settings
from ...memory import checkpoints
from ...memory.database.backend import is_postgres
from ...memory.messages import ButtonPress, User
from ...memory.records import flags, tombstones, usage
from ...memory.records.approvals import ApprovalRecord, ApprovalRequest
from . import cards
from .policies import Policies

RUNS_THE_ACTION = ("approve", "again")


class Objection(SaysoError):
    """The press does not count. The message is for the person who pressed."""


def approvers(approval: ApprovalRecord, policy: ApprovalSettings) -> list[str]:
    """Return the people and groups that may decide the request, including `escalate_to` once it is escalated."""
    return policy.approvers + (policy.escalate_to if approval.review.is_escalated else [])


def policy_for_press(policies: Policies, approval: ApprovalRecord, press: ButtonPress) -> ApprovalSettings:
    """Return the request's policy. Raises Objection unless this person may press this button of this card now."""
    try:
        policy = policies.for_card(approval.request)
    except ConfigError as error:
        raise Objection(f"Nobody can decide this now: {error.problem}") from None
    if platform_of(press.place) != platform_of(approval.place) or not press.user.is_among(approvers(approval, policy)):
        raise Objection("You are not an approver for this request, so your press does not count.")
    if approval.status != "pending":
        raise Objection(f"This request is already decided. {cards.outcome(approval)}.")
    if press.user.id == approval.asker.id and not policy.self_approval:
        raise Objection("You cannot decide your own request. Another approver has to.")
    if press.button not in [button.id for button in cards.card(approval).buttons]:
        if approval.request.unknown:
            change = "The first attempt went on after this card was posted. Check again."
        else:
            change = "The request was edited before your press arrived."
        raise Objection(f"{change} Read the card again.")
    return policy


def require_possible(connection: Connection, approval: ApprovalRecord, choice: str) -> None:
    """Raise Objection if the choice could repeat an action, cancel one that may still happen, or bypass a block."""
    if choice in ("again", "cancel"):
        step = approval.step.removesuffix(checkpoints.UNKNOWN_OUTCOME.suffix)
        _require_attempt_over(connection, in_flight.name_of(approval.run_id, step))
    if choice in RUNS_THE_ACTION and flags.is_blocked(connection, approval.asker.id):
        raise Objection("This person is blocked, so nothing is done for them. An admin can unblock them.")


def _require_attempt_over(connection: Connection, attempt: str) -> None:
    if in_flight.is_open(attempt):
        raise Objection("The first attempt is still running. Wait until it ends, or restart the process that runs it.")
    if is_postgres(connection):
        from ...memory.database.postgres import attempt_locks

        if attempt_locks.is_held(connection, attempt):
            raise Objection("A worker may still be running the first attempt. Wait, or kill the worker that hangs.")


def needs_quorum(approval: ApprovalRecord, choice: str) -> bool:
    """Whether this choice needs the votes of a quorum, and not just one approver's press.

    Running the action does. So does Mark as done after a restore, because it lets a run go on past an approval that
    nobody is known to have given.
    """
    return choice in RUNS_THE_ACTION or (choice == "done" and approval.request.is_restored)


def voted_for(choice: str) -> str:
    """Return the choice as `Review.voted_for` stores it, which is empty for running the action."""
    return "" if choice in RUNS_THE_ACTION else choice


def votes_that_count(
    approval: ApprovalRecord, policy: ApprovalSettings, choice: str, voters: Sequence[User]
) -> list[User]:
    """Return those who have voted for this choice and are still approvers.

    `voters` are the earlier voters, with the groups that they are in now.
    """
    if approval.review.voted_for != voted_for(choice):
        return []
    voted = {person.id for person in approval.review.votes}
    return [person for person in voters if person.id in voted and person.is_among(approvers(approval, policy))]


def try_rule_approval(
    connection: Connection, settings: Settings, policies: Policies, approval: ApprovalRecord
) -> bool | str:
    """Check whether a `quorum: 0` rule approves the request, and if so count it against the asker's daily limit.

    Returns True if it is approved, and False if no such rule applies. If one applies but may not be used, returns a
    note for the card that says why.
    """
    request = approval.request
    asker = approval.asker
    if request.unknown or policies.of(request).quorum:
        return False
    if is_playground(approval.place):
        return True
    if flags.is_blocked(connection, asker.id):
        return "A rule would approve this, but the person is blocked."
    if tombstones.time_of(connection, "carried out", fingerprint(asker, request)):
        return "A rule would approve this, but an equal request was carried out before an erasure or a restore."
    most = settings.limits.rule_approvals_per_day
    if not usage.admit(connection, "rule approvals", asker.id, approval.id, most, usage.DAY):
        return f"A rule would approve this, but has approved {most} of theirs in a day (limits.rule_approvals_per_day)."
    return True


def fingerprint(asker: User, request: ApprovalRequest) -> list[object]:
    """Return the values that make two requests equal: the asker, the action and the arguments."""
    return [asker.id, request.action, request.arguments]
