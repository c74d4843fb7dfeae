"""Stores each conversation's messages. The window of recent turns is chosen when reading, so nothing is deleted."""

import time
from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy import Connection, Row, Select, bindparam, delete, func, insert, select, update

from ..database import locks
from ..database.prepared import Prepared, add_row, rows_with
from ..database.tables import memories, messages, summaries
from ..database.tables import runs as run_table
from ..messages import Attachment, Message, ToolCall
from ..records import runs
from ..records.runs import StoredRun
from . import block_store, word_index
from .lines import since_reset


def add(connection: Connection, run: StoredRun, turn: int, message: Message, files: Sequence[Attachment] = ()) -> None:
    """Add one of a run's messages to its conversation's history."""
    _require_locks(connection, run.conversation, run.user.id)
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
    add_row(connection, messages, owner | content | about | files_column(files))


def _require_locks(connection: Connection, conversation: str, user_id: str) -> None:
    """Keep a conversation's and a person's ids in the order of their commits, for forwarding and for recall."""
    locks.require(connection, conversation, user_id)


def files_column(files: Sequence[Attachment]) -> dict[str, Any]:
    return {"files": [file.stored() for file in files]} if files else {}


def add_outside_runs(connection: Connection, conversation: str, audience: str | None, **line: Any) -> int:
    """Add a message that belongs to no run, and return its id.

    That is what staff wrote, or what was in a thread before the bot was called. `line` has the other columns.
    """
    _require_locks(connection, conversation, line["user_id"])
    row = {"conversation": conversation, "audience": audience or conversation, "run_id": "", "created": time.time()}
    return connection.execute(insert(messages).returning(messages.c.id), row | line).scalar_one()


def latest(connection: Connection, conversation: str, count: int) -> list[Row[*tuple[Any, ...]]]:
    """Return a conversation's last `count` messages, oldest first, without tool results."""
    query = select(messages).filter_by(conversation=conversation).where(messages.c.role != "tool")
    return list(connection.execute(query.order_by(messages.c.turn.desc(), messages.c.id.desc()).limit(count)))[::-1]


def of_turn(connection: Connection, conversation: str, turn: int) -> list[Row[*tuple[Any, ...]]]:
    return rows_with(connection, messages, conversation=conversation, turn=turn)


def written_after(
    connection: Connection, conversation: str, message_id: int, count: int
) -> list[Row[*tuple[Any, ...]]]:
    """Return the first `count` messages that customers have written to the bot since that message."""
    query = select(messages).filter_by(conversation=conversation, role="user")
    query = query.where(messages.c.id > message_id, messages.c.turn > 0)
    return list(connection.execute(query.order_by(messages.c.id).limit(count)))


def has_said(connection: Connection, conversation: str, text: str) -> bool:
    """Whether the bot has sent exactly this text in the conversation."""
    query = select(messages.c.id).filter_by(conversation=conversation, role="assistant", text=text)
    return connection.scalar(query.limit(1)) is not None


def has_bot_spoken(connection: Connection, conversation: str) -> bool:
    query = select(messages.c.id).filter_by(conversation=conversation, role="assistant", author="")
    return connection.scalar(query.limit(1)) is not None


def has_copy(connection: Connection, conversation: str, external_id: str) -> bool:
    """Whether a message from outside runs is in the conversation's history, by its id on the platform."""
    query = select(messages.c.id).filter_by(conversation=conversation, external_id=external_id)
    return connection.scalar(query.limit(1)) is not None


def copies_of(connection: Connection, external_id: str) -> list[Row[*tuple[Any, ...]]]:
    """Return the lines from outside runs that hold a message, by its id on the platform, oldest first."""
    return list(connection.execute(select(messages).filter_by(external_id=external_id).order_by(messages.c.id)))


def language_of(connection: Connection, user_id: str) -> str:
    """Return the language of a person's latest message, or "" if it is not known."""
    query = select(messages.c.run_id).filter_by(user_id=user_id).where(messages.c.run_id != "")
    run = runs.find(connection, id=connection.scalar(query.order_by(messages.c.id.desc()).limit(1)))
    return run.user.language if run else ""


def retract(connection: Connection, conversation: str, turn: int, text: str) -> None:
    """Replace the bot's messages in a turn with `text`, and delete what was made from them."""
    locks.require(connection, locks.EVERYTHING)
    said = {"conversation": conversation, "turn": turn, "role": "assistant"}
    block_store.drop_covering(connection, (messages.c.conversation == conversation) & (messages.c.turn == turn))
    connection.execute(delete(memories).where(memories.c.message_id.in_(select(messages.c.id).filter_by(**said))))
    connection.execute(delete(summaries).filter_by(conversation=conversation))
    word_index.drop(connection, select(messages.c.id).filter_by(**said))
    connection.execute(update(messages).filter_by(**said).values(text=text, is_indexed=None))
    # A provider's response holds the text that was said beside its calls.
    for row in connection.execute(select(messages.c.id, messages.c.call).filter_by(**said | {"role": "tool"})).all():
        call = ToolCall.model_validate(row.call).without_response()
        connection.execute(update(messages).filter_by(id=row.id).values(call=call.stored()))


def remove_run(connection: Connection, run: StoredRun) -> None:
    """Delete the message with which a run began, and its vector, because its turn starts over."""
    is_its = (
        (messages.c.conversation == run.conversation) & (messages.c.turn == run.turn) & (messages.c.run_id == run.id)
    )
    block_store.drop_covering(connection, is_its)
    connection.execute(delete(memories).where(memories.c.message_id.in_(select(messages.c.id).where(is_its))))
    word_index.drop(connection, connection.scalars(delete(messages).where(is_its).returning(messages.c.id)).all())


def set_tool_result(connection: Connection, run: StoredRun, turn: int, call: ToolCall, result: str) -> None:
    """Store a tool call's result. A call that waited for approval keeps its position, and gets its result there."""
    earlier = update(messages).where(messages.c.conversation == run.conversation, messages.c.turn >= run.turn)
    statement = earlier.filter_by(run_id=run.id, call_id=call.id).values(text=result)
    if not connection.execute(statement).rowcount:
        add(connection, run, turn, Message(role="tool", text=result, call=call))


def _window_query() -> Select[*tuple[Any, ...]]:
    line = messages.c
    reader = bindparam("reader", type_=messages.c.user_id.type)
    earlier = (line.conversation == bindparam("conversation")) & (line.turn < bindparam("before")) & since_reset(reader)
    latest = (
        select(line.turn)
        .where(earlier)
        .distinct()
        .order_by(line.turn.desc())
        .limit(bindparam("turns", type_=line.turn.type))
    )
    is_shown = (line.role != "tool") | (line.user_id == reader)
    about = (line.user_id.label("author"), line.author.label("name"), line.run_id.label("run"))
    query = select(*line["role", "text", "call", "turn"], *about)
    return query.where(earlier, line.turn.in_(latest), is_shown).order_by(line.turn, line.id)


_WINDOW = Prepared(_window_query())
_MESSAGES = TypeAdapter(list[Message], config=ConfigDict(defer_build=True))


def window(connection: Connection, conversation: str, before: int, turns: int, reader: str) -> list[list[Message]]:
    """The last whole turns before turn `before`, oldest first, without other people's tool calls."""
    by_turn: dict[int, list[Message]] = {}
    rows = _WINDOW(connection, {"conversation": conversation, "before": before, "turns": turns, "reader": reader})
    for message in _MESSAGES.validate_python(rows, from_attributes=True):
        by_turn.setdefault(message.turn, []).append(message)
    return list(by_turn.values())


def count_sent(connection: Connection, conversation: str, turn: int) -> int:
    """Count the messages that the bot has sent in this turn."""
    query = select(func.count()).select_from(messages).filter_by(conversation=conversation, turn=turn, role="assistant")
    return connection.scalar(query) or 0


def run_of_turn(connection: Connection, turn: int | None) -> str | None:
    """The id of the run to which a turn's messages belong."""
    return connection.scalar(select(messages.c.run_id).filter_by(turn=turn).limit(1))


def last_turn_with_message(connection: Connection, run: StoredRun) -> int | None:
    """The latest turn in which this run said something to its customer."""
    said = select(messages.c.turn).filter_by(conversation=run.conversation, run_id=run.id, role="assistant")
    return connection.scalar(said.order_by(messages.c.id.desc()).limit(1))


def direct_run_of(connection: Connection, user_id: str) -> StoredRun | None:
    """Return a person's latest run in a direct message, if they have had one."""
    is_direct = select(run_table.c.id).where(run_table.c.id == messages.c.run_id, run_table.c.audience.is_(None))
    query = select(messages.c.run_id).filter_by(user_id=user_id).where(is_direct.exists())
    return runs.find(connection, id=connection.scalar(query.order_by(messages.c.id.desc()).limit(1)))


def conversations_of(connection: Connection, user_id: str) -> list[str]:
    """Return the conversations in which a person has taken part, the latest first."""
    query = select(messages.c.conversation).filter_by(user_id=user_id).group_by(messages.c.conversation)
    return list(connection.scalars(query.order_by(func.max(messages.c.id).desc())))
