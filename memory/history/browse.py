"""Reads conversations and documents a page at a time, for the console. An index finds where the last page ended."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from ..database.tables import documents, messages, passages, runs

Rows = Sequence[Row[*tuple[Any, ...]]]


SEARCHED_AT_A_TIME = 5000  # turns


def turns(
    connection: Connection, text: str, outcome: str, platform: str, before: int, count: int
) -> tuple[Rows, int | None]:
    """Return a page of runs, newest first, and the `before` of the next page, or None if there is no next page.

    With no text or outcome to look for, only the latest run of each conversation is listed.
    """
    newest = connection.scalar(select(func.max(runs.c.turn)).where(runs.c.turn < before)) or 0
    needs_scan = text or platform or outcome == "not helpful"  # no index serves these filters
    floor = newest - SEARCHED_AT_A_TIME if needs_scan else 0
    query = select(runs).where(runs.c.turn <= newest, runs.c.turn > floor)
    later = runs.alias()
    if text:
        own = exists().where(messages.c.conversation == runs.c.conversation, messages.c.turn == runs.c.turn)
        in_text = messages.c.text.icontains(text, autoescape=True)
        in_author = messages.c.author.icontains(text, autoescape=True)
        query = query.where(own.where(in_text | in_author) | (runs.c.user_id == text))
    if outcome == "not helpful":
        query = query.filter_by(is_helpful=False)
    elif outcome:
        query = query.filter_by(outcome=outcome)
    if not (text or outcome):
        query = query.where(~exists().where(later.c.conversation == runs.c.conversation, later.c.turn > runs.c.turn))
    if platform:
        query = query.where(runs.c.place.startswith(f"{platform}:", autoescape=True))
    rows = connection.execute(query.order_by(runs.c.turn.desc()).limit(count + 1)).all()
    if len(rows) > count:
        next_before = rows[count - 1].turn
    elif floor > 0:
        next_before = floor + 1
    else:
        next_before = None
    return rows[:count], next_before


def turn_after(connection: Connection, conversation: str, turn: int, skipping: int) -> int | None:
    """Return the conversation's next turn after `turn`, leaving out the first `skipping`. None if there are too few."""
    later = select(messages.c.turn).where(messages.c.conversation == conversation, messages.c.turn > turn).distinct()
    return connection.scalar(later.order_by(messages.c.turn).offset(skipping).limit(1))


def transcript(connection: Connection, conversation: str, before: int, count: int) -> dict[int, list[Any]]:
    """Return the messages of the last `count` turns before turn `before`, by turn, oldest first."""
    here = (messages.c.conversation == conversation) & (messages.c.turn < before)
    latest = select(messages.c.turn).where(here).distinct().order_by(messages.c.turn.desc()).limit(count)
    query = select(messages).where(here, messages.c.turn.in_(latest)).order_by(messages.c.turn, messages.c.id)
    by_turn: dict[int, list[Any]] = {}
    for row in connection.execute(query):
        by_turn.setdefault(row.turn, []).append(row)
    return by_turn


def indexed_documents(connection: Connection, after: str, count: int) -> Rows:
    """Return a page of documents, ordered by source. `parts` is the number of each one's passages."""
    parts = select(func.count()).where(passages.c.source == documents.c.source).scalar_subquery().label("parts")
    query = select(documents, parts).where(documents.c.source > after).order_by(documents.c.source)
    return connection.execute(query.limit(count)).all()


def latest_conversation(connection: Connection, user_id: str) -> str | None:
    """Return the conversation that holds this person's newest message."""
    theirs = select(messages.c.conversation).filter_by(user_id=user_id)
    return connection.scalar(theirs.order_by(messages.c.id.desc()).limit(1))


def times_indexed(connection: Connection) -> dict[str, float]:
    """When each document was last indexed, by its source."""
    return {row.source: row.indexed for row in connection.execute(select(documents.c.source, documents.c.indexed))}
