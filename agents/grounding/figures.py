"""Finds the numbers in a text, with their units, in a form in which `$1,000.00` equals `1000 USD`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any, cast

import text_to_num  # pyright: ignore[reportMissingTypeStubs]

from ...config import languages
from ...memory.language import ENGLISH

LONGEST_NUMBER = 40
_SPELLED_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt")  # those in which text2num reads number words

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+)*(?::00\b)?")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)")
_CLOCK = re.compile(r"\b(1[3-9]|2[0-3]):\d\d")
_NUMBERING = re.compile(
    r"^[ \t>#*_-]{0,20}\d{1,2}[.)]\**(?=\s)|\b(?:step|option|schritt|étape|paso|passo) \d{1,2}\b|\[\d{1,3}\]"
    r"|\b24/7\b|\b[1-9]0s\b",  # these say "always" and "at that age"
    re.MULTILINE | re.IGNORECASE,
)
_SCALE = re.compile(r" ?(k|thousand|million|billion|m|bn|万|億)(?![a-z])", re.IGNORECASE)
_SCALES = {"k": 3, "thousand": 3, "万": 4, "m": 6, "million": 6, "億": 8, "billion": 9, "bn": 9}
_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|chf)) ?\Z", re.IGNORECASE)
_EQUAL_SPANS = {"year": (12, "month"), "week": (7, "day"), "day": (24, "hour"), "hour": (60, "minute")}


@dataclass(frozen=True)
class Figure:
    """A number as it is `written`. `values` has what it may mean, and `unit` is empty if none is known."""

    written: str
    values: frozenset[Decimal | str]
    unit: str


@cache
def _unit_after() -> re.Pattern[str]:
    """Match the unit that follows a number, also after the rest of a range, as in "3 to 5 business days"."""
    words: dict[str, list[str]] = {"money": ["[$€£¥₹]"], "percent": ["%"]}
    for language in languages.SHIPPED:
        for unit, pattern in languages.table(language, "units").items():
            words.setdefault(unit, []).append(pattern)
    units = "|".join(f"(?P<{unit}>{'|'.join(patterns)})" for unit, patterns in words.items())
    rest_of_range = r"(?: ?(?:-|–|to|or|bis|à|a) ?\d[\d.,]*)?"
    adjective = r"(?:(?:business|working|calendar|full|more) )?"
    return re.compile(rf"{rest_of_range}[*_]*[ -]?{adjective}(?:{units})(?![a-zà-ÿ])", re.IGNORECASE)


def _value(digits: str) -> Decimal | str:
    """Read a number with either convention for its separators. A version or a list stays text."""
    digits = digits.removesuffix(":00")
    if len(digits) > LONGEST_NUMBER:
        return digits
    grouped = re.fullmatch(r"((?!0)\d{1,3}([.,'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", digits)
    if grouped:
        return Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    if re.fullmatch(r"\d+(?:[.,]\d+)?", digits):
        return Decimal(digits.replace(",", "."))
    return digits


def _prepared(text: str) -> str:
    return _NUMBERING.sub(" ", unicodedata.normalize("NFKC", text))


def _figures(text: str) -> Iterator[Figure]:
    for number in _NUMBER.finditer(text):
        value = _value(number[0])
        values = {value}
        end = number.end()
        scale = _SCALE.match(text, end)
        if scale and isinstance(value, Decimal):
            values.add(value.scaleb(_SCALES[scale[1].lower()]))
            end = scale.end()
        currency = _CURRENCY_BEFORE.search(text, max(number.start() - 5, 0), number.start())
        unit = _unit_after().match(text, end)
        if currency:
            yield Figure(text[currency.start() : end], frozenset(values), "money")
        elif unit:
            yield Figure(text[number.start() : unit.end()], frozenset(values), unit.lastgroup or "")
        else:
            yield Figure(text[number.start() : end], frozenset(values), "")


def _in_digits(text: str, language: str) -> str:
    return cast(Any, text_to_num).alpha2digit(text, language if language in _SPELLED_LANGUAGES else ENGLISH, 0)


def figures_in(answer: str, language: str = ENGLISH) -> list[Figure]:
    """Return the figures that an answer states. One in words counts if it has a unit, as "ten days" has."""
    text = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ""), _prepared(answer))
    in_digits = list(_figures(text))
    with_units = [figure for figure in _figures(_in_digits(text, language)) if figure.unit and 1 not in figure.values]
    return list(dict.fromkeys([*in_digits, *with_units]))


class KnownFigures:
    """The figures in some texts, each in every form that an answer may fairly give it."""

    def __init__(self, texts: Iterable[str], text_languages: Iterable[str] = (ENGLISH,)) -> None:
        self._units: dict[Decimal | str, set[str]] = {}
        text = _prepared("\n".join(texts))
        joined = " ".join(number.replace(" ", "") for number in _SPACED_THOUSANDS.findall(text))
        afternoon = " ".join(str(int(hour) - 12) for hour in _CLOCK.findall(text))
        spelled = [_in_digits(text, language) for language in text_languages]
        for version in (text, joined, afternoon, *spelled):
            for figure in _figures(version):
                for value in figure.values:
                    self._add_with_equals(value, figure.unit)

    def add(self, value: Decimal | str, unit: str) -> None:
        self._units.setdefault(value, set()).add(unit)

    def _add_with_equals(self, value: Decimal | str, unit: str) -> None:
        self.add(value, unit)
        if isinstance(value, str):  # a date or a list, whose parts may be given one by one
            for part in re.findall(r"\d+", value[:LONGEST_NUMBER]):
                self.add(Decimal(part), "")
            return
        for larger, (factor, smaller) in _EQUAL_SPANS.items():
            if unit == larger:
                self.add(value * factor, smaller)
            elif unit == smaller:
                self.add(value / factor, larger)

    def has(self, figure: Figure) -> bool:
        """Whether the number is known, and not only with another unit. "$30" does not back "30 days"."""
        for value in figure.values:
            units = self._units.get(value, set())
            if units and (not figure.unit or units & {figure.unit, ""}):
                return True
        return False
