"""Stores a change to a hand-over, and shows it on the card and to the webhooks."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from ...config.addresses import is_local
from ...config.schema.settings import Settings
from ...memory.messages import Outgoing
from ...memory.queues import outbox
from ...memory.queues.outbox import Owner
from ...memory.records import handovers
from ...memory.records.handovers import Handover
from .. import webhooks
from . import cards, schedule


def change(connection: Connection, settings: Settings, handover: Handover, **changes: Any) -> Handover:
    """Store changes to a hand-over with its next deadline, and return the new value."""
    due = schedule.next_deadline(settings.staff, handover.model_copy(update=changes))
    changed = handovers.change(connection, handover, **changes, due=due)
    if cards.card(changed) != cards.card(handover):
        outbox.edit(connection, changed.card_place, changed.id, cards.card(changed), changed.data_owner)
    if _state(changed) != _state(handover):
        is_closing = handover.is_open and not changed.is_open
        announce(connection, changed, "closed" if is_closing else "updated")
    return changed


def _state(handover: Handover) -> dict[str, Any]:
    """Return what webhooks are told of a hand-over, as far as that can change."""
    waiting_on = "customer" if handover.closes_at else "us"
    return {
        "status": "open" if handover.is_open else handover.ending or handover.status,
        "priority": handover.priority,
        "owner": handover.owner and webhooks.person(handover.owner),
        "waiting_on": waiting_on if handover.is_open else None,
        "rating": {True: "good", False: "bad", None: None}[handover.is_rated_good],
    }


def announce(connection: Connection, handover: Handover, what: str, owner: Owner | None = None) -> None:
    """Queue the event `handover.WHAT`. Only `opened` holds what anyone has written."""
    data = {"id": handover.id, "link": handover.link, "ticket": handover.ticket or None} | _state(handover)
    if what == "opened":
        data |= {
            "reason": cards.reason_of(handover),
            "summary": cards.summary_of(handover),
            "tried": list(handover.tried),
            "customer": webhooks.person(handover.customer),
            "account": handover.account or None,
            "conversation": handover.conversation,
        }
    webhooks.emit(connection, handover.webhooks, f"handover.{what}", data, owner or handover.data_owner)


def under_card(
    connection: Connection,
    handover: Handover,
    text: str,
    owner: Owner,
    turn: int | None = None,
    mentions: Sequence[str] = (),
) -> None:
    """Post text in the thread under the card, or in the card's channel until the card has arrived."""
    if not is_local(handover.place):
        outbox.alert(connection, handover.thread or handover.card_place, text, owner, turn, mentions)


def tell_customer(connection: Connection, handover: Handover, text: str, turn: int | None = None) -> None:
    outbox.post(connection, handover.place, Outgoing(text=text), handover.data_owner, turn)
