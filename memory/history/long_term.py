"""Queries for history beyond the window of recent turns: messages and their vectors, summaries and resets."""

import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, select

from ...config.addresses import is_local
from ..database import locks
from ..database.prepared import put_row, rows_among, rows_with
from ..database.tables import askers, memories, messages, resets, summaries
from ..messages import User
from ..records import asks, facts, sessions
from ..records.facts import Reader
from . import block_store
from .lines import LINE_COLUMNS, HistoryLine

LOOKED_AT_A_TIME = 2000


class Share(NamedTuple):
    """The messages that one of several processes embeds: those whose id leaves this remainder."""

    remainder: int = 0
    count_of_all: int = 1


def lines_among(connection: Connection, ids: Sequence[int]) -> list[HistoryLine]:
    rows = rows_among(connection, messages, ids)
    return [HistoryLine(*(getattr(row, name) for name in HistoryLine._fields)) for row in rows]


def is_alone(connection: Connection, place: str, user_id: str) -> bool:
    """Whether nobody but this person has addressed the bot in this place."""
    return all(row.user_id == user_id for row in rows_with(connection, askers, place=place))


def reader(connection: Connection, user: User, place: str, audience: str | None, is_in_account: bool) -> Reader:
    """Say what of a person's past may be shown in a place.

    In the terminal and in tests, a conversation that nobody else has joined counts as a direct message.
    """
    if audience and is_local(place) and not (user.is_anonymous or is_in_account):
        audience = None if is_alone(connection, place, user.id) else audience
    return Reader(user.id, audience, is_in_account)


def unembedded(
    connection: Connection, embedder: str, after: int, count: int, share: Share
) -> tuple[list[HistoryLine], int]:
    """Return messages after the id `after` that lack a vector, and the id up to which there are no others.

    One call looks at a limited number of messages, because other reads wait meanwhile.
    """
    later = select(messages.c.id).where(messages.c.id > after).order_by(messages.c.id).limit(LOOKED_AT_A_TIME)
    last = connection.scalar(select(func.max(later.subquery().c.id))) or after
    has_vector = exists().where(memories.c.message_id == messages.c.id, memories.c.embedder == embedder)
    query = select(*LINE_COLUMNS).where(
        messages.c.id > after, messages.c.id <= last, messages.c.role != "tool", ~has_vector
    )
    query = query.where(messages.c.id % share.count_of_all == share.remainder)
    found = [HistoryLine(*row) for row in connection.execute(query.order_by(messages.c.id).limit(count))]
    through = found[-1].id if len(found) == count else last
    return found, through


def put_vectors(connection: Connection, embedder: str, vectors: dict[int, bytes]) -> None:
    """Store vectors by message id. A message that has been erased meanwhile is skipped."""
    still_there = connection.execute(select(messages.c.id, messages.c.user_id).where(messages.c.id.in_(vectors))).all()
    locks.require(connection, *(row.user_id for row in still_there))
    block_store.drop_covering(connection, messages.c.id.in_(vectors))
    for message_id, _ in still_there:
        put_row(connection, memories, {"message_id": message_id, "embedder": embedder, "vector": vectors[message_id]})


def vectors_among(connection: Connection, embedder: str, ids: Collection[int]) -> dict[int, bytes]:
    """Return the vectors of those of these messages that have one, by message id."""
    query = select(memories.c.message_id, memories.c.vector).filter_by(embedder=embedder)
    return {row.message_id: row.vector for row in connection.execute(query.where(memories.c.message_id.in_(ids)))}


def everything_of(connection: Connection, user_id: str) -> list[dict[str, Any]]:
    """Return every stored message of a person's turns, oldest first."""
    query = (
        select(*LINE_COLUMNS, messages.c.call).filter_by(user_id=user_id).order_by(messages.c.created, messages.c.id)
    )
    return [dict(row) for row in connection.execute(query).mappings()]


def overview(connection: Connection, user_id: str, most: int) -> tuple[int, float | None, list[HistoryLine]]:
    """Return how many messages a person has written, since when any is stored, and their latest, oldest first."""
    is_own = messages.c.role == "user"
    totals = select(func.count().filter(is_own), func.min(messages.c.created)).where(messages.c.user_id == user_id)
    count, since = connection.execute(totals).one()
    latest = select(*LINE_COLUMNS).where(messages.c.user_id == user_id, is_own)
    rows = connection.execute(latest.order_by(messages.c.created.desc(), messages.c.id.desc()).limit(most))
    return count, since, [HistoryLine(*row) for row in rows][::-1]


def reset(connection: Connection, user_id: str) -> None:
    """Make a person's window and recall start after this point. Their facts, sessions and summaries are deleted."""
    facts.remove(connection, facts.of_person(connection, user_id))
    sessions.clear(connection, user_id)
    asks.drop_free_text_questions_of(connection, user_id)
    newest = {"message_id": connection.scalar(select(func.max(messages.c.id))) or 0}
    put_row(connection, resets, newest | {"user_id": user_id})
    theirs = select(messages.c.conversation).filter_by(user_id=user_id)
    connection.execute(delete(summaries).where(summaries.c.conversation.in_(theirs)))


def summary(connection: Connection, conversation: str) -> str:
    """Return the summary of a conversation's older turns, or an empty string."""
    return "".join(row.text for row in rows_with(connection, summaries, conversation=conversation))


def unsummarised(connection: Connection, conversation: str, window: int, most_turns: int) -> list[HistoryLine]:
    """Return the messages of the oldest turns that have left the window and are not in the summary yet.

    Tool results are left out.
    """
    here = messages.c.conversation == conversation
    through = connection.scalar(select(summaries.c.through_turn).filter_by(conversation=conversation)) or 0
    people = select(messages.c.user_id).where(here, messages.c.turn > through)
    last_reset = connection.scalar(select(func.max(resets.c.message_id)).where(resets.c.user_id.in_(people))) or 0
    fresh = messages.c.id > last_reset
    turns = connection.scalars(
        select(messages.c.turn).where(here, fresh, messages.c.turn > through).distinct().order_by(messages.c.turn)
    ).all()
    leaving = turns[: max(0, len(turns) - window)][:most_turns]
    query = select(*LINE_COLUMNS).where(here, fresh, messages.c.turn.in_(leaving), messages.c.role != "tool")
    return [HistoryLine(*row) for row in connection.execute(query.order_by(messages.c.turn, messages.c.id))]


def put_summary(connection: Connection, conversation: str, before: str, said: Sequence[HistoryLine], text: str) -> None:
    """Store the summary `text`, which was made from the earlier summary `before` and the messages `said`.

    It is dropped if any of that was erased or reset while the model wrote.
    """
    turn_count = len({line.turn for line in said})
    unchanged = unsummarised(connection, conversation, 0, turn_count) == list(said)
    if unchanged and summary(connection, conversation) == before:
        row = {"text": text, "through_turn": said[-1].turn, "written": time.time()}
        put_row(connection, summaries, row | {"conversation": conversation})
