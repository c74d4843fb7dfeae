"""The life of an approval. Each method is one transaction, so card, audit record and run always agree."""

from collections.abc import Collection
from typing import cast

from sqlalchemy import Connection

from ..adapters.local import PLATFORM as LOCAL
from ..agents.flow import once, threads
from ..config.errors import ConfigError
from ..config.fields import platform_of
from ..memory import approvals, audit, history, inbox, outbox, runs
from ..memory.approvals import Approval, Request, Status
from ..memory.messages import Outgoing, Press, User
from ..memory.runs import Checkpoint, StoredRun
from . import cards, speech, wording
from .policies import Policies


class Approving:
    def __init__(self, policies: Policies) -> None:
        self._policies = policies

    def open(self, connection: Connection, run: StoredRun, turn: int, step: Checkpoint) -> Checkpoint | None:
        """Post the card. Returns a decision instead, if the request needs none."""
        request = Request.model_validate(step.value)
        policy = self._policies.of(request)
        pending = approvals.pending_of_asker(connection, run.user.id)
        if not request.unknown and any(_is_same(other, run, request) for other in pending):
            return runs.decision(step.key, {"action": "waiting"})
        if request.call:
            result = "outcome unknown; staff are checking" if request.unknown else "waiting for approval"
            history.set_tool_result(connection, run, turn, request.call, result)
        if request.unknown or all(other.run_id != run.id for other in pending):
            speech.tell(connection, run, turn, Outgoing(text=wording.CHECKING if request.unknown else wording.WAITING))
        place = run.place if platform_of(run.place) == LOCAL else policy.channel
        assert place is not None
        approval = approvals.create(
            connection, run, step.key, request, place, None if request.unknown else policy.timeout
        )
        audit.record(
            connection,
            approval,
            "outcome unknown" if request.unknown else "requested",
            run.user,
            request.unknown,
        )
        outbox.post(connection, place, cards.card(approval), turn, approval.id)
        return None

    def press(self, connection: Connection, approval: Approval, press: Press, pressed_at: float) -> None:
        choice = press.button.partition(":")[2]
        if approval.status == "pending" and approval.expires and approval.expires <= pressed_at:
            approval = self._settle(connection, approval, "timeout", None)
        if objection := self._objection(approval, press, choice):
            audit.record(connection, approval, "refused press", press.user, f"{choice}: {objection}")
            outbox.answer_privately(connection, press, objection)
        else:
            self._settle(connection, approval, cast(Status, choice), press.user)

    def _objection(self, approval: Approval, press: Press, choice: str) -> str | None:
        try:
            policy = self._policies.of(approval.request)
        except ConfigError as error:
            return f"Nobody can decide this now: {error.problem}"
        if platform_of(press.place) != platform_of(approval.place) or not press.user.is_among(policy.approvers):
            return "You are not an approver for this request, so your press does not count."
        if approval.status != "pending":
            return f"This request is already decided. {cards.outcome(approval)}."
        if press.user.id == approval.asker.id and not policy.self_approval:
            return "You cannot decide your own request. Another approver has to."
        if choice not in [button.id for button in cards.choices(approval)]:
            return "That button does not belong to this card."
        if choice == "again" and threads.is_alive(once.thread_name(approval.run_id, approval.step)):
            return "The first attempt is still running. Wait until it ends, or restart the bot."
        return None

    def expire(self, connection: Connection, platforms: Collection[str]) -> None:
        for approval in approvals.overdue(connection, platforms):
            self._settle(connection, approval, "timeout", None)

    def void(self, connection: Connection, run: StoredRun) -> None:
        """A failed run leaves no card to press. If it is retried, it asks again."""
        for approval in approvals.of_run(connection, run.id):
            if approval.status == "pending" and not approval.request.unknown:
                self._close(connection, approval, "void", None)
                runs.append(connection, run.id, [Checkpoint(approval.step, "void")])

    def _settle(self, connection: Connection, approval: Approval, status: Status, by: User | None) -> Approval:
        settled = self._close(connection, approval, status, by)
        runs.append(connection, approval.run_id, [runs.decision(approval.step, {"action": status})])
        inbox.add_resume(connection, approval.conversation, approval.run_id, decided=status)
        return settled

    def _close(self, connection: Connection, approval: Approval, status: Status, by: User | None) -> Approval:
        settled = approvals.settle(connection, approval.id, status, by)
        audit.record(connection, settled, status, by)
        outbox.edit(connection, settled.place, settled.id, cards.card(settled))
        return settled


def _is_same(other: Approval, run: StoredRun, request: Request) -> bool:
    """Within one run, equal requests are different places in it, such as two items of a batch."""
    asked = other.request
    return other.run_id != run.id and (asked.action, asked.arguments) == (request.action, request.arguments)
