from datetime import datetime

import pytest

from sayso.config.schema.staff import OfficeHours


@pytest.mark.parametrize(
    ("now", "opens"),
    [("01T21:00", None), ("02T04:59", None), ("02T05:00", "08T22:00"), ("01T20:59", "01T22:00")],
)
def test_a_night_shift(now, opens):
    hours = OfficeHours(timezone="Europe/Berlin", days="fri", opens="22:00", closes="6:00")
    found = hours.next_opening(datetime.fromisoformat(f"2027-01-{now}Z"))
    assert (found and f"{found:%dT%H:%M}") == opens
