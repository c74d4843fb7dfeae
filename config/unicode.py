"""Half of a surrogate pair is valid in JSON and in a Python string, but cannot be stored or sent as UTF-8."""

import re
from typing import Any, cast

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(value: Any) -> Any:
    """The text, or each text and key in a list or dict, with U+FFFD in place of a lone surrogate."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in cast(dict[Any, Any], value).items()}
    if isinstance(value, list | tuple):
        return [well_formed(item) for item in cast(list[Any], value)]
    return value
