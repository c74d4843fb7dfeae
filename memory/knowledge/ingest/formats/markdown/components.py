"""Writes an HTML element or a JSX component as plain Markdown.

What a site's own component shows cannot be known. Its children are kept, with a title if it has one.
"""

import re
from dataclasses import dataclass, field

from ... import markup
from ...document import Reading
from ..html import conversion, elements, folds

READ_AS_HTML = ("table", "ul", "ol", "dl", "svg", "select", "i")

_TITLES = ("question", "title", "label", "summary", "header", "heading", "caption")
_TEXTS = ("text", "path", "value", "description", "answer", "content", "alt", "term")
_SECTIONS = re.compile(r"(?i)accordion(?:item)?|details|expandable|collaps(?:e|ible)|faq(?:item)?|question|update")
_BOXES = ("Callout", "Admonition", "Aside", "Alert", "Note", "Tip", "Info", "Warning", "Check", "Danger", "Caution")
_FOR_STAFF = re.compile(r"(?i)(?:staff|internal|private|hidden|draft|comment|admin|employee|dev)s?(?:only|note)?")
_NOT_SHOWN = ("Head", "head", "iframe", "video", "audio", "noscript", "template", "TOCInline", "DocCardList", "source")
_EMPHASIS = {"b": "**", "strong": "**", "em": "*", "s": "~~", "del": "~~", "strike": "~~"}
_INLINE = ("span", "u", "mark", "small", "font", "abbr", "kbd", "time", "ins", "label", "button", "picture", "wbr", "")
_HIDING_STYLE = re.compile(r"display\W+none|visibility\W+hidden")


@dataclass
class Element:
    """A tag, with the Markdown of its children so far."""

    name: str
    attributes: dict[str, str]
    start: int
    indent: str
    is_in_a_row: bool
    pieces: list[str] = field(default_factory=list[str])
    source: str = ""
    steps: int = 0

    def text(self, *names: str) -> str:
        """Return the first of these attributes that is text, and not code."""
        values = (self.attributes.get(name, "") for name in names)
        return next((value for value in values if value and not value.startswith("{")), "")


def written(element: Element, body: str, parent: Element, reading: Reading) -> str:
    name = element.name
    if _is_hidden(element):
        if body.strip():
            reading.note(f"has text in <{name}> that is not for every reader, which was left out.")
        return ""
    if name in _NOT_SHOWN:
        return ""
    if name in ("summary", "AccordionTrigger"):
        parent.attributes["title"] = re.sub(r"^\s*#+ |\*\*", "", body)
        return ""
    if name in READ_AS_HTML:
        page = elements.parsed(re.sub(r"""=\{["']?(\w+)["']?\}""", r"=\1", element.source))
        folds.unfold(page, reading)
        text = conversion.to_markdown(page, str, is_markdown=True)
        return text if name in ("i", "svg") else f"\n\n{text}\n\n"
    if name in ("a", "Link"):
        return _link(body, element.text("href", "to")) or _anchor(element)
    if name[:1].isupper() or name == "details":
        return _component(element, body, parent, reading)
    return _html(element, body)


def in_a_cell(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", re.sub(f"[{markup.SECTION}{markup.LABEL}{markup.END}]", "", text))


def _is_hidden(element: Element) -> bool:
    attributes = element.attributes
    is_marked = attributes.get("hidden", "false") != "false" or attributes.get("v-if") == "false"
    is_for_machines = element.name == "Visibility" and attributes.get("for") == "agents"
    is_for_some = element.name == "Conditional" or bool(_FOR_STAFF.fullmatch(element.name))
    classes = element.text("class", "className").split()
    is_styled = bool(_HIDING_STYLE.search(attributes.get("style", ""))) or classes == ["hidden"]
    return is_marked or is_for_machines or is_for_some or is_styled


def _link(text: str, address: str) -> str:
    words = text.strip()
    if not (words and address) or "\n\n" in words:
        return text
    return text.replace(words, f"[{markup.one_line(words)}](<{address}>)", 1)


def _anchor(element: Element) -> str:
    name = element.text("id", "name")
    return f"{{#{name}}}" if re.fullmatch(r"[\w.-]+", name) else ""


def _html(element: Element, body: str) -> str:
    name = element.name
    if name == "br":
        return "\n"
    if name == "img":
        return markup.picture(element.text("alt", "title"))
    if name in ("sup", "sub"):
        mark = re.sub(r"\[([^\]]*)\]\(.*?\)", r"\1", body)
        return markup.superscript(mark) if name == "sup" else markup.subscript(mark)
    if name in elements.HEADINGS:
        return markup.heading(int(name[1]), body, element.text("id"))
    if name in _EMPHASIS and body.strip():
        return body.replace(body.strip(), f"{_EMPHASIS[name]}{body.strip()}{_EMPHASIS[name]}", 1)
    if name in _INLINE or name in _EMPHASIS:
        return body or element.text("aria-label", "title")
    return f"\n\n{body.strip()}\n\n"


def _component(element: Element, body: str, parent: Element, reading: Reading) -> str:
    name = element.name
    title = element.text(*_TITLES)
    content = body.strip() or element.text(*_TEXTS)
    if not element.pieces and re.fullmatch(r"(?:Icon)?(?:Yes|No|Check(?:[Mm]ark)?|Cross|Tick|X)(?:Icon)?", name):
        return markup.icon([name.replace("Icon", "")])
    if name == "Icon":
        return title or markup.icon([element.text("icon", "name")])
    if name == "Tooltip":
        return f"{body} ({element.text('tip')})" if element.text("tip") else body
    if name in ("ParamField", "ResponseField"):
        return markup.labelled(_field(element), body.strip())
    if name == "Step":
        parent.steps += 1
        return markup.labelled(f"{parent.steps}. {title}" if title else f"Step {parent.steps}", content)
    if name in ("Tab", "TabItem"):
        return markup.labelled(title or _label_of_tab(element, parent), body.strip())
    if name in _BOXES:
        kind = element.text("type", "style") or ("" if name in _BOXES[:4] else name)
        return markup.labelled(title or kind.capitalize(), content)
    if title and content and (_SECTIONS.fullmatch(name) or title.endswith("?")):
        return markup.section(title, content, element.text("id"))
    address = element.text("href", "to", "url") or (element.text("src") if name == "Card" else "")
    if title and content and name != "Badge":
        return markup.labelled(_link(title, address), content)
    if not (title or content or address or element.pieces):
        reading.note(f"uses <{name}>, whose content only the site can show.")
    if "\n" in body.strip() or body.startswith("\n"):
        return f"\n\n{content}\n\n"
    return _link(body if body.strip() else content or title or address, address)


def _field(element: Element) -> str:
    """Describe a parameter of an API, as Mintlify shows it."""
    details = [element.text("type"), *(flag for flag in ("required", "deprecated") if element.text(flag) == "true")]
    if element.text("default"):
        details.append(f"default {element.text('default')}")
    name = element.text("name", "path", "query", "body", "header")
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def _label_of_tab(tab: Element, tabs: Element) -> str:
    value = tab.text("value")
    for entry in re.findall(r"\{[^{}]*\}", tabs.attributes.get("values", "")):
        given = dict(re.findall(r"""(\w+)["']?\s*:\s*["']([^"']*)["']""", entry))
        if given.get("value") == value:
            return given.get("label", value)
    return value
