"""Gives a turn what is known of its asker, and keeps the facts that it learns."""

from sqlalchemy import Connection

from ...agents.flow.run import PastLine, PastSearch, Recollection
from ...config.schema.settings import Settings
from ...memory.checkpoints import Remembered
from ...memory.database import Database
from ...memory.history import long_term, transcript
from ...memory.history.recall import Recall, Search
from ...memory.knowledge.terms import terms
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.records import facts, runs
from ...memory.records.facts import KnownFact, Reader
from ...memory.records.runs import StoredRun
from .. import episodes
from ..formatting import clock, visible
from ..handovers import known

RECALLED = 6  # older messages, with each question
RECALLED_ON_REQUEST = 10
LONGEST_RECALLED = 500
LOOKED_BACK = 40  # messages, for the one in which a fact was stated


def _reader(connection: Connection, settings: Settings, run: StoredRun) -> Reader:
    return long_term.reader(connection, run.user, run.place, run.audience, bool(settings.account_of(run.place)))


def facts_for(connection: Connection, settings: Settings, run: StoredRun) -> dict[str, KnownFact]:
    """Return the facts that may be shown in a run's conversation, by topic, the newest first."""
    if not settings.memory.facts:
        return {}
    if not (settings.account_of(run.place) or facts.has_any(connection, run.user.id)):
        return {}
    return {fact.topic: fact for fact in facts.shown_to(connection, _reader(connection, settings, run))}


def keep(connection: Connection, settings: Settings, run: StoredRun, fact: Remembered) -> None:
    """Store a fact that a run has set, unless the run is being erased."""
    current = runs.find(connection, id=run.id)
    if current is None or current.to_erase:
        return
    reader = _reader(connection, settings, run)
    if run.user.is_among(settings.support_staff):  # staff are not the account's people
        reader = reader._replace(is_in_account=False)
    origin = facts.Origin(run.user, run.audience or run.conversation, run.id, _stated_in(connection, run, fact["text"]))
    known.show_changes(connection, facts.put(connection, reader, origin, fact["topic"], fact["text"]))


def _stated_in(connection: Connection, run: StoredRun, fact: str) -> int | None:
    """Return the id of the customer's message that has most of a fact's words. Deleting it then erases the fact.

    A model may keep a fact some turns after it was stated.
    """
    wanted = set(terms(fact))
    said = [row for row in transcript.latest(connection, run.conversation, LOOKED_BACK) if row.role == "user"]
    best = max(said, key=lambda row: (len(wanted.intersection(terms(row.text))), row.id), default=None)
    return best.id if best else None


def drop_edited_out(connection: Connection, edited: Incoming) -> None:
    """Remove the facts of a message whose author has edited their words out of it."""
    event = inbox.find(connection, edited.id)
    if event is None:
        return
    turn = event.body.get("joined", event.id)
    pieces = inbox.pieces_of(connection, event.lane, turn)
    kept_words = set(terms(edited.text))
    dropped_words: dict[int | None, set[str]] = {}
    for row in transcript.of_turn(connection, event.lane, turn):
        if row.role == "user":
            dropped_words[row.id] = set(terms(_own_part(row.text, pieces, event.id))) - kept_words
    own = facts.of_person(connection, edited.user.id)
    gone = [fact for fact in own if dropped_words.get(fact.message_id, set()).intersection(terms(fact.text))]
    facts.remove(connection, gone)
    known.show_changes(connection, gone)


def _own_part(text: str, pieces: list[int], event_id: int) -> str:
    """Return one message's part of a text that was joined from several, or all of it if the lines do not tell."""
    lines = text.split("\n")
    return lines[pieces.index(event_id)] if len(lines) == len(pieces) and event_id in pieces else text


async def recollect(
    database: Database, recall: Recall, settings: Settings, run: StoredRun, turn: int, wanted: PastSearch
) -> Recollection:
    """Search the older messages and the episodes of a run's asker."""
    reader = await database.read(_reader, settings, run)
    search = Search(
        run.user.id,
        wanted.question,
        RECALLED_ON_REQUEST if wanted.is_asked_for else RECALLED,
        audience=reader.audience,
        place=run.place,
        leaving_out={*wanted.shown, run.turn, turn},
        since=wanted.since,
        until=wanted.until,
        only_related=True,
    )
    found = [hit.said for hit in await recall.search(search)]
    earlier = await database.read(episodes.before, reader, run.conversation, found, (wanted.since, wanted.until))
    lines = [
        PastLine(
            clock(line.created), visible(line.author or line.role), line.text[:LONGEST_RECALLED], line.role == "user"
        )
        for line in sorted(found, key=lambda line: (line.created, line.id))
    ]
    return Recollection(lines, earlier)
