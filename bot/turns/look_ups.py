"""The queries that nearly every turn makes, grouped so that `fetch_ahead` sends each group in one round trip.

Nothing here is needed for a right result. A query that is missing from a group only costs a round trip of its own.
"""

from sqlalchemy import Connection

from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.records import approvals, asks, facts, flags, handovers, runs, sessions
from ...memory.records.runs import StoredRun
from ..outbound import streaming
from . import feedback


def for_admitting(connection: Connection, message: Incoming) -> None:
    flags.is_blocked(connection, message.user.id)
    inbox.waiting_in(connection, message.conversation, 2)
    inbox.written_after(connection, message)


def for_screening(connection: Connection, event: Event, message: Incoming) -> None:
    inbox.is_next(connection, event)
    flags.is_blocked(connection, message.user.id)
    flags.is_paused(connection, message.place)
    handovers.latest_in(connection, message.conversation)
    handovers.open_in(connection, message.conversation)
    asks.unanswered(connection, message.conversation)


def for_the_flow(connection: Connection, run: StoredRun, turn: int, window: int) -> None:
    transcript.window(connection, run.conversation, turn, window, run.user.id)
    flags.of_kind(connection, "notice")
    approvals.pending_of_asker(connection, run.user.id)
    feedback.unhelpful_answers(connection, run, ())
    sessions.load(connection, run)
    facts.has_any(connection, run.user.id)


def for_the_end(connection: Connection, run: StoredRun, turn: int) -> None:
    runs.find(connection, id=run.id)
    runs.outcome_and_seconds(connection, run.id)
    handovers.open_in(connection, run.conversation)
    asks.unanswered(connection, run.conversation)
    outbox.has(connection, streaming.key_of(run, turn))
