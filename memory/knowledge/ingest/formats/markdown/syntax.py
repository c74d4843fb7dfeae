"""The patterns for tags and expressions in HTML and JSX."""

import html
import re

DEEPEST_BRACES = 8


def _braces(depth: int) -> str:
    inner = rf"|{_braces(depth - 1)}" if depth else ""
    return rf"\{{(?:[^{{}}]++{inner})*+\}}"


BRACES = _braces(DEEPEST_BRACES)
_VALUE = rf""""[^"]*+"|'[^']*+'|{BRACES}|(?:[^\s"'<>{{}}/]|/(?!>))++"""
_ATTRIBUTE = re.compile(rf"([\w:@.#-]++)(?:\s*+=\s*+({_VALUE}))?")
ATTRIBUTES = rf"(?:\s++(?:[\w:@.#-]++(?:\s*+=\s*+(?:{_VALUE}))?|{BRACES}))*+\s*+"
TAG = rf"<(?P<closes>/)?(?P<name>[A-Za-z][\w.-]*+|(?=>))(?P<attributes>{ATTRIBUTES})(?P<is_empty>/)?>"
LITERAL = re.compile(r"""\s*+(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`|(-?[\d.]++|true|false))\s*+;?\s*+""")


def attributes_in(text: str) -> dict[str, str]:
    """Return a tag's attributes. An expression keeps its braces, unless it is only a string or a number."""
    return {name: _value(value) for name, value in _ATTRIBUTE.findall(text)}


def _value(text: str) -> str:
    if text.startswith(("'", '"')):
        return html.unescape(text[1:-1])
    literal = LITERAL.fullmatch(text[1:-1]) if text.startswith("{") else None
    return "".join(literal.groups("")) if literal else text or "true"


def opening_tag(name: str, **attributes: str) -> str:
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items() if value)
    return f"<{name}{written}>"


def indent_at(text: str, position: int) -> str:
    """Return the spaces before the content of the line that holds this position, which in a list follows its marker."""
    start = text.rfind("\n", max(position - 200, 0), position) + 1
    found = re.match(r"[ \t]*+(?:(?:[-*+]|\d+[.)]) +)?", text[start:position]) if start or position < 200 else None
    return " " * len(found[0].expandtabs(4)) if found else ""
