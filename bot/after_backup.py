"""Brings into a restored backup what must not be lost with the data that it replaces.

That is the erasures and blocks, which messages have been answered, and who is still waiting for something.
"""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ..config import wording
from ..memory import aftermath, approvals, handovers, ledger, marks, outbox, runs, tombstones
from ..memory.aftermath import Traffic
from ..memory.ledger import Ledger
from ..memory.messages import Outgoing
from ..memory.outbox import NOBODY, Owner
from . import actions, forgetting
from .approvals import cards, gate
from .desk import cards as handover_cards

CLOSED = "Closed: this began after the backup that has been restored. Its customer has been told."
CHECK = " Check whether it took effect."


@dataclass(frozen=True)
class Open:
    """A run or a hand-over that had not ended. `cards` are each an outbox row and what that card should now say."""

    id: str
    place: str
    owner: Owner
    account: str
    cards: list[tuple[aftermath.Row, Outgoing]]


@dataclass(frozen=True)
class Replaced:
    """With no `traffic` the data was lost, and only the ledger's file is known."""

    ledger: Ledger
    traffic: Traffic | None = None
    open: list[Open] = field(default_factory=list[Open])
    carried_out: list[tuple[Any, float | None]] = field(default_factory=list[tuple[Any, float | None]])


def read(connection: Connection, backed_up: float) -> Replaced | None:
    """None for a database on which no bot has run, which may be a new one in place of one that was lost."""
    known, traffic = ledger.read(connection), aftermath.read(connection, backed_up)
    if not (traffic.marks or known.keys or known.blocks):
        return None
    still_open = [_open_run(connection, run) for run in runs.unfinished(connection) if run.status != "failed"]
    for handover in handovers.all_open(connection):
        shown = _closed(connection, handover.id, handover_cards.card(handover), CLOSED)
        still_open.append(Open(handover.id, handover.place, handover.data_owner, "", shown))
    paid = approvals.carried_out_since(connection, backed_up)
    carried_out = [(gate.fingerprint(one.asker, one.request), one.carried_out) for one in paid]
    return Replaced(known, traffic, still_open, carried_out)


def _open_run(connection: Connection, run: runs.StoredRun) -> Open:
    done = [action for action in actions.of_run(connection, run.id) if action.is_gated]
    shown: list[tuple[aftermath.Row, Outgoing]] = []
    for approval in approvals.of_run(connection, run.id):
        if approval.status == "pending" or approval.carried_out is None:
            is_in_doubt = any(action.state != "done" for action in done)
            card = (
                Outgoing(text="A request of an erased person.", verbatim=True) if run.to_erase else cards.card(approval)
            )
            shown += _closed(connection, approval.id, card, CLOSED + CHECK if is_in_doubt else CLOSED)
    return Open(run.id, run.place, NOBODY if run.to_erase else Owner(run.user.id), actions.account(done), shown)


def _closed(connection: Connection, key: str, card: Outgoing, status: str) -> list[tuple[aftermath.Row, Outgoing]]:
    row = aftermath.letter_row(connection, key)
    return [(row, card.model_copy(update={"buttons": (), "status": status}))] if row else []


def apply(connection: Connection, replaced: Replaced) -> int:
    """Returns how many conversations are told that what they waited for is lost."""
    forgetting.in_copy(connection, replaced.ledger)
    marks.put(connection, forgetting.TO_FINISH, time.time())
    marks.remove_all(connection, marks.FIRST_START)  # with no better knowledge, nothing old is fetched
    if replaced.traffic:
        aftermath.carry_over(connection, replaced.traffic)
    for fingerprint, when in replaced.carried_out:
        tombstones.add(connection, "carried out", fingerprint, when)
    lost = [one for one in replaced.open if not (runs.exists(connection, one.id) or handovers.find(connection, one.id))]
    for one in lost:
        for row, card in one.cards:
            sent = {"status": "sent", "user_id": one.owner.user_id, "body": card.stored()}
            aftermath.adopt(connection, row | sent)
            outbox.edit(connection, row["lane"], row["key"], card, one.owner)
        text = "\n".join(filter(None, [one.account, wording.LOST_IN_RESTORE]))
        outbox.post(connection, one.place, Outgoing(text=text), one.owner, None)
    return len({one.place for one in lost})
