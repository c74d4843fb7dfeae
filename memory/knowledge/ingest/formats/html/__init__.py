"""Reads a web page as its reader sees it, without what surrounds the content.

elements.py    parses HTML, and says what an element is called and holds
furniture.py   finds the content, and removes menus, banners and visitors' comments
styles.py      applies the styles that hide, raise or strike out text
folds.py       opens tabs and folded answers, and removes what stays hidden
conversion.py  writes the elements as Markdown
"""

import re
from urllib.parse import urldefrag, urljoin

from ......config.textfiles import UnreadableFile
from ...document import Document, Part, Reading, Withheld
from ...markup import one_line
from . import conversion, elements, folds, furniture, styles
from .elements import Element


def read(data: bytes, reading: Reading) -> Document:
    page = elements.parsed(reading.text(data))
    if "noindex" in _robots_rules(page) and not reading.is_internal:
        raise Withheld("is marked noindex.")
    canonical = _web_address(page.xpath("string(//link[@rel='canonical']/@href)"))
    own_address = (canonical or reading.address) if reading.path else (reading.address or canonical)
    styles.apply(page)
    for sheet in list(page.iter("style")):
        elements.remove(sheet)
    base = _base_of(page, own_address)
    title = one_line(page.xpath("string(//title[not(ancestor::svg)])"))
    content = furniture.content_of(page, reading)
    if _is_a_sign_in_page(content):
        raise UnreadableFile("is a page for signing in.")
    text = _converted(content, base, reading, has_anchors=True)
    if len(text) < 200 and re.fullmatch(r"(?is)\W*loading\W*|.*enable javascript.*", text):
        raise UnreadableFile("shows its text only through a script. Give the page's source, or save it from a browser.")
    if content.find(".//h1") is not None:
        title = ""
    return Document([Part(text)], title, own_address)


def fragment_to_markdown(html: str, reading: Reading, has_anchors: bool = False) -> str:
    """Convert HTML that is all content, such as an article's body."""
    content = elements.parsed(html)
    styles.apply(content)
    return _converted(content, reading.address, reading, has_anchors)


def _converted(content: Element, base: str, reading: Reading, has_anchors: bool) -> str:
    folds.unfold(content, reading)
    if content.xpath(".//iframe[@title]"):
        reading.note("shows another page or a video in a frame, which was not read.")
    text = conversion.to_markdown(content, lambda href: _joined(base, href), has_anchors)
    if conversion.UNKNOWN_ICON in text:
        reading.note("has a table with pictures or icons that have no description. Give each one.")
    return text


def _robots_rules(page: Element) -> set[str]:
    """Return what the page asks of robots, such as `noindex` and `nofollow`."""
    tags = [tag for tag in page.iter("meta") if tag.get("name", "").lower() in ("robots", "sayso")]
    rules = {rule for tag in tags for rule in re.split(r"[\s,]+", tag.get("content", "").lower())}
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def _base_of(page: Element, address: str) -> str:
    """Return the address from which the page's relative links start."""
    return _joined(address, page.xpath("string(//base/@href)"))


def links_in(page: Element, address: str) -> list[str]:
    """Return the addresses that a crawler may follow from this page."""
    if "nofollow" in _robots_rules(page):
        return []
    base = _base_of(page, address)
    hrefs = [link.get("href") for link in page.iter("a") if link.get("href") and "nofollow" not in link.get("rel", "")]
    return list(dict.fromkeys(urldefrag(_joined(base, href)).url for href in hrefs))


def _joined(base: str, href: str) -> str:
    try:
        return urljoin(base, href.strip())
    except ValueError:
        return ""


def _web_address(text: str) -> str:
    return text if re.fullmatch(r"https?://\S+", text) else ""


def _is_a_sign_in_page(content: Element) -> bool:
    return content.find(".//input[@type='password']") is not None and len(elements.text_of(content)) < 600
