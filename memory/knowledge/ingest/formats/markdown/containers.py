"""Rewrites each generator's boxes and tabs as tags, so that one step can pair and write them all."""

import re

from ...document import Reading
from .syntax import attributes_in, opening_tag

_FENCED = re.compile(r"(?P<indent>[ \t]*+)(?::{3,}+|/{3,}+)[ \t]*+\{?(?P<kind>[\w-]*+)\}?(?P<title>.*)")
_INDENTED = re.compile(
    r"(?P<indent>[ \t]*+)(?P<mark>!!!|\?\?\?|===)[+!]{0,2}[ \t]++(?P<kind>[\w -]*+)(?:\"(?P<title>.*)\")?\s*+"
)
_LIQUID = re.compile(r"\{%-?\s*+(?P<end>end)?(?P<name>[\w-]++)(?P<attributes>(?:[^%\n]|%(?!\})){0,1000}+)%\}")
_LIQUID_TAGS = {
    "hint": "Callout",
    "tab": "Tab",
    "stepper": "Steps",
    "step": "Step",
    "embed": "Card",
    "file": "Card",
    "code": "Caption",
    "update": "Update",
    "if": "Conditional",
    "unless": "Conditional",
}
_UNPAIRED = ("Card", "Caption")
_ONLY_GROUPS = ("code-group", "raw", "v-pre", "tabs", "html", "caption", "columns")
_FOR_STAFF = ("internal", "private", "hidden", "draft", "comment", "staff")


def as_tags(text: str, reading: Reading) -> str:
    lines: list[str] = []
    indented: list[tuple[str, str]] = []  # each open container's indentation and closing tag
    fenced: list[str] = []
    for line in text.split("\n"):
        while indented and line.strip() and _depth(line) <= _depth(indented[-1][0]):
            lines.append("".join(indented.pop()) + "\n")
        opens = _INDENTED.fullmatch(line)
        fence = _FENCED.fullmatch(line)
        if opens:
            kind = "tab" if opens["mark"] == "===" else next(iter(opens["kind"].split()), "")
            name, tag = _opened("details" if opens["mark"] == "???" and opens["title"] else kind, opens["title"] or "")
            indented.append((opens["indent"], f"</{name}>"))
            line = opens["indent"] + tag
        elif fence and fence["kind"]:
            name, tag = _opened(fence["kind"], _title(fence["title"]))
            fenced.append(f"</{name}>")
            line = fence["indent"] + tag
            if fence["title"].endswith(":::"):
                line += fenced.pop()
        elif fence and fenced and not fence["title"].strip():
            line = fence["indent"] + fenced.pop()
        lines.append(line)
    closing = [*("".join(each) for each in reversed(indented)), *reversed(fenced)]
    return _without_liquid("\n".join([*lines, *closing]), reading)


def _depth(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _title(text: str) -> str:
    title = re.sub(r"\{[^{}]*\}$", "", text.removesuffix(":::").strip()).removeprefix("|").strip()
    return title[1:-1] if title.startswith("[") and title.endswith("]") else title


def _opened(kind: str, title: str) -> tuple[str, str]:
    """Return the name of the component that stands for a container, and its opening tag."""
    kind = kind.lower()
    name = {"tab": "Tab", "details": "Accordion"}.get(kind, "Callout")
    if kind in _ONLY_GROUPS:
        name = "div"
    elif kind in _FOR_STAFF:
        name = "Internal"
    return name, opening_tag(name, type=kind, title=title)


def _without_liquid(text: str, reading: Reading) -> str:
    """Rewrite GitBook's `{% hint %}` and its like."""
    closed = {found["name"] for found in _LIQUID.finditer(text) if found["end"]}

    def tag(found: re.Match[str]) -> str:
        name = _LIQUID_TAGS.get(found["name"], "div")
        attributes = found["attributes"].rstrip("- ") if name not in ("div", "Conditional") else ""
        if found["end"]:
            return "" if name in _UNPAIRED else f"</{name}>"
        if name == "Caption":
            return attributes_in(attributes).get("title", "")
        if found["name"] in closed and name not in _UNPAIRED:
            return f"<{name}{attributes}>"
        if name == "div" and found["name"] not in ("else", "elsif", "elif"):
            reading.note(f"uses {{% {found['name']} %}}, which was left out.")
        return f"<{name}{attributes} />"

    return _LIQUID.sub(tag, text)
