"""Counts for each UTC day. They name nobody, and reading them takes no longer as the history grows."""

import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from ..config.fields import is_playground
from .tables import tallies

DAY = 86400

_INSERT = insert(tallies)
_ADD = _INSERT.on_conflict_do_update(["day", "name"], set_={"amount": tallies.c.amount + _INSERT.excluded.amount})


def add(connection: Connection, place: str, amounts: Mapping[str, int], when: float | None = None) -> None:
    day = int((when or time.time()) // DAY)
    rows = [{"day": day, "name": name, "amount": amount} for name, amount in amounts.items() if amount]
    if rows and not is_playground(place):
        connection.execute(_ADD, rows)


def by_day(connection: Connection, days: int) -> dict[int, Counter[str]]:
    """Oldest first, up to today."""
    today = int(time.time() // DAY)
    found = {day: Counter[str]() for day in range(today - days + 1, today + 1)}
    for row in connection.execute(select(tallies).where(tallies.c.day.between(today - days + 1, today))):
        found[row.day][row.name] = row.amount
    return found
