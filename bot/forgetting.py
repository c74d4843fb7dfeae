"""Forgetting a person on request, and everything past the retention period."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable

from sqlalchemy import Connection

from ..config import wording
from ..config.errors import describe
from ..memory import approvals, asks, audit, handovers, outbox
from ..memory.approvals import Approval
from ..memory.database import Database
from ..memory.erasing import Erasure
from ..memory.messages import Outgoing
from . import asking

LONGEST_PAUSE_SECONDS = 6 * 3600  # rewriting the file is not worth doing more often

log = logging.getLogger(__name__)


async def forget(database: Database, user_id: str) -> str:
    """Returns the receipt."""
    counts = await database.write(_erase_person, user_id)
    await database.scrub()
    if not counts:
        return "Nothing was stored about this person."
    return f"Erased: {', '.join(f'{what} ({count})' for what, count in counts.items())}.\n{wording.OUT_OF_REACH}"


def _erase_person(connection: Connection, user_id: str) -> Counter[str]:
    cancelled = _cancel(connection, approvals.pending_of_asker(connection, user_id), "its asker was forgotten")
    for handover in handovers.all_open(connection):
        if handover.customer.id == user_id:
            closed = Outgoing(text="This hand-over was closed: its customer was forgotten.", verbatim=True)
            outbox.edit(connection, handover.card_place, handover.id, closed, None)
    return cancelled + _then_show_next_questions(connection, lambda: Erasure(connection).of_person(user_id))


def _erase_old(connection: Connection, moment: float) -> Counter[str]:
    _cancel(connection, approvals.pending_of_runs_before(connection, moment), "it is past the retention period")
    return _then_show_next_questions(connection, lambda: Erasure(connection).before(moment))


def _then_show_next_questions(connection: Connection, erase: Callable[[], Counter[str]]) -> Counter[str]:
    counts = erase()
    for conversation, turn in asks.held_up(connection):
        asking.show_next(connection, conversation, turn)
    return counts


def _cancel(connection: Connection, waiting: list[Approval], reason: str) -> Counter[str]:
    for approval in waiting:
        audit.record(connection, approval, "cancelled", None)
        outbox.edit(
            connection,
            approval.place,
            approval.id,
            Outgoing(text=f"This request was cancelled: {reason}.", verbatim=True),
            None,
        )
    return Counter({"waiting requests cancelled": len(waiting)})


async def keep_retention(database: Database, seconds: float) -> None:
    while True:
        try:
            if counts := await database.write(_erase_old, time.time() - seconds):
                await database.scrub()
                log.info("Past the retention period, and erased: %d messages", counts["messages"])
        except Exception as error:
            log.error("What is past the retention period could not be erased: %s", describe(error))
        await asyncio.sleep(min(seconds / 4, LONGEST_PAUSE_SECONDS))
