"""Counts for each UTC day. They name nobody, and reading them takes no longer as the history grows."""

import time
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import ClauseElement, Connection, bindparam, select

from ...config.addresses import is_playground
from ..database.prepared import Prepared
from ..database.tables import tallies

DAY = 86400


@cache
def _adding(names: tuple[str, ...]) -> Prepared:
    """Build one statement that adds to all these counts. Each amount is passed under its count's name."""

    def build(insert: Any) -> ClauseElement:
        rows: list[Any] = [{"day": bindparam("today"), "name": name, "amount": bindparam(name)} for name in names]
        new = insert(tallies).values(rows)
        return new.on_conflict_do_update(
            index_elements=["day", "name"], set_={"amount": tallies.c.amount + new.excluded.amount}
        )

    return Prepared(build)


def add(connection: Connection, place: str, amounts: Mapping[str, int], when: float | None = None) -> None:
    """Add to the counts of today, or of the day of `when`. The playground is not counted."""
    if is_playground(place):
        return
    changes = {name: amount for name, amount in amounts.items() if amount}
    if changes:
        statement = _adding(tuple(changes))
        day = int((when or time.time()) // DAY)
        statement.at_commit(connection, changes | {"today": day})


def by_day(connection: Connection, days: int) -> dict[int, Counter[str]]:
    """Return the counts of the last `days` days, oldest first and up to today, by days since the epoch."""
    today = int(time.time() // DAY)
    found = {day: Counter[str]() for day in range(today - days + 1, today + 1)}
    for row in connection.execute(select(tallies).where(tallies.c.day.between(today - days + 1, today))):
        found[row.day][row.name] = row.amount
    return found
