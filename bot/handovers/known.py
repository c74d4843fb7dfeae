"""Shows the customer's facts and earlier conversations on an open hand-over's card, and keeps them up to date.

The card has those that may be recalled in its conversation, because staff's reply goes there.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.history import long_term
from ...memory.queues import outbox
from ...memory.records import facts, handovers
from ...memory.records.facts import KnownFact, Reader
from ...memory.records.handovers import Handover
from .. import episodes
from ..formatting import clock, shortened, visible
from . import cards

ROOM_FOR_FACTS = 600  # characters. Discord's whole message has 2,000.
LONGEST_FACT = 140


def reader_of(connection: Connection, handover: Handover) -> Reader:
    return long_term.reader(connection, handover.customer, handover.place, handover.audience, bool(handover.account))


def for_new_card(connection: Connection, settings: Settings, handover: Handover) -> dict[str, Any]:
    """Return the fields `facts` and `episodes` of a hand-over."""
    return _lines(connection, handover, settings.memory.facts, settings.memory.recall)


def show_changes(connection: Connection, changed: Sequence[KnownFact]) -> None:
    """Update the cards on which these facts show, or have shown: their owners', and their colleagues'."""
    cards_of_owners = [handovers.open_of(connection, user_id) for user_id in {fact.user_id for fact in changed}]
    channels = {fact.audience for fact in changed if fact.is_shared}
    cards_in_channels = [handovers.open_to(connection, channel) for channel in channels]
    for handover in {one.id: one for one in chain(*cards_of_owners, *cards_in_channels)}.values():
        _show(connection, handover, _lines(connection, handover, True, False), on_platform=True)


def drop_what_is_gone(connection: Connection, on_platform: bool = True) -> None:
    """Update every card that shows facts or episodes, after some have been erased, retracted or reset."""
    for handover in handovers.all_open(connection):
        lines = _lines(connection, handover, bool(handover.facts), bool(handover.episodes))
        _show(connection, handover, lines, on_platform)


def cleared(connection: Connection, handover: Handover) -> Handover:
    """Drop the lines of a hand-over that is about to close, since nothing would erase them afterwards."""
    return _show(connection, handover, {"facts": (), "episodes": ()}, on_platform=False)


def _show(connection: Connection, handover: Handover, lines: dict[str, Any], on_platform: bool) -> Handover:
    if all(getattr(handover, name) == own for name, own in lines.items()):
        return handover
    changed = handovers.change(connection, handover, **lines)
    outbox.rewrite(connection, changed.card_place, changed.id, cards.card(changed), changed.data_owner, on_platform)
    return changed


def _lines(connection: Connection, handover: Handover, with_facts: bool, with_episodes: bool) -> dict[str, Any]:
    if not (with_facts or with_episodes):
        return {}
    reader = reader_of(connection, handover)
    facts.require_locks(connection, reader)
    lines: dict[str, Any] = {}
    if with_facts:
        lines["facts"] = _fact_lines(facts.shown_to(connection, reader), reader.user_id)
    if with_episodes:
        earlier = episodes.before(connection, reader, handover.conversation)
        lines["episodes"] = tuple(f"{_day(one.date)}  {shortened(one.asked, 80)} → {one.ending}" for one in earlier)
    return lines


def _fact_lines(shown: Sequence[KnownFact], customer_id: str) -> tuple[str, ...]:
    lines: list[str] = []
    for fact in shown:
        by = ", by staff" if fact.is_by_staff else "" if fact.user_id == customer_id else f", from {fact.author}"
        line = visible(f"{fact.topic}: {shortened(fact.text, LONGEST_FACT)} ({_day(clock(fact.written))}{by})")
        if sum(map(len, [*lines, line])) > ROOM_FOR_FACTS:
            return (*lines, f"and {len(shown) - len(lines)} more, under {cards.LABELS['facts']}")
        lines.append(line)
    return tuple(lines)


def _day(moment: str) -> str:
    return moment.partition(" ")[0]
