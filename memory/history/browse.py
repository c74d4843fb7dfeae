"""Reads conversations and documents a page at a time, for the console. An index finds where the last page ended."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from ..database.tables import documents, handovers, messages, passages, runs
from . import word_index

Rows = Sequence[Row[*tuple[Any, ...]]]

LOOKED_AT_A_TIME = 5000  # turns, for a filter that no index serves
NOT_HELPFUL, RUNNING, HANDED_OVER = "not helpful", "running", "handed over"


def outcomes(connection: Connection) -> list[str]:
    """Return every outcome that a listed turn can show."""
    found: list[str] = []
    while outcome := connection.scalar(select(func.min(runs.c.outcome)).where(runs.c.outcome > "".join(found[-1:]))):
        found.append(outcome)
    return sorted({*found, NOT_HELPFUL, RUNNING, HANDED_OVER})


def _led_to_handover() -> ColumnElement[bool]:
    """Whether a run is the last one before a hand-over opened, whatever opened that."""
    later = runs.alias()
    is_in_between = (later.c.turn > runs.c.turn) & (later.c.created <= handovers.c.created)
    has_later = exists().where(later.c.conversation == runs.c.conversation, is_in_between).correlate(runs, handovers)
    is_after = (handovers.c.conversation == runs.c.conversation) & (handovers.c.created >= runs.c.created)
    return exists().where(is_after, ~has_later).correlate(runs)


def _has_outcome(outcome: str) -> ColumnElement[bool]:
    if outcome == HANDED_OVER:
        return (runs.c.outcome == outcome) | _led_to_handover()
    if outcome == NOT_HELPFUL:
        return runs.c.is_helpful.is_(False)
    return runs.c.outcome.is_(None) if outcome == RUNNING else runs.c.outcome == outcome


def turns(connection: Connection, outcome: str, platform: str, before: int, count: int) -> tuple[Rows, int | None]:
    """Return a page of runs, newest first, and the `before` of the next page, or None if there is no next page.

    With no outcome to look for, only the latest run of each conversation is listed.
    """
    newest = connection.scalar(select(func.max(runs.c.turn)).where(runs.c.turn < before)) or 0
    floor = newest - LOOKED_AT_A_TIME if platform or outcome in (NOT_HELPFUL, HANDED_OVER) else 0
    query = select(runs, _led_to_handover().label("is_handed_over")).where(runs.c.turn <= newest, runs.c.turn > floor)
    later = runs.alias()
    if outcome:
        query = query.where(_has_outcome(outcome))
    else:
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


def search(connection: Connection, typed: str, outcome: str, platform: str, before: int, count: int) -> Rows:
    """Return the messages before the id `before` that hold all the typed words, newest first, each with its run."""
    words = word_index.words_of(connection, typed)
    if not words:
        return []
    indexed, conditions = word_index.holding_all(words)
    with_runs = indexed.join(messages, messages.c.id == indexed.c.message_id).outerjoin(
        runs, runs.c.id == messages.c.run_id
    )
    query = select(messages, *runs.c["user", "outcome", "is_helpful"], _led_to_handover().label("is_handed_over"))
    query = query.select_from(with_runs).where(*conditions, indexed.c.message_id < before)
    if outcome:
        query = query.where(_has_outcome(outcome), messages.c.run_id != "")
    if platform:
        query = query.where(messages.c.user_id.startswith(f"{platform}:", autoescape=True))
    return connection.execute(query.order_by(indexed.c.message_id.desc()).limit(count)).all()


def conversations_of(connection: Connection, user_id: str, skip: int, count: int) -> Rows:
    """Return a person's first message in each conversation, the latest first, with how many they have `written`."""
    own = select(
        func.min(messages.c.id).label("first"), func.max(messages.c.id).label("last"), func.count().label("written")
    )
    page = own.filter_by(user_id=user_id, role="user").group_by(messages.c.conversation)
    page = page.order_by(func.max(messages.c.id).desc()).offset(skip).limit(count).subquery()
    query = select(messages, page.c.written).join(page, page.c.first == messages.c.id)
    return connection.execute(query.order_by(page.c.last.desc())).all()


def transcript(connection: Connection, conversation: str, before: tuple[int, int], count: int) -> Rows:
    """Return the last `count` messages before a position, oldest first. A position is a turn and a message's id."""
    line = messages.c
    turn, message_id = before
    is_earlier = (line.turn <= turn) & ((line.turn < turn) | (line.id < message_id))
    query = select(messages).where(line.conversation == conversation, line.role != "tool", is_earlier)
    return connection.execute(query.order_by(line.turn.desc(), line.id.desc()).limit(count)).all()[::-1]


def message_after(connection: Connection, conversation: str, at: tuple[int, int], skipping: int) -> Any:
    """Return the message at or after a position, leaving out the first `skipping`. None if there are too few."""
    line = messages.c
    turn, message_id = at
    is_later = (line.turn >= turn) & ((line.turn > turn) | (line.id >= message_id))
    query = select(messages).where(line.conversation == conversation, line.role != "tool", is_later)
    return connection.execute(query.order_by(line.turn, line.id).offset(skipping).limit(1)).first()


def document(connection: Connection, source: str) -> Any:
    return connection.execute(select(documents).filter_by(source=source)).first()


def passages_of(connection: Connection, source: str, skip: int, count: int) -> Rows:
    query = select(*passages.c["heading", "text", "page"]).filter_by(source=source).order_by(passages.c.position)
    return connection.execute(query.offset(skip).limit(count)).all()


def count_documents(connection: Connection) -> dict[str, int]:
    """Return how many documents each set has, by its name."""
    counts = select(documents.c.collection, func.count()).group_by(documents.c.collection)
    return dict(connection.execute(counts).all())


def indexed_documents(connection: Connection, name: str, after: str, count: int) -> Rows:
    """Return a page of the documents that have `name` in their source or title. `parts` counts each one's passages."""
    parts = select(func.count()).where(passages.c.source == documents.c.source).scalar_subquery().label("parts")
    query = select(documents, parts).where(documents.c.source > after).order_by(documents.c.source)
    is_named = documents.c.source.icontains(name, autoescape=True) | documents.c.title.icontains(name, autoescape=True)
    return connection.execute(query.where(is_named).limit(count)).all()


def latest_conversation(connection: Connection, user_id: str) -> str | None:
    """Return the conversation that holds this person's newest message."""
    theirs = select(messages.c.conversation).filter_by(user_id=user_id)
    return connection.scalar(theirs.order_by(messages.c.id.desc()).limit(1))


def times_indexed(connection: Connection) -> dict[str, float]:
    """When each document was last indexed, by its source."""
    return {row.source: row.indexed for row in connection.execute(select(documents.c.source, documents.c.indexed))}
