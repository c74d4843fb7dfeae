"""Finds the dates that a question names, as in "what did I order in May?"."""

import re

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name: number for number, name in enumerate(_MONTHS.split(), 1)}
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"\b(?P<iso_year>{_YEAR})-(?P<iso_month>\d\d)-(?P<iso_day>\d\d)\b"
    rf"|\b(?:(?:in|of|on|last|since|during|early|late|mid)[ -])?(?:(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?"
    rf"(?P<month>{'|'.join(_NUMBERS)})\b(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR})\b)?"
    rf"|\b(?:in|during) (?P<only_year>{_YEAR})\b"
)
MOST_DATES = 3


def named_dates(question: str) -> list[tuple[int, int, int]]:
    """Return each date as year, month and day, with 0 for a part that is not named. Months are read in English."""
    dates: list[tuple[int, int, int]] = []
    for found in _DATE.finditer(question.lower()):
        if found[0] == "may":  # the verb
            continue
        year = found["iso_year"] or found["year"] or found["only_year"]
        month = found["iso_month"] or _NUMBERS.get(found["month"])
        day = found["iso_day"] or found["before"] or found["after"]
        dates.append((int(year or 0), int(month or 0), int(day or 0)))
    return dates[:MOST_DATES]
