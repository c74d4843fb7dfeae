"""Keeps the new text of a message that the customer's side has edited, so that staff see it."""

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.records import flags, handovers
from . import lifecycle

MARK = "(edited)"
MOST_KEPT = 5  # edits of one message, until staff have it. After that the rate of forwarding bounds them.


def add(connection: Connection, settings: Settings, message: Incoming) -> None:
    """Add the new text to each conversation that holds the message, and forward it where staff have that.

    It is erased together with the message.
    """
    event = inbox.find(connection, message.id)
    if event is None or flags.is_blocked(connection, message.user.id):
        return
    text = f"{MARK} {message.text}"
    copies = [row for row in transcript.copies_of(connection, message.id) if row.role == "user"]
    if copies and copies[-1].text == text:
        return
    conversations = {row.conversation for row in copies}
    if event.lane and event.kind != "command" and "ignored" not in event.body:
        conversations.add(event.lane)
    line = {"user_id": message.user.id, "author": message.user.name, "role": "user", "text": text}
    line |= {"turn": event.body.get("joined", event.id), "external_id": message.id}
    for conversation in conversations:
        if len(copies) < MOST_KEPT or handovers.open_in(connection, conversation):
            transcript.add_outside_runs(connection, conversation, message.audience, **line)
            lifecycle.customer_wrote(connection, settings, conversation, needs_answer=False)
