"""Posts the report to the staff channel once a week."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from datetime import time as clock_time
from typing import get_args

from sqlalchemy import Connection

from ...config.schema.staff import Day, StaffSettings
from ...memory.database import Database, key_values
from ...memory.queues import outbox
from ...memory.queues.outbox import NOBODY
from ...memory.records import runs
from ..profile import Profile
from . import figures, gaps, writing
from .gaps import Gap

POSTED = "weekly_report"  # in `key_values`: the end of the latest week that has been reported
MOST_GAPS = 3


def latest_slot(staff: StaffSettings, day: Day) -> float:
    """Return when the report was last due: on its day, as the working hours open, or without those at 09:00 UTC."""
    zone = staff.hours.timezone if staff.hours else UTC
    now = datetime.fromtimestamp(time.time(), zone)
    days_since = (now.weekday() - get_args(Day).index(day)) % 7
    slot = datetime.combine(
        now.date() - timedelta(days_since), staff.hours.opens if staff.hours else clock_time(9), zone
    )
    return (slot if slot <= now else slot - timedelta(7)).timestamp()


class WeeklyReport:
    """Posts each week's report once, also if the bot was down when it fell due. A week with nothing in it gets none."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._handled = 0.0

    async def post_if_due(self, profile: Profile) -> None:
        settings = profile.settings
        staff = settings.staff
        if not (staff.channel and staff.weekly_report):
            return
        slot = latest_slot(staff, staff.weekly_report)
        if slot == self._handled:
            return
        await self._database.write(key_values.put_if_missing, POSTED, slot)
        if slot > (await self._database.read(key_values.get, POSTED) or 0):
            report = await self._database.read(figures.report, settings, slot, 7)
            top = await gaps.top(self._database, settings, profile.services, report.start, report.end)
            await self._database.write(_post, staff.channel, report, top[:MOST_GAPS])
        self._handled = slot


def _post(connection: Connection, channel: str, report: figures.Report, top: Sequence[Sequence[Gap]]) -> None:
    key_values.put(connection, POSTED, report.end)
    if report.is_empty:
        return
    outbox.alert(connection, channel, writing.as_text(report), NOBODY)
    for group in top:  # each is a customer's words, and so a post of its own that can be erased with them
        run = runs.find(connection, id=group[0].run.id)
        if run and not run.to_erase:
            outbox.alert(connection, channel, writing.gap_line(group), run.owner)
