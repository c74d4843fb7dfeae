"""Queries for runs and their checkpoints."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, false, literal_column, or_, select, true, update

from ...config.addresses import PLAYGROUND, channel_of, platform_of
from ..checkpoints import ASK, DECISION, Checkpoint, current_steps
from ..database import locks
from ..database.prepared import Prepared, Row, add_row, change_row, has_row, row_with, rows_with
from ..database.tables import cached_answers, checkpoints, outbox, runs
from ..messages import Incoming, User, ordered_id
from ..queues.outbox import Owner
from . import daily_stats

Status = Literal["running", "waiting", "done", "failed"]

_FACTS = Prepared(
    select(*runs.c["conversation", "place", "created", "outcome", "seconds", "is_helpful", "is_from_outside"]).where(
        runs.c.id == bindparam("id")
    )
)

_LATEST = Prepared(
    select(*runs.c["id", "user", "outcome", "is_helpful", "created"])
    .where(runs.c.conversation == bindparam("conversation"), runs.c.user_id == bindparam("user_id"))
    .where(runs.c.turn < bindparam("before"))
    .order_by(runs.c.turn.desc())
    .limit(bindparam("most", type_=runs.c.turn.type))
)


@dataclass(frozen=True)
class PastRun:
    """How one of a person's earlier questions ended, and the language that it was in."""

    id: str
    language: str
    outcome: str | None
    is_helpful: bool | None
    created: float


@dataclass(frozen=True)
class StoredRun:
    """A row of the table `runs`. `turn` is the turn in which the run began, and `state` is its first state."""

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
    to_erase: Literal["person", "age", "message"] | None = None
    is_cancelled: bool | None = None
    quoted_message: int | None = None
    is_muted: bool | None = None
    wake_at: float | None = None
    is_from_outside: bool | None = None

    @property
    def owner(self) -> Owner:
        return Owner(self.user.id, self.id)


def _stored(row: Row) -> StoredRun:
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
        row.to_erase,
        row.is_cancelled,
        row.quoted_message,
        row.is_muted,
        row.wake_at,
        row.is_from_outside,
    )


def create(
    connection: Connection,
    turn: int,
    message: Incoming,
    state: dict[str, Any],
    quoted_message: int | None = None,
    run_id: str | None = None,
) -> StoredRun:
    run = StoredRun(
        run_id or ordered_id(),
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
        quoted_message=quoted_message,
    )
    add_row(connection, runs, vars(run) | {"user": run.user.stored(), "user_id": run.user.id})
    return run


def discard(connection: Connection, run: StoredRun) -> None:
    """Delete a run that has had no effect, with its steps."""
    for table in (checkpoints, cached_answers):
        connection.execute(delete(table).filter_by(run_id=run.id))
    connection.execute(delete(runs).filter_by(id=run.id))


def find(connection: Connection, **columns: Any) -> StoredRun | None:
    """Return a run whose columns have these values, if there is one."""
    row = row_with(connection, runs, **columns)
    return _stored(row) if row else None


def get(connection: Connection, run_id: str) -> StoredRun:
    """Return the run with this id. Raises if there is none."""
    (row,) = rows_with(connection, runs, id=run_id)
    return _stored(row)


def exists(connection: Connection, run_id: str) -> bool:
    return has_row(connection, runs, id=run_id)


def newest(connection: Connection, limit: int, with_finished: bool) -> list[StoredRun]:
    is_wanted = true() if with_finished else runs.c.status != "done"
    query = select(runs).where(is_wanted).order_by(runs.c.turn.desc()).limit(limit)
    return [_stored(row) for row in connection.execute(query)]


def latest_of(connection: Connection, conversation: str, user_id: str, before: int, most: int) -> list[PastRun]:
    """Return a person's runs in a conversation that began before this turn, newest first."""
    rows = _LATEST(connection, {"conversation": conversation, "user_id": user_id, "before": before, "most": most})
    return [PastRun(row.id, row.user.get("language", ""), row.outcome, row.is_helpful, row.created) for row in rows]


def newest_gaps(connection: Connection, limit: int) -> list[StoredRun]:
    """The runs whose question got no good answer, newest first. Those of the playground are left out."""
    query = select(runs).where(runs.c.is_gap.is_(true()), ~runs.c.place.startswith(f"{PLAYGROUND}:"))
    return [_stored(row) for row in connection.execute(query.order_by(runs.c.created.desc()).limit(limit))]


def latest_of_person(connection: Connection, user_id: str) -> StoredRun | None:
    row = connection.execute(select(runs).filter_by(user_id=user_id).order_by(runs.c.turn.desc()).limit(1)).first()
    return _stored(row) if row else None


def rating_of(connection: Connection, run_id: str) -> bool | None:
    """Whether the customer found the run's answer helpful. None if they have not said."""
    return connection.scalar(select(runs.c.is_helpful).filter_by(id=run_id))


def question_of(connection: Connection, run: StoredRun) -> str:
    """Return what the asker wanted: their latest whole sentence in reply to an Ask, or else their first message."""
    steps = current_steps(saved_steps(connection, run.id))
    for key, asked in reversed(ASK.by_key(steps.values()).items()):
        answer = (DECISION.find(steps, key) or {}).get("answer", "")
        if not asked.get("choices") and (len(answer.split()) > 2 or answer.endswith(("?", "？"))):
            return answer
    return str(run.state.get("input", ""))


def due_for_staff(connection: Connection, platforms: Collection[str]) -> list[StoredRun]:
    """Return the runs on these platforms whose unanswered question is now to go to staff, oldest first."""
    rows = connection.execute(select(runs).where(runs.c.staff_due <= time.time()).order_by(runs.c.staff_due))
    return [_stored(row) for row in rows if platform_of(row.place) in platforms]


def due_to_wake(connection: Connection, platforms: Collection[str], limit: int) -> list[StoredRun]:
    """Return the runs on these platforms that wait for a time which has come, earliest first."""
    is_ours = or_(false(), *(runs.c.place.startswith(f"{platform}:") for platform in platforms))
    query = select(runs).where(runs.c.wake_at <= time.time(), is_ours).order_by(runs.c.wake_at).limit(limit)
    return [_stored(row) for row in connection.execute(query)]


def latest_in(connection: Connection, place: str, user_id: str) -> StoredRun | None:
    """Return a person's latest run in a place. A thread in a direct message belongs to that channel's conversation."""
    query = select(runs).where(runs.c.conversation.in_([place, channel_of(place)]), runs.c.user_id == user_id)
    query = query.where((runs.c.place == place) | runs.c.audience.is_(None))
    row = connection.execute(query.order_by(runs.c.turn.desc()).limit(1)).first()
    return _stored(row) if row else None


def waiting_for_staff(connection: Connection, limit: int) -> list[StoredRun]:
    query = select(runs).where(runs.c.staff_due.is_not(None)).order_by(runs.c.staff_due).limit(limit)
    return [_stored(row) for row in connection.execute(query)]


def for_staff_of(connection: Connection, user_id: str) -> list[StoredRun]:
    """Return a person's runs whose question is to go to staff."""
    rows = connection.execute(select(runs).where(runs.c.staff_due.is_not(None), runs.c.user_id == user_id))
    return [_stored(row) for row in rows]


def pass_to_staff_for_another(connection: Connection, conversation: str, since: float, without: str) -> None:
    """Have the latest message since then from anyone but this person go to staff now, if there is one."""
    others = select(runs.c.id).where(runs.c.conversation == conversation, runs.c.created >= since)
    others = others.where(runs.c.user_id != without, runs.c.to_erase.is_(None))
    latest = connection.scalar(others.order_by(runs.c.turn.desc()).limit(1))
    if latest:
        change_row(connection, runs, latest, staff_due=time.time())


def clear_staff_due(connection: Connection, conversation: str) -> None:
    """Note that nothing in the conversation is left for staff, because it has been answered or they have it."""
    locks.require(connection, conversation)
    is_due = runs.c.staff_due.is_not(None)
    connection.execute(update(runs).where(is_due, runs.c.conversation == conversation).values(staff_due=None))


def outcome_and_seconds(connection: Connection, run_id: str) -> tuple[str | None, float | None]:
    """How the run's question ended, and how long its first reply took."""
    return next(((row.outcome, row.seconds) for row in _FACTS(connection, {"id": run_id})), (None, None))


def unfinished(connection: Connection) -> list[StoredRun]:
    return [_stored(row) for row in connection.execute(select(runs).where(runs.c.status != "done"))]


def to_stop(connection: Connection, run_ids: Collection[str]) -> set[str]:
    """Return the ids of those of these runs that have been cancelled or erased."""
    going_on = select(runs.c.id).where(runs.c.id.in_(run_ids), runs.c.is_cancelled.is_not(True))
    return set(run_ids) - set(connection.scalars(going_on))


def marked(connection: Connection, reason: str | None = None, user_id: str | None = None) -> list[str]:
    """The runs that are to be erased: all, or those for one reason and of one person."""
    wanted = {name: value for name, value in (("to_erase", reason), ("user_id", user_id)) if value}
    return list(connection.scalars(select(runs.c.id).where(runs.c.to_erase.is_not(None)).filter_by(**wanted)))


def marked_and_active(connection: Connection, since: float) -> list[StoredRun]:
    """Return the runs marked for erasure that are unfinished, have something left to send, or began after `since`."""
    sending = select(outbox.c.run_id).where(outbox.c.status == literal_column("'pending'"))
    is_active = (runs.c.status != "done") | runs.c.id.in_(sending) | (runs.c.created > since)
    return [_stored(row) for row in connection.execute(select(runs).where(runs.c.to_erase.is_not(None), is_active))]


def note(connection: Connection, run_id: str, **facts: Any) -> None:
    """Set columns of a run, and keep the daily counts in step. `seconds` stays the time to the first reply."""
    for row in _FACTS(connection, {"id": run_id}):
        locks.require(connection, row.conversation)
        if row.seconds is not None:
            facts |= {"seconds": row.seconds}
        change_row(connection, runs, run_id, **facts)
        known = row._asdict()
        change = _counted(known | facts)
        for name, amount in _counted(known).items():
            change[name] = change.get(name, 0) - amount
        daily_stats.add(connection, row.place, change, row.created)


def _counted(facts: dict[str, Any]) -> dict[str, int]:
    """Return what a run with these columns adds to the daily counts. One from outside answers no message."""
    if facts["is_from_outside"]:
        return {}
    counts = {} if facts["outcome"] is None else {facts["outcome"]: 1, "messages": 1}
    if facts["is_helpful"] is not None:
        counts["helpful" if facts["is_helpful"] else "not helpful"] = 1
    if facts["seconds"] is not None:
        counts |= {"timed": 1, "milliseconds": round(facts["seconds"] * 1000)}
    return counts


def append(connection: Connection, run_id: str, steps: Sequence[Checkpoint]) -> None:
    """Add checkpoints to a run's journal."""
    for key, kind, value in steps:
        add_row(connection, checkpoints, {"run_id": run_id, "key": key, "kind": kind, "value": value})


def saved_steps(connection: Connection, run_id: str) -> list[Checkpoint]:
    """Return a run's checkpoints in the order in which they were saved, with those that were replaced or voided."""
    return [Checkpoint(row.key, row.kind, row.value) for row in rows_with(connection, checkpoints, run_id=run_id)]
