"""Counts for each UTC day. They name nobody, and reading them takes no longer as the history grows."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ClauseElement, Connection, select

from ..config.fields import is_playground
from .statements import Prepared, parameters
from .tables import tallies

DAY = 86400


@Prepared
def _add(insert: Any) -> ClauseElement:
    new = insert(tallies).values(parameters(tallies, ["day", "name", "amount"]))
    return new.on_conflict_do_update(
        index_elements=["day", "name"], set_={"amount": tallies.c.amount + new.excluded.amount}
    )


def add(connection: Connection, place: str, amounts: Mapping[str, int], when: float | None = None) -> None:
    day = int((when or time.time()) // DAY)
    for name, amount in () if is_playground(place) else amounts.items():
        if amount:
            _add(connection, {"day": day, "name": name, "amount": amount})


def by_day(connection: Connection, days: int) -> dict[int, Counter[str]]:
    """Oldest first, up to today."""
    today = int(time.time() // DAY)
    found = {day: Counter[str]() for day in range(today - days + 1, today + 1)}
    for row in connection.execute(select(tallies).where(tallies.c.day.between(today - days + 1, today))):
        found[row.day][row.name] = row.amount
    return found
