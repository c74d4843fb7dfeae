"""Puts a stretch of a conversation in order: what each person wrote, what the customer was sent, and who did what."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection

from ...memory.history import browse
from ...memory.messages import STAFF, Outgoing
from ...memory.queues import outbox
from ...memory.records import approvals, audit, handovers, runs
from ...memory.records.handovers import Handover
from ..admin import run_trace
from ..admin.run_trace import Trace
from ..approvals import cards as approval_cards
from ..formatting import as_shown
from ..handovers import cards as handover_cards
from .rendering import NEWEST, address
from .viewer import Viewer

MESSAGES = 30

Position = tuple[int, int]
"""A message's turn and its id, by which a conversation is ordered."""

END: Position = (NEWEST, 0)
_DELIVERY = {"pending": "not sent yet", "failed": "not delivered"}


@dataclass
class Item:
    """A message, or an event that the customer does not see. `trace` follows the last message of its run."""

    time: float
    kind: Literal["customer", "bot", "staff", "event"]
    who: str
    text: str
    link: str = ""
    position: Position | None = None
    sent: Outgoing | None = None
    delivery: str = ""
    trace: Trace | None = None


@dataclass
class Stretch:
    """A page of a conversation. There is more before the position `earlier`, and from `later` on."""

    items: list[Item] = field(default_factory=list[Item])
    earlier: Position | None = None
    later: Position | None = None
    is_shared: bool = False
    """Whether it is in a channel, where others may have written what the bot did not keep."""


def read(connection: Connection, viewer: Viewer, conversation: str, before: Position = END) -> Stretch:
    """Return the latest messages before a position, with all that happened among them.

    For a conversation that the viewer may not read, the turns' steps and passages are left out.
    """
    rows = browse.transcript(connection, conversation, before, MESSAGES + 1)
    has_earlier, rows = len(rows) > MESSAGES, rows[-MESSAGES:]
    following = browse.message_after(connection, conversation, before, 0)
    since = min(row.created for row in rows) if has_earlier else 0
    until = following.created if following else math.inf
    cases = handovers.all_in(connection, conversation)
    items = [_message(row, cases) for row in rows]
    last_of_run = {row.run_id: item for row, item in zip(rows, items, strict=True) if row.run_id}
    places = {conversation, *(case.place for case in cases)}
    others = [item for case in cases for item in _case_events(connection, case)]
    for run_id, item in last_of_run.items():
        run = runs.find(connection, id=run_id)
        if run:
            item.trace = run_trace.of(connection, run) if viewer.may_read(conversation) else None
            places.add(run.place)
            others += _request_events(connection, viewer, run_id)
    if rows or cases:
        others += _with_deliveries(connection, items, places, since)
    items += [item for item in others if since <= item.time < until]
    earlier = (rows[0].turn, rows[0].id) if has_earlier else None
    later = following and (following.turn, following.id)
    return Stretch(sorted(items, key=lambda item: item.time), earlier, later, any(row.audience for row in rows))


def _message(row: Any, cases: Sequence[Handover]) -> Item:
    position = (row.turn, row.id)
    if row.role == "user":
        link = address("/customers/view", id=row.user_id)
        return Item(row.created, "customer", row.author or row.user_id, row.text, link, position)
    if row.author == STAFF:
        owners = {case.owner.id: case.owner.name for case in cases if case.owner}
        name = row.staff_name or owners.get(row.author_id) or row.author_id or "Staff"
        return Item(row.created, "staff", name, row.text, position=position)
    return Item(row.created, "bot", row.author or "Bot", row.text, position=position)


def _with_deliveries(connection: Connection, items: Sequence[Item], places: set[str], since: float) -> Iterator[Item]:
    """Give each of our messages what was sent for it. Yield what is not in the history, such as a notice."""
    for entry, status in outbox.sent_to(connection, places, since):
        if entry.message.verbatim:  # a card, which in the terminal shares the customer's place
            continue
        ours = (item for item in items if item.kind != "customer" and item.sent is None and item.text)
        alike = [item for item in ours if entry.message.text.endswith(item.text)]
        alike.sort(key=lambda item: abs(item.time - entry.created))
        item = alike[0] if alike else Item(entry.created, "bot", "Bot", entry.message.text)
        item.sent, item.delivery = entry.message, _DELIVERY.get(status, "")
        if not alike:
            yield item


def _case_events(connection: Connection, case: Handover) -> Iterator[Item]:
    link = address("/inbox/case", id=case.id)
    yield Item(case.created, "event", "", f"Handed over: {handover_cards.reason_of(case)}", link)
    for row in audit.presses_about(connection, case.customer.id):
        choice = row["action"].removeprefix("hand-over:")
        case_id, _, particulars = row["detail"].partition(" ")
        if case_id == case.id and choice not in ("reply", "suggest", "resolve"):
            label = handover_cards.LABELS.get(choice, choice)
            yield Item(row["time"], "event", row["person_name"] or row["person_id"], f"chose {label} {particulars}")
    if not case.is_open:
        yield Item(case.closed or case.created, "event", "", handover_cards.status_text(case), link)


def _request_events(connection: Connection, viewer: Viewer, run_id: str) -> Iterator[Item]:
    for request in filter(viewer.may_read_request, approvals.of_run(connection, run_id)):
        link = address("/approvals/view", id=request.id)
        as_asked = approval_cards.summary_of(request.original)
        what = (
            "Outcome unknown, so an approver is asked what to do" if request.original.unknown else "Approval asked for"
        )
        yield Item(request.created, "event", "", f"{what}: {as_asked}", link)
        rows = audit.of_request(connection, request.id)
        decided = approval_cards.OUTCOMES[request.status]
        for row in rows:
            if row["event"] == decided:
                yield Item(row["time"], "event", "", approval_cards.outcome(request), link)
            elif row["event"] in ("edited", "noted"):
                text = row["detail"] if viewer.may_read_card(request) else f"Edited by {row['person_name']}"
                yield Item(row["time"], "event", "", f"{text}. Now {as_shown(row['arguments'])}", link)
            elif row["event"] in ("voted", "result", "late result"):
                who = row["person_name"] or row["person_id"] or "The action's"
                yield Item(row["time"], "event", who, f"{row['event']}: {row['detail']}", link)
