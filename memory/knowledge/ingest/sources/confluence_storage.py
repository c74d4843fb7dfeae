"""Writes Confluence's storage format, which is HTML with macros, as Markdown."""

import html
import re
from typing import Any

from ..document import Document, Part, Reading
from ..formats import completed

_BOXES = ("info", "note", "tip", "warning", "panel")
_ONLY_NAVIGATION = ("toc", "anchor", "children", "pagetree", "recently-updated", "contentbylabel", "livesearch")
_FOR_SOME_READERS = re.compile(r"(?:show|hide)[-_]?(?:if|to|from)|.*(?:hidden|restrict|secure|internal|private).*|hide")
_NOT_SHOWN = ("ac:placeholder", "ac:task-id", "ac:task-uuid", "ac:parameter", "ac:adf-attribute", "ac:adf-fallback")
_BLOCKS = ("ac:task", "ac:layout-cell", "ac:rich-text-body", "ac:adf-content", "ac:caption")
_SIGNS = {"tick": "✓", "cross": "✗", "complete": "☑", "incomplete": "☐"}


def read(title: str, storage: str, reading: Reading) -> Document:
    """Call it through a ParserProcess."""
    from ..formats.html import conversion, elements, folds

    text = re.sub(r"(?s)<!\[CDATA\[(.*?)\]\]>", lambda found: html.escape(found[1]), storage)
    page = elements.parsed(re.sub(r"<((?:ac:|ri:|time)[\w-]*)([^<>]*?)/>", r"<\1\2></\1>", text))
    for element in list(page.iter("ac:structured-macro")):
        _rewrite_macro(element, reading)
    for element in list(page.iter()):
        words = _words_for(element)
        if words is not None:
            elements.replace_by_text(element, words)
        elif ":" in element.tag:
            element.tag = "div" if element.tag in _BLOCKS else "span"
    folds.unfold(page, reading)
    return completed(Document([Part(conversion.to_markdown(page, str))], title), reading)


def _rewrite_macro(macro: Any, reading: Reading) -> None:
    from ..formats.html import elements, folds

    name = macro.get("ac:name", "")
    children = {child.tag: child for child in macro}
    settings = {child.get("ac:name"): elements.text_of(child) for child in macro if child.tag == "ac:parameter"}
    title = settings.get("title", "")
    is_for_some = settings.get("hidden") == "true" or _FOR_SOME_READERS.fullmatch(name)
    if name in ("code", "noformat") and "ac:plain-text-body" in children:
        children["ac:plain-text-body"].tag = "pre"
    elif name == "status":
        elements.replace_by_text(macro, title)
    elif is_for_some or "ac:rich-text-body" not in children:
        if name not in _ONLY_NAVIGATION:
            reading.note(f"uses the macro {name}, whose content was left out.")
        elements.remove(macro)
    elif name == "expand" and title:
        macro.attrib.update({folds.SECTION: title, folds.ANCHOR: ""})
    elif title or name in _BOXES[:4]:
        macro.set(folds.LABEL, title or name.capitalize())


def _words_for(element: Any) -> str | None:
    """Return the text that stands for an element, or None if its own text does."""
    if element.tag in _NOT_SHOWN:
        return ""
    if element.tag == "time":
        return element.get("datetime")
    if element.tag == "ac:emoticon":
        return _SIGNS.get(element.get("ac:name"), element.get("ac:emoji-fallback", ""))
    if element.tag == "ac:task-status":
        return f"{_SIGNS.get(element.text, '')} "
    if element.tag == "ac:image":
        return f" {element.get('ac:alt', '')} {element.text_content()} "
    if element.tag == "ac:link" and not element.text_content().strip():
        return "".join(target.get("ri:content-title", target.get("ri:filename", "")) for target in element)
    return None
