"""Picks the words of a question that are worth searching for."""

import re

MOST_WORDS = 64  # a pasted log must not become a query of thousands of terms

_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be been being but by can could d did do does don for from get
        had has have he hello her hey hi him his how i if in into is it its just know like ll m me more my need
        no not of ok okay on or our please re s she should so some t tell than thank thanks that the their them
        then there these they this those to us ve want was we were what when where which who why will with
        would yes you your""",
    )
)


def keywords(text: str) -> list[str]:
    """A code such as `ERR-4012` stays whole, and is searched as a phrase."""
    words = dict.fromkeys(word for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS)
    return list(words)[:MOST_WORDS]


def is_code(word: str) -> bool:
    """Letters with digits, as in an error code or a part number. `1st` and `30-day` are not."""
    return bool(re.fullmatch(r"(?=.{4,})(?:[a-z]+[-_./]?\d[\w./-]*|0x[\da-f]+)", word))
