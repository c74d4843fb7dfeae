"""Runs and their checkpoints."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, true

from . import tallies
from .messages import Incoming, User, new_id
from .statements import add_rows, change_row, rows_with
from .tables import checkpoints, runs

Status = Literal["running", "waiting", "done", "failed"]

_FACTS = select(*runs.c["place", "created", "outcome", "seconds", "is_helpful"]).where(runs.c.id == bindparam("id"))


class Checkpoint(NamedTuple):
    """One saved step. A later checkpoint with the same key replaces it, and one of kind `void` removes it."""

    key: str
    kind: str
    value: Any = None


def decision(step: str, value: dict[str, Any]) -> Checkpoint:
    """The answer that the run waits for at this step."""
    return Checkpoint(decision_key(step), "decision", value)


def decision_key(step: str) -> str:
    return f"{step}!decision"


@dataclass(frozen=True)
class StoredRun:
    id: str
    turn: int
    conversation: str
    place: str
    user: User
    state: dict[str, Any]
    status: Status
    error: str | None
    created: float
    audience: str | None
    link: str


def _stored(row: Row[*tuple[Any, ...]]) -> StoredRun:
    user = User.model_validate(row.user)
    return StoredRun(
        row.id,
        row.turn,
        row.conversation,
        row.place,
        user,
        row.state,
        row.status,
        row.error,
        row.created,
        row.audience,
        row.link,
    )


def create(connection: Connection, turn: int, message: Incoming, state: dict[str, Any]) -> StoredRun:
    run = StoredRun(
        new_id(),
        turn,
        message.conversation,
        message.place,
        message.user,
        state,
        "running",
        None,
        time.time(),
        message.audience,
        message.link,
    )
    add_rows(connection, runs, vars(run) | {"user": run.user.stored(), "user_id": run.user.id})
    return run


def find(connection: Connection, **columns: Any) -> StoredRun | None:
    row = rows_with(connection, runs, **columns).first()
    return _stored(row) if row else None


def get(connection: Connection, run_id: str) -> StoredRun:
    return _stored(rows_with(connection, runs, id=run_id).one())


def newest(connection: Connection, limit: int, with_finished: bool) -> list[StoredRun]:
    query = (
        select(runs)
        .where(true() if with_finished else runs.c.status != "done")
        .order_by(runs.c.turn.desc())
        .limit(limit)
    )
    return [_stored(row) for row in connection.execute(query)]


def note(connection: Connection, run_id: str, **facts: Any) -> None:
    """Sets columns, and keeps the day's tallies in step. `seconds` stays the time to the first reply."""
    if (row := connection.execute(_FACTS, {"id": run_id}).mappings().first()) is None:
        return
    facts |= {} if row["seconds"] is None else {"seconds": row["seconds"]}
    change_row(connection, runs, run_id, **facts)
    change = _counted({**row, **facts})
    change.subtract(_counted({**row}))
    tallies.add(connection, row["place"], change, row["created"])


def _counted(facts: dict[str, Any]) -> Counter[str]:
    counts = Counter(filter(None, [facts["outcome"], {True: "helpful", False: "not helpful"}.get(facts["is_helpful"])]))
    counts.update({"messages": int(facts["outcome"] is not None)})
    counts.update({} if facts["seconds"] is None else {"timed": 1, "milliseconds": round(facts["seconds"] * 1000)})
    return counts


def append(connection: Connection, run_id: str, steps: Sequence[Checkpoint]) -> None:
    if steps:
        add_rows(connection, checkpoints, [{"run_id": run_id, **step._asdict()} for step in steps])


def saved_steps(connection: Connection, run_id: str) -> list[Checkpoint]:
    return [Checkpoint(row.key, row.kind, row.value) for row in rows_with(connection, checkpoints, run_id=run_id)]
