"""Repairs text, and brings its characters into one form."""

import re
import unicodedata
from typing import Any, cast

_SURROGATE = re.compile("[\ud800-\udfff]")
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹₀-₉])")


def well_formed(value: Any) -> Any:
    """Replace each lone surrogate with U+FFFD, in a text or in each text and key of a list or dict.

    Half of a surrogate pair is valid in JSON and in a Python string, but cannot be stored or sent as UTF-8.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in cast(dict[Any, Any], value).items()}
    if isinstance(value, list | tuple):
        return [well_formed(item) for item in cast(list[Any], value)]
    return value


def normalised(text: str) -> str:
    """Return a text in the form NFKC, for comparing. A raised digit stays apart, so that `49¹` never becomes `491`."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _RAISED_AFTER_DIGIT.sub("^", text))
