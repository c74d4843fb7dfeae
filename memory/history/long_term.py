"""A person's past beyond the window: what can be recalled, imported chats, summaries, and starting afresh."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select

from ..database import key_values
from ..database.prepared import Prepared, put_row, rows_with
from ..database.tables import askers, memories, messages, resets, summaries
from ..queues import inbox

IMPORTED = "imported"  # the audience of an imported chat, which no channel has
RETRACTED = "retracted"  # a mark: the time at which an answer was last rewritten
LOOKED_AT_A_TIME = 2000
MOST_RECALLED_FROM = 20_000  # a person's newest messages


@dataclass(frozen=True)
class HistoryLine:
    id: int
    external_id: str | None
    conversation: str
    turn: int
    role: str
    author: str
    text: str
    created: float


_SAID = [
    messages.c[name] for name in ("id", "external_id", "conversation", "turn", "role", "author", "text", "created")
]


def since_reset(user_id: str | ColumnElement[str]) -> ColumnElement[bool]:
    return messages.c.id > func.coalesce(select(resets.c.message_id).filter_by(user_id=user_id).scalar_subquery(), 0)


_PERSON = bindparam("person", type_=messages.c.user_id.type)
_REVISION = Prepared(
    select(func.count(), func.max(messages.c.id)).where(messages.c.user_id == _PERSON, since_reset(_PERSON))
)


def recallable(connection: Connection, user_id: str, audience: str | None) -> list[HistoryLine]:
    """With no audience, as in a direct message, all of a person's own turns. In order within each conversation."""
    query = select(*_SAID).where(messages.c.user_id == user_id, messages.c.role != "tool", since_reset(user_id))
    if audience:
        query = query.where(messages.c.audience == audience)
    rows = connection.execute(query.order_by(messages.c.id.desc()).limit(MOST_RECALLED_FROM))
    return sorted((HistoryLine(*row) for row in rows), key=lambda said: (said.conversation, said.created, said.id))


def revision(connection: Connection, user_id: str) -> tuple[Any, ...]:
    """Changes whenever what can be recalled of a person does."""
    return (*_REVISION(connection, {"person": user_id})[0], key_values.get(connection, RETRACTED))


def is_alone(connection: Connection, place: str, user_id: str) -> bool:
    return not connection.scalar(select(exists().where(askers.c.place == place, askers.c.user_id != user_id)))


def unembedded(connection: Connection, embedder: str, after: int, count: int) -> tuple[list[HistoryLine], int]:
    """And the id up to which there are no others. Only so many are looked at, as other reads wait meanwhile."""
    later = select(messages.c.id).where(messages.c.id > after).order_by(messages.c.id).limit(LOOKED_AT_A_TIME)
    last = connection.scalar(select(func.max(later.subquery().c.id))) or after
    has_vector = exists().where(memories.c.message_id == messages.c.id, memories.c.embedder == embedder)
    query = select(*_SAID).where(messages.c.id > after, messages.c.id <= last, messages.c.role != "tool", ~has_vector)
    found = [HistoryLine(*row) for row in connection.execute(query.order_by(messages.c.id).limit(count))]
    return found, found[-1].id if len(found) == count else last


def put_vectors(connection: Connection, embedder: str, vectors: dict[int, bytes]) -> None:
    """Not for a message that has been erased meanwhile."""
    still_there = connection.scalars(select(messages.c.id).where(messages.c.id.in_(vectors)))
    for message_id in still_there.all():
        put_row(connection, memories, {"message_id": message_id, "embedder": embedder, "vector": vectors[message_id]})


def vectors_of(connection: Connection, user_id: str, embedder: str, after: int) -> dict[int, bytes]:
    query = select(memories.c.message_id, memories.c.vector).join(messages, messages.c.id == memories.c.message_id)
    query = query.where(messages.c.user_id == user_id, memories.c.embedder == embedder, messages.c.id > after)
    return {row.message_id: row.vector for row in connection.execute(query)}


def add_imported(connection: Connection, rows: Sequence[dict[str, Any]]) -> int:
    """How many were new. They are in no window, since no conversation of the bot's has their name.

    Each leaves a bare id in the inbox, as a live message does, so that what was erased is not imported again.
    """
    new = 0
    for row in rows:
        conversation = row["conversation"].removeprefix(f"{IMPORTED}:")
        identity = hashlib.sha256(json.dumps([row["user_id"], conversation, row["external_id"]]).encode()).hexdigest()
        is_live = exists().where(messages.c.conversation == conversation, messages.c.text == row["text"])
        if not connection.scalar(select(is_live)) and inbox.add_bare_id(connection, f"{IMPORTED}:{identity[:32]}"):
            role = "assistant" if row["author"].lower() in ("assistant", "agent", "bot") else "user"
            fixed = {"turn": 0, "run_id": "", "role": role, "audience": IMPORTED}
            connection.execute(insert(messages), row | fixed | {"conversation": f"{IMPORTED}:{conversation}"})
            new += 1
    return new


def everything_of(connection: Connection, user_id: str) -> list[dict[str, Any]]:
    query = select(*_SAID, messages.c.call).filter_by(user_id=user_id).order_by(messages.c.created, messages.c.id)
    return [dict(row) for row in connection.execute(query).mappings()]


def reset(connection: Connection, user_id: str) -> None:
    """Nothing is deleted but summaries: the window and recall start after this point."""
    newest = {"message_id": connection.scalar(select(func.max(messages.c.id))) or 0}
    put_row(connection, resets, newest | {"user_id": user_id})
    theirs = select(messages.c.conversation).filter_by(user_id=user_id)
    connection.execute(delete(summaries).where(summaries.c.conversation.in_(theirs)))


def summary(connection: Connection, conversation: str) -> str:
    return "".join(row.text for row in rows_with(connection, summaries, conversation=conversation))


def unsummarised(connection: Connection, conversation: str, window: int, most_turns: int) -> list[HistoryLine]:
    """The oldest turns that have left the window and are not in the summary, without anyone's tool results."""
    here = messages.c.conversation == conversation
    through = connection.scalar(select(summaries.c.through_turn).filter_by(conversation=conversation)) or 0
    people = select(messages.c.user_id).where(here, messages.c.turn > through)
    fresh = messages.c.id > (
        connection.scalar(select(func.max(resets.c.message_id)).where(resets.c.user_id.in_(people))) or 0
    )
    turns = connection.scalars(
        select(messages.c.turn).where(here, fresh, messages.c.turn > through).distinct().order_by(messages.c.turn)
    ).all()
    leaving = turns[: max(0, len(turns) - window)][:most_turns]
    query = select(*_SAID).where(here, fresh, messages.c.turn.in_(leaving), messages.c.role != "tool")
    return [HistoryLine(*row) for row in connection.execute(query.order_by(messages.c.turn, messages.c.id))]


def put_summary(connection: Connection, conversation: str, before: str, said: Sequence[HistoryLine], text: str) -> None:
    """Dropped if anything that it was made from has been erased or reset while the model wrote."""
    unchanged = unsummarised(connection, conversation, 0, len({line.turn for line in said})) == list(said)
    if unchanged and summary(connection, conversation) == before:
        row = {"text": text, "through_turn": said[-1].turn, "written": time.time()}
        put_row(connection, summaries, row | {"conversation": conversation})
