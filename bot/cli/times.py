"""Reads the times in a file of messages, as people and programs usually write them."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

EXAMPLE = "2025-03-04T10:15:00Z"

_HOURS_FROM_UTC = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "JST": 9,
    "AEST": 10,
    "AEDT": 11,
}
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?\d\d(?:\d\d)?(?!\d)")
_SPREADSHEET_START = datetime(1899, 12, 30, tzinfo=UTC)


class Times:
    """Reads the times of one file. All of them together show whether 03/04/2025 has the day or the month first."""

    def __init__(self, written: Collection[str]) -> None:
        numeric = [found for found in map(_DAY_AND_MONTH.search, written) if found]
        self._has_day_first = any(int(found[1]) > 12 for found in numeric)
        self._has_month_first = any(int(found[3]) > 12 for found in numeric)

    def seconds(self, written: str) -> float:
        """Return the Unix time. With no zone, it is in UTC. Raises ValueError with what to tell the user."""
        text = written.strip()
        try:
            moment = _from_number(text) if re.fullmatch(r"\d+(?:[.,]\d+)?", text) else self._from_words(text)
        except (parser.ParserError, OverflowError, OSError):
            moment = None
        if moment is None:
            raise ValueError(f"is not a date with a day, a month and a year. Write it as {EXAMPLE}.")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _from_words(self, text: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        text = re.sub(r"\(.*\)$|(?:GMT|UTC)(?=[+-]\d)", "", text)  # dateutil would reverse the sign of GMT+1
        text = re.sub(r"(\d{4})年(\d+)月(\d+)日", r"\1-\2-\3 ", text)
        is_day_first = self._is_day_first(text)
        # dateutil takes a missing part from its default, so two defaults show whether any is missing.
        first, second = (
            parser.parse(text, default=default, dayfirst=is_day_first, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        return first if first == second else None

    def _is_day_first(self, text: str) -> bool:
        found = _DAY_AND_MONTH.search(text)
        if found is None:
            return False
        first, second = int(found[1]), int(found[3])
        if first == second or max(first, second) > 12:
            return first > 12
        if self._has_day_first != self._has_month_first:
            return self._has_day_first
        if found[2] == ".":  # nobody who writes dots puts the month first
            return True
        raise ValueError(f"could have the day or the month first, and the file does not show which. Write {EXAMPLE}.")


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name is None or seconds is not None:
        return seconds
    if name not in _HOURS_FROM_UTC:
        raise ValueError(f"has the zone {name}, which is unknown or ambiguous. Write an offset, such as +05:30.")
    return _HOURS_FROM_UTC[name] * 3600


def _from_number(text: str) -> datetime | None:
    """Read a compact date, a spreadsheet's count of days, or a Unix time in seconds or a fraction of them."""
    number = float(text.replace(",", "."))
    if re.fullmatch(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?", text):
        return parser.parse(text)
    if 25_569 <= number < 73_000:  # from 1970 to 2099
        return _SPREADSHEET_START + timedelta(seconds=round(number * 86_400))
    in_seconds = (number / 1000**power for power in range(4))
    return next((datetime.fromtimestamp(each, UTC) for each in in_seconds if 1e8 <= each <= 4e9), None)
