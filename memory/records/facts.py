"""Stores lasting facts: what a person has said about themselves or their account, with one fact for each topic."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from ..database import locks
from ..database.prepared import add_row, has_row, rows_with
from ..database.tables import facts
from ..messages import User, new_id
from . import tombstones

MOST_KEPT = 100  # for one person, and for one account's channel. Beyond that, the oldest is dropped.
LONGEST_TOPIC = 60
LONGEST_FACT = 300

_PERSONAL = re.compile(
    r"my .*|(?:(?:preferred|first|last|full|customer|user|contact|home|personal|private) )?"
    r"(?:language|name|pronouns|time ?zone|role|job(?: title)?|birthday|date of birth"
    r"|(?:e-?mail )?address|e-?mail|(?:(?:mobile|cell) ?)?(?:(?:tele)?phone|mobile|cell)(?: number)?)"
)


class KnownFact(NamedTuple):
    """One row of the table `facts`."""

    id: str
    user_id: str
    author: str
    topic: str
    text: str
    audience: str
    is_shared: bool
    is_by_staff: bool
    run_id: str
    message_id: int | None
    written: float


class Reader(NamedTuple):
    """Who is being answered, and where. `audience` is None where all their own facts may be shown."""

    user_id: str
    audience: str | None
    is_in_account: bool = False


class Origin(NamedTuple):
    """Whose fact it is, the audience that it was said to, and in which run and message. Staff's has no run."""

    user: User
    audience: str
    run_id: str = ""
    message_id: int | None = None


def as_topic(typed: str) -> str:
    """Return a topic in the one form in which it is stored, so that `Plan` replaces `plan`."""
    return " ".join(re.sub("[_:]", " ", typed).casefold().split())


def has_any(connection: Connection, user_id: str) -> bool:
    return has_row(connection, facts, user_id=user_id)


def of_person(connection: Connection, user_id: str) -> list[KnownFact]:
    """Return all of a person's own facts, the newest first."""
    return _newest_first(rows_with(connection, facts, user_id=user_id))


def _newest_first(rows: Iterable[Sequence[Any]]) -> list[KnownFact]:
    return sorted((KnownFact(*row) for row in rows), key=lambda fact: -fact.written)


def _shared_in(connection: Connection, reader: Reader) -> list[KnownFact]:
    if not (reader.is_in_account and reader.audience):
        return []
    return _newest_first(rows_with(connection, facts, audience=reader.audience, is_shared=True))


def shown_to(connection: Connection, reader: Reader) -> list[KnownFact]:
    """Return the facts that may be shown to a reader, the newest first, and only the newest on each topic."""
    own = [fact for fact in of_person(connection, reader.user_id) if reader.audience in (None, fact.audience)]
    by_topic: dict[str, KnownFact] = {}
    for fact in _newest_first([*own, *_shared_in(connection, reader)]):
        by_topic.setdefault(fact.topic, fact)
    return list(by_topic.values())


def require_locks(connection: Connection, reader: Reader) -> None:
    """The facts that a reader gets are guarded by that person's lock, and an account's by its channel's."""
    locks.require(connection, reader.user_id)
    if reader.is_in_account and reader.audience:
        locks.require(connection, reader.audience)


def put(connection: Connection, reader: Reader, origin: Origin, topic: str, text: str) -> list[KnownFact]:
    """Keep a fact in place of the one on its topic. An empty fact only removes that one. Returns all that changed.

    An account's fact is replaced only in its own channel, since colleagues rely on it there.
    """
    require_locks(connection, reader)
    own = of_person(connection, reader.user_id)
    shared = _shared_in(connection, reader)
    may_be_shown = [fact for fact in own if reader.audience in (None, fact.audience)]
    replaced = [*(fact for fact in own if not fact.is_shared), *shared, *([] if text else may_be_shown)]
    dropped = [fact for fact in replaced if fact.topic == topic]
    added: list[KnownFact] = []
    if text:
        new = KnownFact(
            id=new_id(),
            user_id=origin.user.id,
            author=origin.user.name,
            topic=topic,
            text=text,
            audience=origin.audience,
            is_shared=reader.is_in_account and not _PERSONAL.fullmatch(topic),
            is_by_staff=not origin.run_id,
            run_id=origin.run_id,
            message_id=origin.message_id,
            written=time.time(),
        )
        add_row(connection, facts, new._asdict())
        added.append(new)
        for kept in (own, shared):
            dropped += [fact for fact in kept if fact not in dropped][MOST_KEPT - 1 :]
    remove(connection, dropped)
    return added + dropped


def correct(connection: Connection, fact: KnownFact, text: str) -> None:
    """Store staff's wording of a fact. It keeps its owner, its audience and the turn that it came from."""
    locks.require(connection, fact.user_id, fact.audience)
    tombstones.add(connection, "fact", [fact.id, fact.text])
    connection.execute(update(facts).filter_by(id=fact.id).values(text=text, is_by_staff=True, written=time.time()))


def remove(connection: Connection, gone: Iterable[KnownFact]) -> None:
    """Delete facts, and leave tombstones so that a restore does not bring them back."""
    for fact in gone:
        locks.require(connection, fact.user_id, fact.audience if fact.is_shared else fact.user_id)
        tombstones.add(connection, "fact", [fact.id, fact.text])
        connection.execute(delete(facts).filter_by(id=fact.id))


def drop_of_run(connection: Connection, run_id: str) -> list[str]:
    """Delete the facts that a run has kept, unless staff have corrected them. Returns their topics."""
    return list(connection.scalars(delete(facts).filter_by(run_id=run_id, is_by_staff=False).returning(facts.c.topic)))


def drop_removed(connection: Connection) -> None:
    """In a restored backup, delete the facts that have been removed, replaced or corrected since."""
    for fact in _newest_first(connection.execute(select(facts))):
        if (tombstones.time_of(connection, "fact", [fact.id, fact.text]) or 0) > fact.written:
            connection.execute(delete(facts).filter_by(id=fact.id))
