"""The daily token budget."""

import time

from sqlalchemy import Connection

from ...config.schema import Settings
from ...memory import marks, usage
from ...memory.database import Database
from .. import speech

DAY = 86400


async def is_spent(database: Database, settings: Settings) -> bool:
    midnight = time.time() // DAY * DAY
    if not (budget := settings.limits.daily_tokens) or await database.read(usage.tokens_since, midnight) < budget:
        return False
    await database.write(_tell_staff_once, settings, midnight)
    return True


def _tell_staff_once(connection: Connection, settings: Settings, midnight: float) -> None:
    if marks.get(connection, "budget_spent") != midnight:
        marks.put(connection, "budget_spent", midnight)
        text = "Today's token budget (limits.daily_tokens) is spent. Until 00:00 UTC, agents only quote the documents."
        speech.alert(connection, settings, None, text)
