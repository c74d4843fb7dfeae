"""Checks the daily token budget, `limits.daily_tokens`."""

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.database import Database, key_values
from ...memory.records import daily_stats
from .. import alerts

SPENT = "Today's token budget is spent. Until 00:00 UTC, agents only quote the documents. Raise limits.daily_tokens."


def spent_day(connection: Connection, settings: Settings) -> int | None:
    """The number of the current day if its budget is spent, and otherwise None."""
    ((today, counts),) = daily_stats.by_day(connection, 1).items()
    budget = settings.limits.daily_tokens
    return today if budget and counts["tokens"] >= budget else None


async def is_spent(database: Database, settings: Settings) -> bool:
    """Whether today's budget is spent. The first time on a day that it is, staff are alerted."""
    if not settings.limits.daily_tokens:
        return False
    today = await database.read(spent_day, settings)
    if today is None:
        return False
    await database.locking("budget_spent").write(_tell_staff_once, settings, today)
    return True


def _tell_staff_once(connection: Connection, settings: Settings, today: int) -> None:
    if key_values.get(connection, "budget_spent") != today:
        key_values.put(connection, "budget_spent", today)
        alerts.to_staff(connection, settings, None, SPENT)
