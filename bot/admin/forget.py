"""Decides what an erasure ends and what it waits for. Each public function is one transaction.

A run is marked to be erased, and is erased once it is settled. `eraser.py` comes back for those that have to wait.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from ...config.addresses import PLAYGROUND, is_local, platform_of
from ...config.errors import ConfigError
from ...config.schema.settings import Settings
from ...config.wording import Wording, filled
from ...memory.database import key_values
from ...memory.history import transcript
from ...memory.maintenance.erasure import Erasure
from ...memory.maintenance.ledger import Comparison, Ledger
from ...memory.messages import Outgoing
from ...memory.queues import inbox, outbox
from ...memory.queues.outbox import NOBODY
from ...memory.records import approvals, asks, audit, handovers, runs, tombstones, usage
from ...memory.records.approvals import ApprovalRecord
from ...memory.records.runs import StoredRun
from .. import actions
from ..approvals import cards, draft_mode, gate, questions, requests
from ..approvals.policies import Policies
from ..handovers import cards as handover_cards
from ..handovers import known
from ..handovers import schedule as handover_schedule
from ..handovers import updates as handover_updates
from ..outbound import streaming

DOUBT_SECONDS = 86400  # for staff to look into an alert of an unknown outcome, which has no card to settle

# Keys of flags in `key_values`. Each holds the time of the latest erasure that has not been followed up.
TO_REWRITE = "erasure_to_rewrite"  # and the database may still hold deleted bytes


@dataclass(frozen=True)
class Receipt:
    """What an erasure of a person removed, and what it kept. `unsettled` counts the runs that have to wait."""

    counts: dict[str, int]
    unsettled: int = 0
    kept_decisions: bool = False

    def with_counts(self, more: dict[str, int]) -> "Receipt":
        return replace(self, counts=self.counts | more)

    def text(self, wording: Wording) -> str:
        if not (self.counts or self.unsettled or self.kept_decisions):
            return "Nothing was stored about this person."
        erased = ", ".join(f"{what} ({count})" for what, count in self.counts.items()) or "nothing"
        lines = [f"Erased: {erased}."]
        if self.unsettled:
            lines.append(filled(wording.kept_until_settled, count=self.unsettled))
        if self.kept_decisions:
            lines.append(
                "Kept: your decisions on other people's requests, and your work as staff. An admin can erase them."
            )
        return "\n".join([*lines, wording.out_of_reach])


def erase_person(
    connection: Connection,
    wording: Wording,
    customer_commands: Collection[str],
    policies: Policies | None,
    user_id: str,
    is_own_wish: bool,
) -> Receipt:
    """Erase a person, cancel their waiting requests, and return a receipt.

    Someone who asks for it themselves does not erase their decisions on other people's requests.
    """
    tombstones.add(connection, "person", user_id)
    if not is_own_wish:
        tombstones.add(connection, "decisions", user_id)
    erasure = Erasure(connection)
    cancelled = _erase_person(connection, wording, customer_commands, erasure, user_id, not is_own_wish, None)
    _finish(connection, erasure, policies, _unsettled(connection, None))
    counts: dict[str, int] = {}
    if cancelled:
        counts["waiting requests cancelled"] = cancelled
    counts |= erasure.counts
    _note_change(connection, needs_rewrite=bool(counts))
    left = [run for run in runs.marked_and_active(connection, 0) if run.user.id == user_id]
    kept_decisions = is_own_wish and audit.has_work_of(connection, user_id)
    return Receipt(counts, len(left), kept_decisions)


def erase_message(connection: Connection, policies: Policies, message_id: str) -> None:
    """Erase a message that was deleted on the platform. A turn that is answering it finishes first."""
    erasure = Erasure(connection)
    if not erasure.erase_message(message_id):
        return
    tombstones.add(connection, "message", message_id)
    _finish(connection, erasure, policies, _unsettled(connection, None))
    _note_change(connection, needs_rewrite=False)


def erase_before(
    connection: Connection, settings: Settings, policies: Policies, moment: float, platforms: Collection[str]
) -> int:
    """Erase what is older than `moment`, and return how many messages were erased.

    What is still open is ended first, and its people are told.
    """
    erasure = Erasure(connection)
    wording = settings.wording
    for handover in handovers.silent_since(connection, moment):
        if not handover.closes_at:
            text = "A hand-over that was waiting on us has been closed, because it is past memory.retention."
            mentions = handover_schedule.responsible(settings, handover)
            outbox.alert(connection, handover.card_place, text, NOBODY, None, mentions, handover.link)
        handover = known.cleared(connection, handover)
        ended = handovers.change(connection, handover, status="resolved", ending="retention", closed=time.time())
        handover_updates.announce(connection, ended.model_copy(update={"owner": None}), "closed", NOBODY)
        _close_card(
            connection, handover.card_place, handover.id, "This hand-over was closed: it is past the retention period."
        )
        closed = Outgoing(text=wording.to(handover.customer).handover_closed)
        outbox.post(connection, handover.place, closed, handover.data_owner, None)
    erasure.mark_runs_before(moment)
    for run in runs.marked_and_active(connection, time.time()):
        if run.to_erase == "age":
            requests.expire_all(connection, run)
            questions.expire_all(connection, wording, run)
    kept = _unsettled(connection, platforms)
    erasure.erase_before(moment, kept)
    tombstones.drop_carried_out_before(connection, moment)
    _finish(connection, erasure, policies, kept, on_platform=False)
    if erasure.counts:
        _note_change(connection, needs_rewrite=True)
    return erasure.counts["messages"]


def is_any_settled(connection: Connection, platforms: Collection[str]) -> bool:
    """Whether a run that had to wait can now be erased."""
    marked = runs.marked(connection)
    return bool(marked) and len(_unsettled(connection, platforms)) < len(marked)


def erase_settled_runs(connection: Connection, policies: Policies, platforms: Collection[str]) -> None:
    """Erase the marked runs that had to wait, and have been settled since."""
    kept = _unsettled(connection, platforms)
    is_about_a_person = any(run_id not in kept for run_id in runs.marked(connection, "person"))
    _finish(connection, Erasure(connection), policies, kept)
    _note_change(connection, needs_rewrite=is_about_a_person)


def erase_in_copy(
    connection: Connection,
    wording: Wording,
    customer_commands: Collection[str],
    ledger: Ledger,
    moment: float | None = None,
) -> bool:
    """Erase from a backup, or another copy, what the ledger says has been erased since.

    With `moment`, also erase what is older than that. Returns whether the copy changed. What looks unsettled in the
    copy has been settled since, unless the ledger says that it is kept.
    """
    erasure = Erasure(connection)
    comparison = Comparison(connection, ledger)
    settled: set[str] = set()
    for user_id in list(comparison.people()):
        if comparison.has_missed("person", user_id):
            is_by_admin = comparison.has_missed("decisions", user_id)
            _erase_person(connection, wording, customer_commands, erasure, user_id, is_by_admin, ledger.kept)
        settled |= set(runs.marked(connection, "person", user_id)) - set(ledger.kept)
    for message_id in comparison.missed_messages():
        erasure.erase_message(message_id)
    if moment:
        erasure.mark_runs_before(moment)
        settled |= set(runs.marked(connection, "age"))
    unsettled = _unsettled(connection, None) - settled
    kept = (unsettled | set(ledger.kept)) & set(runs.marked(connection))
    if moment:
        erasure.erase_before(moment, kept)
    _finish(connection, erasure, None, kept)
    comparison.merge()
    return erasure.has_changed


def _erase_person(
    connection: Connection,
    wording: Wording,
    customer_commands: Collection[str],
    erasure: Erasure,
    user_id: str,
    is_by_admin: bool,
    kept: Collection[str] | None,
) -> int:
    """Erase all of a person's data except their runs, which are marked to be erased.

    Returns how many waiting requests were cancelled. `kept` names the runs that must stay. It is given for a copy of
    the data, in which it cannot be worked out.
    """
    waiting = [one for one in approvals.pending_of_asker(connection, user_id) if one.awaits_approval]
    for own_id in (user_id, f"{PLAYGROUND}:{user_id}"):
        erasure.mark_runs_of(own_id)
    is_live = kept is None
    tells_customer = is_by_admin and is_live
    if kept is None:
        kept = _unsettled(connection, None)
    for approval in waiting:
        if approval.run_id in kept:
            requests.settle(connection, approval, "withdraw", None)
    to_tell = {runs.get(connection, one.run_id).place for one in waiting if one.run_id not in kept}
    for handover in handovers.open_of(connection, user_id):
        _close_card(
            connection, handover.card_place, handover.id, "This hand-over was closed: its customer was forgotten."
        )
        to_tell.add(handover.place)
        if is_live:
            runs.pass_to_staff_for_another(connection, handover.conversation, handover.created, user_id)
            ended = handover.model_copy(update={"status": "resolved", "ending": "erased", "owner": None})
            handover_updates.announce(connection, ended, "closed", NOBODY)
    if tells_customer:
        wording = wording.in_language(transcript.language_of(connection, user_id))
        for place in to_tell:
            outbox.post(connection, place, Outgoing(text=wording.erased_by_staff), NOBODY, None)
    _close_cards(connection, {*kept, *runs.marked(connection, "message"), *runs.marked(connection, "age")})
    for own_id in (user_id, f"{PLAYGROUND}:{user_id}"):
        erasure.erase_person(own_id, kept, customer_commands)
    if is_by_admin:
        erasure.erase_staff_work(user_id)
    return len(waiting)


def _unsettled(connection: Connection, platforms: Collection[str] | None) -> set[str]:
    """Return the ids of the marked runs that have to stay for now.

    `platforms` are those that this process serves, if that is known.
    """
    active = runs.marked_and_active(connection, time.time() - DOUBT_SECONDS)
    return {run.id for run in active if _is_unsettled(connection, run, platforms)}


def _is_unsettled(connection: Connection, run: StoredRun, platforms: Collection[str] | None) -> bool:
    if requests.has_outcome_unknown(connection, run.id):
        return True
    is_at_work = bool(inbox.unfinished_of_run(connection, run.conversation, run.id))
    is_sending = outbox.is_sending_for(connection, run.id)
    if run.to_erase == "person":  # it waits only for an action, and for the message that says how that went
        done = actions.of_run(connection, run.id)
        is_granted = any(_is_granted(approval) for approval in approvals.of_run(connection, run.id))
        is_in_doubt = run.created > time.time() - DOUBT_SECONDS and any(action.state != "done" for action in done)
        return is_in_doubt or (is_at_work and bool(done or is_granted)) or (is_sending and is_granted)
    if platforms is not None and is_local(run.place) and platform_of(run.place) not in platforms:
        return False  # nobody is at that terminal to be told
    return is_at_work or is_sending or run.status == "waiting"


def _is_granted(approval: ApprovalRecord) -> bool:
    return approval.status in ("approve", "again", "done", "cancel") and not draft_mode.is_draft(approval.step)


def _close_cards(connection: Connection, kept: Collection[str]) -> None:
    """Remove the previews and cancel the pending cards of the marked runs that are about to be erased."""
    for run in runs.marked_and_active(connection, time.time()):
        if run.id in kept:
            continue
        for event, _ in inbox.unfinished_of_run(connection, run.conversation, run.id):
            streaming.remove_preview(connection, run, event.id)
        for approval in approvals.of_run(connection, run.id):
            if approval.status == "pending":
                cancelled = approvals.settle(connection, approval.id, "cancel", None)
                audit.record(connection, cancelled, "cancelled", None)
                reason = "it is past the retention period" if run.to_erase == "age" else "its asker was forgotten"
                _close_card(connection, approval.place, approval.id, f"This request was cancelled: {reason}.")


def _close_card(connection: Connection, place: str, key: str, text: str) -> None:
    outbox.edit(connection, place, key, Outgoing(text=text, verbatim=True), NOBODY)


def _finish(
    connection: Connection, erasure: Erasure, policies: Policies | None, kept: Collection[str], on_platform: bool = True
) -> None:
    """Erase the marked runs that are not kept, and write again the cards that have lost something."""
    _close_cards(connection, kept)
    for approval in approvals.carried_out_of_erased(connection, kept):
        for request in (approval.original, approval.request):
            tombstones.add(connection, "carried out", gate.fingerprint(approval.asker, request), approval.carried_out)
    erasure.erase_marked_runs(kept)
    for run_id in runs.marked(connection, "message"):
        _withdraw_drafts(connection, run_id)
    for handover in filter(None, (handovers.find(connection, one) for one in erasure.changed_handovers)):
        card = handover_cards.card(handover)
        outbox.rewrite(connection, handover.card_place, handover.id, card, handover.data_owner, on_platform)
    known.drop_what_is_gone(connection, on_platform)
    for approval in filter(None, (approvals.find(connection, one) for one in erasure.changed_approvals)):
        card = cards.card(approval, _quorum(policies, approval))
        outbox.rewrite(connection, approval.place, approval.id, card, approval.owner, on_platform)
    for conversation, turn in asks.held_up(connection):
        questions.show_next(connection, conversation, turn)


def _withdraw_drafts(connection: Connection, run_id: str) -> None:
    """Withdraw the run's pending drafts, because a draft's card quotes the message that it answers."""
    for approval in approvals.of_run(connection, run_id):
        if approval.status == "pending" and draft_mode.is_draft(approval.step):
            requests.settle(connection, approval, "withdraw", None)


def _quorum(policies: Policies | None, approval: ApprovalRecord) -> int:
    """Return the quorum for a card's count of votes. Without a policy it is 1, for which no count is shown."""
    with suppress(ConfigError):
        return policies.for_card(approval.request).quorum if policies else 1
    return 1


def _note_change(connection: Connection, needs_rewrite: bool) -> None:
    """Set the flags that make the `Eraser` follow this erasure up."""
    usage.drop_old_admissions(connection)
    key_values.put(connection, key_values.TO_FINISH, time.time())
    if needs_rewrite:
        key_values.put(connection, TO_REWRITE, time.time())
