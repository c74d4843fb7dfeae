"""Tells whether a figure of an answer stands in the texts that the model was given."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import product

from ...config import languages
from ...memory.language import ENGLISH
from .figures import LONGEST_NUMBER, Figure, every_reading, prepared, units_named_in

ANY_UNIT, NO_UNIT = "any", "none"

_HOUR = re.compile(r"\b(\d{1,2})(?:(?::\d\d)? ?([ap])\.?m\b|:\d\d| ?(?:uhr|h)\b|時)", re.IGNORECASE)
_FRACTION = re.compile(r"(?<![\d.])0\.\d\d?\b")
_CENTS = re.compile(r"(?:cents\W{1,5}|(?:amount|total)\w*\": ?)(\d{1,12})\b(?!\.)|\b(\d{1,12}) cents", re.IGNORECASE)
_DATE = re.compile(r"\d{1,2}\.\d{1,2}\.\d{4}")
_EQUAL_SPANS = {"year": (12, "month"), "week": (7, "day"), "day": (24, "hour"), "hour": (60, "minute")}


class KnownFigures:
    """The figures in some texts, each in every form that an answer may fairly give it.

    A bare number in `data`, such as a tool's result or a customer's message, may be of any unit. The `pages` have so
    many numbers that this would back nearly anything. There it may have only a unit that its paragraph names, as a
    table's heading does.
    """

    def __init__(
        self, data: Iterable[str] = (), pages: Iterable[str] = (), text_languages: Collection[str] = (ENGLISH,)
    ) -> None:
        self._units: dict[Decimal | str, set[str]] = {}
        self._languages = text_languages
        knows_the_units = all(language in languages.SHIPPED for language in text_languages)
        self._read("\n".join(data), is_data=True)
        for page in pages:
            for paragraph in page.split("\n\n"):
                self._read(paragraph, is_data=not knows_the_units)

    def _read(self, given: str, is_data: bool) -> None:
        text = prepared(given)
        figures = every_reading(text, self._languages)
        nearby = {ANY_UNIT} if is_data or not figures else units_named_in(text)
        for figure in figures:
            units = {figure.unit}
            if not figure.unit:
                units = {NO_UNIT} if figure.counts_something_else and not is_data else nearby | {NO_UNIT}
            for value, unit in product(figure.values, units):
                self._add_with_equals(value, unit)
        for hour, half in _HOUR.findall(text):
            of_24 = int(hour) % 12 + 12 if half.lower() == "p" else int(hour)
            self.add(Decimal(of_24), NO_UNIT)
            self.add(Decimal(of_24 % 12 or 12), "pm" if of_24 >= 12 and half.lower() != "a" else "am")
        for fraction in _FRACTION.findall(text) if is_data else ():
            self.add(Decimal(fraction) * 100, "percent")
        for after, before in _CENTS.findall(text):
            self.add(Decimal(after or before) / 100, ANY_UNIT)

    def add(self, value: Decimal | str, unit: str) -> None:
        self._units.setdefault(value, set()).add(unit)

    def _add_with_equals(self, value: Decimal | str, unit: str) -> None:
        self.add(value, unit)
        if isinstance(value, str):  # a date or a list, whose parts may be given one by one
            for part in re.findall(r"\d+", value[:LONGEST_NUMBER]):
                self.add(Decimal(part), NO_UNIT)
            return
        for larger, (factor, smaller) in _EQUAL_SPANS.items():
            if unit == larger:
                self.add(value * factor, smaller)
            elif unit == smaller:
                self.add(value / factor, larger)

    def has(self, figure: Figure) -> bool:
        """Whether the number is known, and not only with another unit. "$30" does not back "30 days"."""
        if _DATE.fullmatch(figure.written):
            return all(Decimal(part) in self._units for part in figure.written.split("."))
        for value in figure.values:
            units = self._units.get(value, set())
            if units and (not figure.unit or units & {figure.unit, ANY_UNIT}):
                return True
        return False
