"""Repairs text that holds a lone surrogate.

Half of a surrogate pair is valid in JSON and in a Python string, but cannot be stored or sent as UTF-8.
"""

import re
from typing import Any, cast

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(value: Any) -> Any:
    """Replace each lone surrogate with U+FFFD, in a text or in each text and key of a list or dict."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in cast(dict[Any, Any], value).items()}
    if isinstance(value, list | tuple):
        return [well_formed(item) for item in cast(list[Any], value)]
    return value
