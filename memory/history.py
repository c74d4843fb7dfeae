"""What was said in each conversation. The window is chosen when reading, and nothing is deleted."""

import time

from sqlalchemy import Connection, func, insert, select, update

from .messages import Message, ToolCall
from .past import since_reset
from .runs import StoredRun
from .tables import messages


def add(connection: Connection, run: StoredRun, turn: int, message: Message) -> None:
    owner = {"conversation": run.conversation, "turn": turn, "run_id": run.id, "user_id": run.user.id}
    call, call_id = (message.call.stored(), message.call.id) if message.call else (None, None)
    content = {
        "role": message.role,
        "text": message.text,
        "call": call,
        "call_id": call_id,
        "created": time.time(),
    }
    about = {"author": run.user.name if message.role == "user" else "", "audience": run.audience or run.conversation}
    connection.execute(insert(messages), owner | content | about)


def set_tool_result(connection: Connection, run: StoredRun, turn: int, call: ToolCall, result: str) -> None:
    """A call that waited for approval keeps its place, and gets its real result there."""
    earlier = update(messages).where(messages.c.conversation == run.conversation, messages.c.turn >= run.turn)
    statement = earlier.filter_by(run_id=run.id, call_id=call.id).values(text=result, call=call.stored())
    if not connection.execute(statement).rowcount:
        add(connection, run, turn, Message(role="tool", text=result, call=call))


def window(connection: Connection, conversation: str, before: int, turns: int, reader: str) -> list[list[Message]]:
    """The last whole turns before turn `before`, oldest first, without other people's tool calls."""
    earlier = (messages.c.conversation == conversation) & (messages.c.turn < before) & since_reset(reader)
    latest = select(messages.c.turn).where(earlier).distinct().order_by(messages.c.turn.desc()).limit(turns)
    query = (
        select(messages)
        .where(earlier, messages.c.turn.in_(latest), (messages.c.role != "tool") | (messages.c.user_id == reader))
        .order_by(messages.c.turn, messages.c.id)
    )
    by_turn: dict[int, list[Message]] = {}
    for row in connection.execute(query):
        message = Message(
            role=row.role, text=row.text, call=row.call, author=row.user_id, run=row.run_id, turn=row.turn
        )
        by_turn.setdefault(row.turn, []).append(message)
    return list(by_turn.values())


def count_spoken(connection: Connection, conversation: str, turn: int) -> int:
    query = select(func.count()).select_from(messages).filter_by(conversation=conversation, turn=turn, role="assistant")
    return connection.scalar(query) or 0
