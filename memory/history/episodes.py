"""Reads a person's earlier conversations as episodes: what each began with, and the records of how it went.

They are read from the runs and hand-overs, so whatever erases or retracts those also changes the episode.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select

from ..checkpoints import Checkpoint
from ..database import tables
from ..database.prepared import Prepared
from ..records import handovers
from ..records.handovers import Handover
from .lines import since_reset

NEW_AFTER = 12 * 3600  # of silence with no open hand-over, after which a conversation begins a new episode
LATEST_TURNS = 40
TURNS_AROUND = 20
READ_OF_A_MESSAGE = 400


class PastTurn(NamedTuple):
    """A run, with the start of the message that began it."""

    id: str
    turn: int
    conversation: str
    outcome: str | None
    is_helpful: bool | None
    created: float
    text: str


@dataclass(frozen=True)
class Episode:
    """One matter that a person brought. `turns` are in order, and `case` is its latest hand-over."""

    turns: Sequence[PastTurn]
    case: Handover | None


def _turns_query() -> Select[*tuple[Any, ...]]:
    run, line = tables.runs.c, tables.messages.c
    person = bindparam("person", type_=run.user_id.type)
    audience = bindparam("audience", type_=line.audience.type)
    began_it = (line.conversation == run.conversation) & (line.turn == run.turn) & (line.run_id == run.id)
    text = func.substr(line.text, 1, READ_OF_A_MESSAGE).label("text")
    query = select(*run[PastTurn._fields[:-1]], text).join_from(tables.runs, tables.messages, began_it)
    query = query.where(run.user_id == person, line.role == "user", since_reset(person))
    query = query.where(line.audience == func.coalesce(audience, line.audience))
    return query.limit(bindparam("most", type_=run.turn.type))


_turn = tables.runs.c.turn
_HERE = _turns_query().where(tables.runs.c.conversation == bindparam("conversation"))
_LATEST = Prepared(_turns_query().order_by(_turn.desc()))
_UP_TO = Prepared(_HERE.where(_turn <= bindparam("turn")).order_by(_turn.desc()))
_AFTER = Prepared(_HERE.where(_turn > bindparam("turn")).order_by(_turn))


def latest_turns(connection: Connection, user_id: str, audience: str | None) -> list[PastTurn]:
    """Return a person's latest turns that may be recalled to this audience. With None, that is any."""
    rows = _LATEST(connection, {"person": user_id, "audience": audience, "most": LATEST_TURNS})
    return [PastTurn(*row) for row in rows]


def turns_around(
    connection: Connection, user_id: str, audience: str | None, conversation: str, turn: int
) -> list[PastTurn]:
    wanted = {"person": user_id, "audience": audience, "conversation": conversation, "turn": turn, "most": TURNS_AROUND}
    return [PastTurn(*row) for query in (_UP_TO, _AFTER) for row in query(connection, wanted)]


def grouped(connection: Connection, user_id: str, turns: Collection[PastTurn]) -> list[Episode]:
    """Sort a person's turns into episodes, the latest first."""
    if not turns:
        return []
    cases = handovers.of_person_since(connection, user_id, min(turn.created for turn in turns))
    in_order = sorted(set(turns), key=lambda turn: (turn.conversation, turn.turn))
    episodes: list[Episode] = []
    for conversation, own in groupby(in_order, lambda turn: turn.conversation):
        episodes += _split(list(own), [case for case in cases if case.conversation == conversation])
    return sorted(episodes, key=lambda episode: -episode.turns[-1].turn)


def _split(turns: list[PastTurn], cases: list[Handover]) -> Iterator[Episode]:
    """An episode ends when its answer has helped, when its hand-over closes, or after a long silence."""
    start = 0
    for end, (last, following) in enumerate(zip(turns, [*turns[1:], None], strict=True), 1):
        until = min(following.created if following else float("inf"), last.created + NEW_AFTER)
        own = [case for case in cases if turns[start].created <= case.created < until and case.status != "failed"]
        case = own[-1] if own else None
        if following and case and (case.is_open or following.created < case.closed):
            continue
        if following is None or case or last.is_helpful or following.created > last.created + NEW_AFTER:
            yield Episode(turns[start:end], case)
            start = end


def action_steps(connection: Connection, run_ids: Collection[str]) -> dict[str, list[Checkpoint]]:
    """Return the checkpoints about the `once` steps of these runs, by run."""
    step = tables.checkpoints.c
    query = select(tables.checkpoints).where(step.run_id.in_(run_ids), step.key.contains("!attempt"))
    by_run: dict[str, list[Checkpoint]] = {}
    for row in connection.execute(query.order_by(step.id)):
        by_run.setdefault(row.run_id, []).append(Checkpoint(row.key, row.kind, row.value))
    return by_run
