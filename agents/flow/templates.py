"""Fills `{key}` in a text from the state. Values are put in once, so a value that holds braces stays text."""

import json
import re
from typing import Any, cast

from .errors import FlowError
from .state import State

_FIELD = re.compile(r"\{\{|\}\}|\{([^\W\d][\w-]*)((?:\.[\w-]+)*)(?::([,_]?(?:\.\d{1,2})?[dfg%]?))?\}")


def keys_in(template: str) -> list[str]:
    """Return the top-level state keys that a template uses, in order and without repeats."""
    return list(dict.fromkeys(match[1] for match in _FIELD.finditer(template) if match[1]))


def as_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def fill(template: str, state: State) -> str:
    """Replace each `{key}` with its value from the state. Raises FlowError if a key is missing.

    A template may also use `{order.total}`, `{amount:.2f}`, and `{{` for a brace.
    """

    def value_of(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0][0]
        value: Any = state
        for key in f"{match[1]}{match[2]}".split("."):
            if not isinstance(value, dict) or key not in value:
                raise FlowError(f"its text uses {match[0]}, which is not in the state. Set it in an earlier node.")
            value = cast(State, value)[key]
        return format(value, match[3]) if match[3] else as_text(value)

    return _FIELD.sub(value_of, template)
