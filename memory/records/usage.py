"""What people and models have used: tokens, rate limits, and answers kept so as not to pay twice."""

import hashlib
import time
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, func, select

from ..database import locks
from ..database.prepared import Prepared, add_row, put_row, rows_with
from ..database.tables import admissions, cached_answers, usage
from . import daily_stats

MINUTE = 60
HOUR = 3600
DAY = 86400

_DROP_OLD = Prepared(
    delete(admissions)
    .filter_by(limit_name=bindparam("limit_name"), user_id=bindparam("user_id"))
    .where(admissions.c.created < bindparam("before"))
)


def record_tokens(connection: Connection, turn: int, run_id: str, model: str, tokens: Sequence[int]) -> None:
    row = {"turn": turn, "run_id": run_id, "model": model, "created": time.time()}
    add_row(connection, usage, row | {"input_tokens": tokens[0], "output_tokens": tokens[1]})
    daily_stats.add(connection, "", {"tokens": sum(tokens)})


def tokens_of(connection: Connection, run_id: str) -> tuple[int, int]:
    """Return the input and the output tokens that a run has used."""
    totals = select(func.sum(usage.c.input_tokens), func.sum(usage.c.output_tokens)).filter_by(run_id=run_id)
    row = connection.execute(totals).one()
    return int(row[0] or 0), int(row[1] or 0)


def admit(connection: Connection, limit_name: str, user_id: str, use: str, most: int, seconds: float = MINUTE) -> bool:
    """Count a use, such as a run, towards a person's limit. False if they have had `most` in the last `seconds`."""
    locks.require(connection, user_id)
    whose = {"limit_name": limit_name, "user_id": hashlib.sha256(user_id.encode()).hexdigest()[:32]}
    rows = rows_with(connection, admissions, **whose)
    start = time.time() - seconds
    counted = {row.run_id for row in rows if row.created >= start}
    if len(counted) < len(rows):
        _DROP_OLD(connection, whose | {"before": start})
    if use not in counted and len(counted) < most:
        add_row(connection, admissions, whose | {"run_id": use, "created": time.time()})
        return True
    return use in counted


def drop_old_admissions(connection: Connection) -> None:
    """Delete the uses that are over a day old, since no rate limit looks back further."""
    connection.execute(delete(admissions).where(admissions.c.created < time.time() - DAY))


def cached_answer(connection: Connection, key: str, run_id: str) -> str | None:
    """Return the cached answer for a key, unless it has expired.

    It is never an answer of the same run, which asks again only because it wants another.
    """
    is_usable = (cached_answers.c.expires > time.time()) & (cached_answers.c.run_id != run_id)
    return connection.scalar(select(cached_answers.c.text).filter_by(key=key).where(is_usable))


def cache_answer(connection: Connection, key: str, user_id: str, run_id: str, text: str, seconds: float) -> None:
    locks.take(connection, "cached answers")
    connection.execute(delete(cached_answers).where(cached_answers.c.expires <= time.time()))
    row = {"user_id": user_id, "run_id": run_id, "text": text, "expires": time.time() + seconds}
    put_row(connection, cached_answers, row | {"key": key})


def drop_cached(connection: Connection, user_id: str) -> None:
    """Delete a person's cached answers."""
    connection.execute(delete(cached_answers).filter_by(user_id=user_id))
