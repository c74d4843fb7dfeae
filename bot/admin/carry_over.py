"""Brings into a restored backup what must not be lost with the data that it replaces.

That is the erasures, blocks and retractions, the saved answers, the audit record, which messages have been answered,
what has been paid or may have been, and who is still waiting for something.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ...config.wording import Wording
from ...memory.database import key_values
from ...memory.maintenance import ledger, since_backup
from ...memory.maintenance.erasure import Erasure
from ...memory.maintenance.ledger import Ledger
from ...memory.maintenance.since_backup import Progress, Row, Traffic, UnderWay, WholeRun
from ...memory.messages import Outgoing
from ...memory.queues import inbox, outbox
from ...memory.queues.outbox import NOBODY, Owner
from ...memory.records import (
    approvals,
    asks,
    facts,
    handovers,
    proposals,
    report_facts,
    runs,
    saved_answers,
    tombstones,
)
from ...memory.records.approvals import ApprovalRecord
from ...memory.records.handovers import QUOTING_FIELDS, Handover
from ...memory.records.report_facts import Fact
from ...memory.records.saved_answers import SavedAnswer
from .. import actions
from ..approvals import cards, gate, requests
from ..handovers import known
from . import forget, why
from .commands import customer_commands

CLOSED = "Closed: this began after the backup that has been restored."


@dataclass(frozen=True)
class Open:
    """A run or a hand-over that had not ended in the replaced data.

    `summary` tells the customer what came of the run's actions. `cards` are each a place, a key and what that card says
    once closed. `in_doubt` is the whole run, if an approved action of it may or may not have happened.
    """

    id: str
    place: str
    owner: Owner
    summary: str
    cards: list[tuple[str, str, Outgoing]]
    in_doubt: WholeRun | None = None
    language: str = ""


@dataclass(frozen=True)
class Replaced:
    """What a restore keeps of the data that it replaces.

    If `traffic` is None, that data was lost, and only the ledger's file is known.
    `requests` are those of the runs that are unfinished in the backup.
    `handovers` are those that are open in the backup, as they have become since.
    `answers` are those that staff have saved or changed since the backup.
    `decided_proposals` are the proposed answers that staff have accepted or dismissed.
    `facts` are what the reports count of the time since the backup.
    `to_erase` has each run that waits to be erased, with the ids of its requests.
    `quoting_others` are ended hand-overs in channels. Their cards may quote people whose erasure would miss them.
    `waiting_for_a_time` are the runs that wait for nothing else. Those that the backup lacks are copied in.
    """

    ledger: Ledger
    traffic: Traffic | None = None
    open: list[Open] = field(default_factory=list[Open])
    carried_out: list[tuple[Any, float | None]] = field(default_factory=list[tuple[Any, float | None]])
    audit: list[Row] = field(default_factory=list[Row])
    requests: list[ApprovalRecord] = field(default_factory=list[ApprovalRecord])
    to_erase: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    quoting_others: list[Open] = field(default_factory=list[Open])
    progress: Progress | None = None
    handovers: dict[str, Handover] = field(default_factory=dict[str, Handover])
    answers: list[SavedAnswer] = field(default_factory=list[SavedAnswer])
    decided_proposals: set[tuple[int, float]] = field(default_factory=set[tuple[int, float]])
    facts: list[Fact] = field(default_factory=list[Fact])
    waiting_for_a_time: list[WholeRun] = field(default_factory=list[WholeRun])


def read(connection: Connection, wording: Wording, backed_up: float, under_way: UnderWay) -> Replaced | None:
    """Collect what must be kept from the database that is being replaced.

    Returns None for a database on which no bot has run, which may be a new one in place of one that was lost.
    """
    erasures = ledger.read(connection)
    traffic = since_backup.read(connection, backed_up)
    if not (traffic.key_values or erasures.keys or erasures.blocks):
        return None
    unfinished = runs.unfinished(connection)
    still_open: list[Open] = []
    waiting_for_a_time: list[WholeRun] = []
    for run in unfinished:
        open_run = _open_run(connection, wording, run)
        if not open_run.in_doubt and _waits_only_for_a_time(connection, run):
            waiting_for_a_time.append(since_backup.read_run(connection, run.id))
        elif open_run.in_doubt or run.status != "failed":
            still_open.append(open_run)
    for handover in handovers.all_open(connection):
        still_open.append(_handover(handover))
    ended = handovers.closed_since(connection, backed_up)
    paid = approvals.carried_out_since(connection, backed_up)
    paid += [one for one in _requests_of(connection, [run.id for run in unfinished]) if one.status == "done"]
    return Replaced(
        ledger=erasures,
        traffic=traffic,
        open=still_open,
        carried_out=[(gate.fingerprint(one.asker, one.request), one.carried_out) for one in paid],
        audit=since_backup.audit_since(connection, backed_up),
        requests=_requests_of(connection, under_way.runs),
        to_erase={
            run_id: [one.id for one in approvals.of_run(connection, run_id)] for run_id in runs.marked(connection)
        },
        quoting_others=[_handover(one) for one in ended if one.audience],
        progress=since_backup.progress(connection, under_way),
        handovers={one.id: one for one in (handovers.find(connection, id) for id in under_way.handovers) if one},
        answers=[one for one in saved_answers.everything(connection) if one.saved > backed_up],
        decided_proposals=proposals.closed(connection),
        facts=report_facts.since(connection, backed_up, backed_up),
        waiting_for_a_time=waiting_for_a_time,
    )


def _has_pending_request(connection: Connection, run: runs.StoredRun) -> bool:
    return any(approval.status == "pending" for approval in approvals.of_run(connection, run.id))


def _waits_only_for_a_time(connection: Connection, run: runs.StoredRun) -> bool:
    waits_for_people = asks.unanswered_of(connection, run) or _has_pending_request(connection, run)
    return bool(run.wake_at and not (run.to_erase or waits_for_people))


def is_untouched(connection: Connection, replaced: Replaced, run: runs.StoredRun) -> bool:
    """Whether a run waits for its asker's confirmation or for a time, and has not moved since the backup."""
    is_confirming = any(ask.status == "confirming" for ask in asks.unanswered_of(connection, run))
    if replaced.progress is None or not (is_confirming or run.wake_at) or _has_pending_request(connection, run):
        return False
    return replaced.progress.step_counts.get(run.id) == len(runs.saved_steps(connection, run.id))


def _handover(handover: Handover) -> Open:
    closed = Outgoing(text=f"Hand-over. {CLOSED}", verbatim=True, link=handover.link)
    shown = [(handover.card_place, handover.id, closed)]
    return Open(handover.id, handover.place, handover.data_owner, "", shown, language=handover.customer.language)


def _requests_of(connection: Connection, run_ids: Collection[str]) -> list[ApprovalRecord]:
    return [approval for run_id in run_ids for approval in approvals.of_run(connection, run_id)]


def _open_run(connection: Connection, wording: Wording, run: runs.StoredRun) -> Open:
    done = actions.gated_of_run(connection, run.id)
    erased = Outgoing(text="A request of an erased person.", verbatim=True)
    closing: dict[str, Any] = {"buttons": (), "status": CLOSED}
    shown: list[tuple[str, str, Outgoing]] = []
    for approval in approvals.of_run(connection, run.id):
        if approval.status == "pending" or approval.carried_out is None:
            card = erased if run.to_erase else cards.card(approval)
            shown.append((approval.place, approval.id, card.model_copy(update=closing)))
    is_in_doubt = any(action.state != "done" for action in done)
    whole = since_backup.read_run(connection, run.id) if is_in_doubt else None
    owner = NOBODY if run.to_erase else Owner(run.user.id)
    summary = actions.summary_for_customer(wording.to(run.user), done)
    return Open(run.id, run.place, owner, summary, shown, whole, run.user.language)


def apply(connection: Connection, wording: Wording, replaced: Replaced) -> int:
    """Bring what was kept of the replaced data into the backup's copy.

    Returns how many conversations are told that what they waited for is lost.
    """
    last_audited = since_backup.last_audited(connection)
    forget.erase_in_copy(connection, wording, customer_commands(), replaced.ledger)
    for run_id in replaced.ledger.retractions:
        run = runs.find(connection, id=run_id)
        if run:
            why.retract_in_history(connection, wording, run)
    saved_answers.bring_up_to_date(connection, replaced.answers)
    proposals.close_in_copy(connection, replaced.decided_proposals)
    report_facts.keep_missing(connection, replaced.facts)
    since_backup.add_to_audit(connection, [row for row in replaced.audit if row["time"] > last_audited])
    key_values.put(connection, key_values.TO_FINISH, time.time())
    # Unless the replaced data says what has been answered, older messages are not backfilled.
    key_values.remove_all(connection, key_values.FIRST_START)
    if replaced.traffic:
        going_on = {one.id for one in _newer_and_in_doubt(connection, replaced)}
        since_backup.carry_over(connection, replaced.traffic, going_on)
    if replaced.progress:
        since_backup.skip_what_was_posted(connection, replaced.progress)
        for run_id in replaced.progress.ended_runs:
            _mute(connection, run_id)
    for fingerprint, when in replaced.carried_out:
        tombstones.add(connection, "carried out", fingerprint, when)
    for handover in handovers.all_open(connection):
        _bring_up_to_date(connection, handover, replaced.handovers.get(handover.id))
    facts.drop_removed(connection)
    known.drop_what_is_gone(connection)
    for one in replaced.quoting_others:
        _close_newer_cards(connection, one)
    told: set[str] = set()
    for one in replaced.open:
        is_in_backup = runs.exists(connection, one.id) or handovers.find(connection, one.id)
        if is_in_backup or not one.in_doubt:
            _close_newer_cards(connection, one)
        if not (is_in_backup or one.in_doubt):
            text = "\n".join(filter(None, [one.summary, wording.to(one).lost_in_restore]))
            outbox.post(connection, one.place, Outgoing(text=text), one.owner, None)
            told.add(one.place)
    return len(told)


def _bring_up_to_date(connection: Connection, handover: Handover, newer: Handover | None) -> None:
    """Give an open hand-over its newer owner, status and deadlines. What it quotes stays as the backup has it.

    If those are lost, the customer may have written since, so it waits on staff and does not close by itself.
    """
    if newer is None:
        changes = {"closes_at": 0, "snoozed_until": 0, "asked": handover.asked or time.time()}
    else:
        of_the_history = {*QUOTING_FIELDS, "facts", "episodes", "forwarded", "forward_at", "to_tell"}
        changes = {name: value for name, value in newer if name not in of_the_history}
        if not newer.is_open:
            handover = known.cleared(connection, handover)
    handovers.change(connection, handover, **changes | {"due": time.time()})


def _mute(connection: Connection, run_id: str) -> None:
    """Mute a run that has ended since the backup, and drop its questions, which have been answered.

    The run goes on, so that staff hear of its actions, but says nothing more to the customer.
    """
    run = runs.find(connection, id=run_id)
    if run:
        runs.note(connection, run.id, is_muted=True)
        for ask in asks.unanswered_of(connection, run):
            asks.drop(connection, ask)


def _close_newer_cards(connection: Connection, one: Open) -> None:
    """Close the posted cards whose request or hand-over is not in the backup."""
    for place, key, card in one.cards:
        if outbox.has(connection, key) and not (approvals.find(connection, key) or handovers.find(connection, key)):
            outbox.edit(connection, place, key, card, one.owner)


def _newer_and_in_doubt(connection: Connection, replaced: Replaced) -> list[Open]:
    return [one for one in replaced.open if one.in_doubt and not runs.exists(connection, one.id)]


def keep_runs_in_doubt(connection: Connection, replaced: Replaced) -> int:
    """Copy in the runs that are newer than the backup and have an action in doubt, and return how many.

    They go on from where they were, so that staff settle them.
    """
    kept = [one.in_doubt for one in _newer_and_in_doubt(connection, replaced) if one.in_doubt]
    for whole in kept:
        since_backup.adopt_run(connection, whole)
        if not requests.has_outcome_unknown(connection, whole.run["id"]):
            inbox.add_resume(connection, whole.run["conversation"], whole.run["id"], is_retry=True)
    return len(kept)


def keep_runs_waiting_for_a_time(connection: Connection, replaced: Replaced) -> None:
    """Copy in the runs that are newer than the backup and wait for a time. Nobody could ask for those again."""
    for whole in replaced.waiting_for_a_time:
        if not runs.exists(connection, whole.run["id"]):
            since_backup.adopt_run(connection, whole)


def erase_what_has_no_run(connection: Connection, replaced: Replaced) -> None:
    """Erase the rows that were waiting to be erased with a run or a request that the backup does not have."""
    erasure = Erasure(connection)
    for run_id, approval_ids in replaced.to_erase.items():
        erasure.erase_audit_of([one for one in approval_ids if not approvals.find(connection, one)])
        if not runs.exists(connection, run_id):
            erasure.erase_outbox_of(run_id)
