"""Parses HTML, and says what an element is called and what it holds."""

import re
from typing import Any, TypeAlias, cast

import lxml.html  # pyright: ignore[reportMissingTypeStubs]

from ...markup import one_line

Element: TypeAlias = Any

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CODE = ("pre", "code")
HAD_TEXT = "data-sayso-had-text"
"""An attribute of what is left of an element that was removed as furniture."""

_library = cast(Any, lxml.html)
_NEVER_SHOWN = ("script", "noscript", "template", "object", "canvas", "datalist")


def parsed(html: str) -> Element:
    """Parse a page or a fragment, without its comments and scripts."""
    parser = _library.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser shows what follows a stray closing tag of the page, and lxml would drop it.
    html = re.sub(r"(?i)</(?:html|body)\s*>", "", html)
    page = _library.document_fromstring(f"{html}<span></span>".encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise RecursionError
    for element in list(page.iter(*_NEVER_SHOWN)):
        remove(element)
    return page


def serialised(element: Element) -> str:
    return _library.tostring(element, encoding="unicode", with_tail=False)


def remove(element: Element) -> None:
    """Leave an empty element in this one's place. Taking many out of a tree takes quadratic time."""
    element.clear(keep_tail=True)
    element.tag = "span"


def replace_by_text(element: Element, text: str) -> None:
    remove(element)
    element.text = re.sub(r"[\x00-\x1f]", " ", text)


def text_of(element: Element) -> str:
    return one_line(element.text_content())


def classes_of(element: Element) -> list[str]:
    """Return the classes in one spelling, so that `commentList` and `comment_list` are `comment-list`."""
    return [_hyphenated(name) for name in element.get("class", "").split()]


def names_of(element: Element) -> list[str]:
    """Return the classes and the id."""
    return [*classes_of(element), *map(_hyphenated, element.get("id", "").split())]


def _hyphenated(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_+", "-", name).lower()


def has_class(element: Element, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, classes_of(element)))


def first_heading(element: Element) -> Element | None:
    return next(element.iter(*HEADINGS), None)


def text_before(element: Element) -> str:
    """Return the bare text that comes right before an element."""
    previous = element.getprevious()
    return (element.getparent().text if previous is None else previous.tail) or ""


def is_in_a_sentence(element: Element) -> bool:
    return bool(text_before(element).strip() or (element.tail or "").strip())


def described(element: Element) -> str:
    """Name an element for a note, without its text."""
    attribute = next((name for name in ("class", "id") if element.get(name)), None)
    return f'<{element.tag} {attribute}="{element.get(attribute)[:40]}">' if attribute else f"<{element.tag}>"
