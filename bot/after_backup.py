"""Brings into a restored backup what must not be lost with the data that it replaces.

That is the erasures and blocks, the audit record, which messages have been answered, what has been paid or may have
been, and who is still waiting for something.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ..config import wording
from ..memory import aftermath, approvals, handovers, inbox, ledger, marks, outbox, runs, tombstones
from ..memory.aftermath import Row, Traffic, WholeRun
from ..memory.approvals import Approval
from ..memory.erasing import Erasure
from ..memory.ledger import Ledger
from ..memory.messages import Outgoing
from ..memory.outbox import NOBODY, Owner
from . import actions, forgetting
from .approvals import cards, gate, requests
from .desk import cards as handover_cards

CLOSED = "Closed: this began after the backup that has been restored."


@dataclass(frozen=True)
class Open:
    """A run or a hand-over that had not ended. `cards` are each an outbox row and what that card should now say.

    `in_doubt` is the whole run, if an approved action of it may or may not have happened.
    """

    id: str
    place: str
    owner: Owner
    account: str
    cards: list[tuple[Row, Outgoing]]
    in_doubt: WholeRun | None = None


@dataclass(frozen=True)
class Replaced:
    """With no `traffic` the data was lost, and only the ledger's file is known.

    `requests` are those of the runs that are unfinished in the backup.
    `to_erase` are the ids of the requests that wait to be erased.
    """

    ledger: Ledger
    traffic: Traffic | None = None
    open: list[Open] = field(default_factory=list[Open])
    carried_out: list[tuple[Any, float | None]] = field(default_factory=list[tuple[Any, float | None]])
    audit: list[Row] = field(default_factory=list[Row])
    requests: list[Approval] = field(default_factory=list[Approval])
    to_erase: list[str] = field(default_factory=list[str])


def read(connection: Connection, backed_up: float, unfinished_in_backup: Collection[str]) -> Replaced | None:
    """None for a database on which no bot has run, which may be a new one in place of one that was lost."""
    known, traffic = ledger.read(connection), aftermath.read(connection, backed_up)
    if not (traffic.marks or known.keys or known.blocks):
        return None
    unfinished = runs.unfinished(connection)
    still_open = [one for run in unfinished if (one := _open_run(connection, run)).in_doubt or run.status != "failed"]
    for handover in handovers.all_open(connection):
        shown = _closed(connection, handover.id, handover_cards.card(handover))
        still_open.append(Open(handover.id, handover.place, handover.data_owner, "", shown))
    paid = approvals.carried_out_since(connection, backed_up)
    paid += [one for one in _requests_of(connection, [run.id for run in unfinished]) if one.status == "done"]
    return Replaced(
        known,
        traffic,
        still_open,
        [(gate.fingerprint(one.asker, one.request), one.carried_out) for one in paid],
        aftermath.audit_since(connection, backed_up),
        _requests_of(connection, unfinished_in_backup),
        [one.id for one in _requests_of(connection, runs.marked(connection))],
    )


def _requests_of(connection: Connection, run_ids: Collection[str]) -> list[Approval]:
    return [approval for run_id in run_ids for approval in approvals.of_run(connection, run_id)]


def _open_run(connection: Connection, run: runs.StoredRun) -> Open:
    done = [action for action in actions.of_run(connection, run.id) if action.is_gated]
    shown: list[tuple[Row, Outgoing]] = []
    for approval in approvals.of_run(connection, run.id):
        if approval.status == "pending" or approval.carried_out is None:
            erased = Outgoing(text="A request of an erased person.", verbatim=True)
            shown += _closed(connection, approval.id, erased if run.to_erase else cards.card(approval))
    whole = aftermath.read_run(connection, run.id) if any(action.state != "done" for action in done) else None
    return Open(run.id, run.place, NOBODY if run.to_erase else Owner(run.user.id), actions.account(done), shown, whole)


def _closed(connection: Connection, key: str, card: Outgoing) -> list[tuple[Row, Outgoing]]:
    row = aftermath.letter_row(connection, key)
    return [(row, card.model_copy(update={"buttons": (), "status": CLOSED}))] if row else []


def apply(connection: Connection, replaced: Replaced) -> int:
    """Returns how many conversations are told that what they waited for is lost."""
    last_audited = aftermath.last_audited(connection)
    forgetting.in_copy(connection, replaced.ledger)
    aftermath.add_to_audit(connection, [row for row in replaced.audit if row["time"] > last_audited])
    marks.put(connection, forgetting.TO_FINISH, time.time())
    marks.remove_all(connection, marks.FIRST_START)  # with no better knowledge, nothing old is fetched
    if replaced.traffic:
        aftermath.carry_over(connection, replaced.traffic)
    for fingerprint, when in replaced.carried_out:
        tombstones.add(connection, "carried out", fingerprint, when)
    told: set[str] = set()
    for one in replaced.open:
        is_in_backup = runs.exists(connection, one.id) or handovers.find(connection, one.id)
        if is_in_backup or not one.in_doubt:
            _close_newer_cards(connection, one)
        if not (is_in_backup or one.in_doubt):
            text = "\n".join(filter(None, [one.account, wording.LOST_IN_RESTORE]))
            outbox.post(connection, one.place, Outgoing(text=text), one.owner, None)
            told.add(one.place)
    return len(told)


def _close_newer_cards(connection: Connection, one: Open) -> None:
    for row, card in one.cards:
        if not (approvals.find(connection, row["key"]) or handovers.find(connection, row["key"])):
            aftermath.adopt(connection, row | {"status": "sent", "user_id": one.owner.user_id, "body": card.stored()})
            outbox.edit(connection, row["lane"], row["key"], card, one.owner)


def keep_runs_in_doubt(connection: Connection, replaced: Replaced) -> int:
    """Those that are newer than the backup go on as they stood, so that staff settle them. Returns how many."""
    kept = [one.in_doubt for one in replaced.open if one.in_doubt and not runs.exists(connection, one.id)]
    for whole in kept:
        aftermath.adopt_run(connection, whole)
        if not requests.has_outcome_unknown(connection, whole.run["id"]):
            inbox.add_resume(connection, whole.run["conversation"], whole.run["id"], is_retry=True)
    # The others' audit rows would have been blanked with their runs, which this data does not have.
    Erasure(connection).of_audit_of([one for one in replaced.to_erase if not approvals.find(connection, one)])
    return len(kept)
