"""Stores a run's messages to its asker, in the outbox and in the history, inside the caller's transaction."""

from sqlalchemy import Connection

from ...memory.history import transcript
from ...memory.messages import Message, Outgoing
from ...memory.queues import outbox
from ...memory.records import handovers
from ...memory.records.runs import StoredRun
from .. import actions
from ..handovers import updates as handover_updates
from . import streaming


def to_customer(connection: Connection, run: StoredRun, turn: int, message: Outgoing, key: str | None = None) -> bool:
    """Queue a message to the asker, and add it to the history. Returns False while staff have the conversation.

    An answer is then dropped, but news of an action goes to the staff.
    """
    if run.is_muted:
        return True
    handover = handovers.silencing(connection, run.conversation)
    if handover:
        if turn != run.turn or actions.of_run(connection, run.id):
            text = f"The bot would have told the customer: {message.text}"
            handover_updates.under_card(connection, handover, text, run.owner)
        return False
    outbox.post(connection, run.place, message, run.owner, turn, key)
    transcript.add(connection, run, turn, Message(role="assistant", text=message.text))
    return True


def end_turn(connection: Connection, run: StoredRun, turn: int, reply: Outgoing | None) -> bool:
    """Queue a turn's final reply, which replaces its preview. Returns False if staff have silenced the bot."""
    if run.is_muted:  # its preview has become the reply that the customer got, and must stay
        return True
    is_queued = streaming.finish(connection, run, turn, reply)
    if reply and is_queued:
        transcript.add(connection, run, turn, Message(role="assistant", text=reply.text))
    if is_queued or reply is None:
        return True
    return to_customer(connection, run, turn, reply)
