"""The daily token budget."""

from sqlalchemy import Connection

from ...config.schema import Settings
from ...memory import marks, tallies
from ...memory.database import Database
from .. import speech


async def is_spent(database: Database, settings: Settings) -> bool:
    if not (budget := settings.limits.daily_tokens):
        return False
    ((today, counts),) = (await database.read(tallies.by_day, 1)).items()
    if counts["tokens"] < budget:
        return False
    await database.write(_tell_staff_once, settings, today)
    return True


def _tell_staff_once(connection: Connection, settings: Settings, today: int) -> None:
    if marks.get(connection, "budget_spent") != today:
        marks.put(connection, "budget_spent", today)
        text = "Today's token budget (limits.daily_tokens) is spent. Until 00:00 UTC, agents only quote the documents."
        speech.alert(connection, settings, None, text)
