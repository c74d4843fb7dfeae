"""Runs and their checkpoints."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, bindparam, insert, select, true, update

from . import tallies
from .messages import Incoming, User, new_id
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
    connection.execute(insert(runs), vars(run) | {"user": run.user.stored(), "user_id": run.user.id})
    return run


def find(connection: Connection, **columns: Any) -> StoredRun | None:
    row = connection.execute(select(runs).filter_by(**columns)).first()
    return _stored(row) if row else None


def get(connection: Connection, run_id: str) -> StoredRun:
    return _stored(connection.execute(select(runs).filter_by(id=run_id)).one())


def newest(connection: Connection, limit: int, with_finished: bool) -> list[StoredRun]:
    query = (
        select(runs)
        .where(true() if with_finished else runs.c.status != "done")
        .order_by(runs.c.turn.desc())
        .limit(limit)
    )
    return [_stored(row) for row in connection.execute(query)]


def set_status(connection: Connection, run_id: str, status: Status, error: str | None = None) -> None:
    connection.execute(update(runs).filter_by(id=run_id).values(status=status, error=error))


def note(connection: Connection, run_id: str, **facts: Any) -> None:
    """`outcome`, `seconds` (to the first reply), `is_helpful` or `is_gap`. The day's tallies follow."""
    if (row := connection.execute(_FACTS, {"id": run_id}).mappings().first()) is None:
        return
    facts |= {} if row["seconds"] is None else {"seconds": row["seconds"]}
    connection.execute(update(runs).filter_by(id=run_id).values(facts))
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
        connection.execute(insert(checkpoints), [{"run_id": run_id, **step._asdict()} for step in steps])


def saved_steps(connection: Connection, run_id: str) -> list[Checkpoint]:
    query = select(checkpoints).filter_by(run_id=run_id).order_by(checkpoints.c.id)
    return [Checkpoint(row.key, row.kind, row.value) for row in connection.execute(query)]
