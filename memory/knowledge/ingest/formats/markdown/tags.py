"""Pairs the HTML and JSX tags in Markdown, and has each element written as plain Markdown."""

import re
import textwrap
from collections import Counter

from . import components, syntax
from .components import Element
from .source import PLACEHOLDER, Source

LONGEST_ROW = 3000  # characters that are looked back for the start of a table's row

_TAG = re.compile(syntax.TAG)
_TOKEN = re.compile(rf"{syntax.TAG}|(?P<expression>{syntax.BRACES})")
_VOID = ("br", "hr", "img", "wbr")
_CODE = re.compile(r"=>|&&|\?[^:]+:\s*[(<]|^\{\s*\(?<\w|\w\(.*\)", re.DOTALL)


def converted(text: str, source: Source) -> str:
    closed = {tag["name"] for tag in _TAG.finditer(text) if tag["closes"]}
    stack = [Element("", {}, 0, "", False)]
    counts = Counter[str]()  # of the open elements, by name

    def close(end: int) -> str:
        element = stack.pop()
        counts[element.name] -= 1
        element.source = text[element.start : end] if element.name in components.READ_AS_HTML else ""
        stack[-1].pieces.append(_written(element, stack[-1], source))
        return element.name

    position = 0
    while token := _TOKEN.search(text, position):
        stack[-1].pieces.append(text[position : token.start()])
        position = token.end()
        name = token["name"]
        if token["expression"]:
            value = _value_of(token["expression"], source)
            stack[-1].pieces.append("{" if value is None else value)
            position = token.start() + 1 if value is None else position
        elif token["closes"]:
            while counts[name] and close(position) != name:
                pass
        elif name in closed or token["is_empty"] or name in _VOID or "=" in token["attributes"] or name in ("p", "li"):
            stack.append(_opened(token, source))
            counts[name] += 1
            if token["is_empty"] or name in _VOID or name not in closed:
                close(position)
        else:  # it is no tag, but a placeholder such as <camera_name>
            stack[-1].pieces.append(token[0])
    stack[-1].pieces.append(text[position:])
    while len(stack) > 1:
        close(len(text))
    return "".join(stack[0].pieces)


def _opened(tag: re.Match[str], source: Source) -> Element:
    text = tag.string
    attributes = syntax.attributes_in(tag["attributes"])
    for name, value in attributes.items():
        if re.match(r"\{\s*<", value):
            attributes[name] = converted(value[1:-1], source)
    earliest = max(tag.start() - LONGEST_ROW, 0)
    is_in_a_row = text[earliest : tag.start()].rpartition("\n")[2].lstrip().startswith("|")
    return Element(tag["name"], attributes, tag.start(), syntax.indent_at(text, tag.start()), is_in_a_row)


def _value_of(expression: str, source: Source) -> str | None:
    """Return what an expression of JSX shows, or None if these braces are only text."""
    if not source.has_jsx:
        return None
    inside = expression[1:-1].strip()
    literal = syntax.LITERAL.fullmatch(inside)
    if literal or PLACEHOLDER.fullmatch(inside):
        return "".join(literal.groups("")) if literal else inside
    if _CODE.search(expression[:2000]):
        source.reading.note("has text that a script makes, which was left out.")
        return ""
    if re.fullmatch(r"[\w.]+ *[-+*/] *[\w.]+", inside):
        source.reading.note(f"shows {expression}, whose value is not known.")
    return None


def _written(element: Element, parent: Element, source: Source) -> str:
    """Return an element as Markdown, indented as its tag was."""
    first, line_end, rest = "".join(element.pieces).partition("\n")
    body = first + line_end + textwrap.dedent(rest)
    text = components.written(element, body, parent, source.reading)
    if element.is_in_a_row:
        return components.in_a_cell(text)
    return text.replace("\n", f"\n{element.indent}") if element.indent else text
