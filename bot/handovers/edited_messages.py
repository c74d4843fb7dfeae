"""Shows staff the new text of a message that the customer's side has edited."""

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.records import flags, handovers
from . import lifecycle

MARK = "(edited)"
LOOKED_BACK = 50  # messages, for the author's name, which Slack's events lack


def conversations_with_staff(connection: Connection, message_id: str) -> list[str]:
    """Return the conversations that hold this message from the customer's side, and have an open hand-over."""
    event = inbox.find(connection, message_id)
    if event is None:
        return []
    conversations = [row.conversation for row in transcript.copies_of(connection, message_id) if row.role == "user"]
    if event.kind != "command" and "ignored" not in event.body:
        conversations.append(event.lane)
    return [one for one in dict.fromkeys(conversations) if handovers.open_in(connection, one)]


def forward(connection: Connection, settings: Settings, message: Incoming) -> None:
    """Add the new text to the history, and post it under the card. It is erased together with the message."""
    event = inbox.find(connection, message.id)
    text = f"{MARK} {message.text}"
    is_repeat = [row.text for row in transcript.copies_of(connection, message.id)][-1:] == [text]
    if event is None or is_repeat or flags.is_blocked(connection, message.user.id):
        return
    for conversation in conversations_with_staff(connection, message.id):
        said = transcript.latest(connection, conversation, LOOKED_BACK)
        name = next((row.author for row in said if row.user_id == message.user.id and row.role == "user"), "")
        line = {"user_id": message.user.id, "author": message.user.name or name, "role": "user", "text": text}
        turn = event.body.get("joined", event.id)
        transcript.add_outside_runs(
            connection, conversation, message.audience, turn=turn, external_id=message.id, **line
        )
        lifecycle.customer_wrote(connection, settings, conversation, needs_answer=False)
