"""Finds the numbers in a text, with their units, in a form in which `$1,000.00` equals `1000 USD`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, cast

import text_to_num  # pyright: ignore[reportMissingTypeStubs]

from ...config import languages
from ...config.unicode import normalised
from ...memory.language import ENGLISH

LONGEST_NUMBER = 40
CURRENCIES = frozenset(["dollar", "euro", "pound", "yen", "franc"])
_SPELLED_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt")  # those in which text2num reads number words

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+)*(?::00\b)?")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?![ -]?\d)")
_NEXT_WORD = re.compile(r" ?([^\W\d_]+)")
_CONNECTIVES = ("and", "or", "to", "is", "are", "if", "for", "in", "on", "by", "at", "when", "per")
_AFTER_THE_HOUR = re.compile(r"\d:\Z")
_LETTER_BEFORE = re.compile(r"[A-Za-z]-?\Z")
_MINUTES = re.compile(r":\d\d")
# These state nothing about us: a count of what follows, an example of what to send, and a manner of speaking.
_NO_STATEMENT = re.compile(
    r"\b\d (?:(?:simple|quick|easy|main) )?(?:steps|ways|options|things|reasons|questions)\b"
    r"|\b(?:for example|e\.g\.),? #?\d+(?=[).,]|\Z)(?![.,]\d)|\b100 ?% (?:sure|certain)\b",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    r"^[ \t>#*_-]{0,20}\d{1,2}[.)]\**(?=\s)|\b(?:step|option|schritt|étape|paso|passo) \d{1,2}\b|\[\d{1,3}\]"
    r"|\b[1-9]0s\b",  # as in "in your 20s"
    re.MULTILINE | re.IGNORECASE,
)
_SCALE = re.compile(r" ?(k|thousand|million|billion|m|bn|万|億)(?![a-z])", re.IGNORECASE)
_SCALES = {"k": 3, "thousand": 3, "万": 4, "m": 6, "million": 6, "億": 8, "billion": 9, "bn": 9}
_SYMBOLS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "%": "percent"}
_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥]|\b(?:usd|eur|gbp|chf)) ?\Z", re.IGNORECASE)
_AGE = re.compile(r"\b(?:aged?|old|older|life)\b", re.IGNORECASE)
_PRICE = re.compile(r"price|cost|fee|amount", re.IGNORECASE)


@dataclass(frozen=True)
class Figure:
    """A number as it is `written`. `values` has what it may mean, and `unit` is empty if none is known."""

    written: str
    values: frozenset[Decimal | str]
    unit: str
    counts_something_else: bool = field(default=False, compare=False)
    """Whether what is around it shows that it has none of the known units, as in "30 characters"."""


@cache
def _units() -> str:
    """Return a regular expression for any unit, with a named group for each."""
    words = {unit: [re.escape(symbol)] for symbol, unit in _SYMBOLS.items()}
    for language in languages.SHIPPED:
        for unit, pattern in languages.table(language, "units").items():
            words.setdefault(unit, []).append(pattern)
    return "(?:" + "|".join(f"(?P<{unit}>{'|'.join(patterns)})" for unit, patterns in words.items()) + ")(?![a-zà-ÿ])"


@cache
def _unit_after() -> re.Pattern[str]:
    """Match the unit that follows a number, also after the rest of a range, as in "3 to 5 business days"."""
    rest_of_range = r"(?: ?(?:-|–|to|or|and|bis|à|a|〜|~) ?\d[\d.,]*(?![\d.,]* ?[ap]\.?m\b))?"
    adjective = r"(?:(?:business|working|calendar|full|more|consecutive|additional|us) )?"
    return re.compile(rf"{rest_of_range}\+?[*_]*[ -]?{adjective}{_units()}", re.IGNORECASE)


@cache
def _unit_anywhere() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-zà-ÿ]){_units()}", re.IGNORECASE)


def units_named_in(text: str) -> set[str]:
    """Return the units that a text names, or implies by speaking of an age or a price."""
    named = {unit.lastgroup or "" for unit in _unit_anywhere().finditer(text)}
    if _AGE.search(text):
        named.add("year")
    if named.isdisjoint(CURRENCIES) and _PRICE.search(text):
        return named | CURRENCIES
    return named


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


def prepared(text: str) -> str:
    """Return a text with its digits in one form, and without the numbers of its lists and passages."""
    plain = normalised(text).replace("24/7", "24 hours")
    return _NUMBERING.sub(" ", re.sub(r"(?<=\d)h(?=\d\d\b)", ":", plain))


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
        is_minutes = bool(_AFTER_THE_HOUR.search(text, max(number.start() - 2, 0), number.start()))
        if currency and not (unit and unit.lastgroup in CURRENCIES):
            name = min(units_named_in(currency[0]), default="")
            yield Figure(text[currency.start() : end], frozenset(values), name)
        elif unit and not is_minutes:
            yield Figure(text[number.start() : unit.end()], frozenset(values), unit.lastgroup or "")
        else:
            following = _NEXT_WORD.match(text, end)
            precedes_a_word = following is not None and following[1].lower() not in _CONNECTIVES
            is_in_a_code = bool(_LETTER_BEFORE.search(text, max(number.start() - 2, 0), number.start()))
            is_a_time = ":" in number[0] or bool(_MINUTES.match(text, end))
            yield Figure(
                text[number.start() : end], frozenset(values), "", precedes_a_word or is_a_time or is_in_a_code
            )


def _in_digits(text: str, language: str) -> str:
    """Write number words in digits. A hyphen before a unit, as in "two-year", would hide its number."""
    spaced = re.sub(r"-(?=(?:year|month|week|day|hour|minute)\b)", " ", text)
    return cast(Any, text_to_num).alpha2digit(spaced, language if language in _SPELLED_LANGUAGES else ENGLISH, 0)


def figures_in(answer: str, language: str = ENGLISH) -> list[Figure]:
    """Return the figures that an answer states. One in words counts if it has a unit, as "ten days" has.

    With an empty `language`, the number words of every shipped language are tried.
    """
    text = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ""), prepared(answer))
    text = _NO_STATEMENT.sub(" ", text)
    in_digits = list(_figures(text))
    versions = {_in_digits(text, each) for each in ([language] if language else languages.SHIPPED)}
    spelled = [figure for version in sorted(versions) for figure in _figures(version)]
    with_units = [figure for figure in spelled if figure.unit and 1 not in figure.values]
    return list(dict.fromkeys([*in_digits, *with_units]))


def every_reading(text: str, text_languages: Iterable[str]) -> list[Figure]:
    """Return the figures of a prepared text: as written, with spaced thousands joined, and with words as digits."""
    joined = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ""), text)
    versions = {text, joined, *(_in_digits(text, language) for language in text_languages)}
    return [figure for version in versions for figure in _figures(version)]
