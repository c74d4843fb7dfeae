"""Writes HTML as Markdown, with markdownify. What is here keeps the meaning where that library alone would not."""

import re
from collections.abc import Callable
from typing import Any, cast

from markdownify import MarkdownConverter

from ... import markup
from ...markup import Cell
from ..numbering import numeral
from . import elements, folds
from .elements import HEADINGS, Element

UNKNOWN_ICON = "(a picture)"  # an empty cell would read as a no
MOST_COLUMNS = 100  # that one cell may be merged over

_BLOCKS = re.compile(
    r"main|header|footer|aside|nav|figure|form|fieldset|legend|details|summary"
    r"|address|center|dialog|hgroup|dd|option|label"
)
_WITHOUT_TEXT = ("head", "title", "textarea", "rt", "style", "iframe")
_WORDS_TITLE = re.compile(r"MsoTitle|(?:c\d+ )+title")  # the title's class in a page from Word or Google Docs
_PERMALINK = re.compile(r"headerlink|hash-link|header-anchor|anchor(?:-?link)?|permalink|footnote-back(?:ref|link)?")
_LINE_NUMBERS = re.compile(r"linenos?|line-numbers-wrapper")
_ICON = re.compile(
    r"(?:.*-)?icons?(?:-.*)?|(?:fa|bi|dashicons|glyphicon|lucide|mdi|octicon)-.*|material-symbols.*|checkmark|tick"
)
_ICON_FONT = re.compile(r"material-(?:icons|symbols).*")
_APART = re.compile(r"(?:.*-)?badge|sr-only|visually-hidden|screen-reader-text")
_BOX = re.compile(r"admonition|theme-admonition|custom-block")
_LIST_TYPES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_NUMBER, _HEADING_ID = "data-sayso-number", "data-sayso-id"

Tag = Any


def to_markdown(
    content: Element, resolve: Callable[[str], str], has_anchors: bool = False, is_markdown: bool = False
) -> str:
    """Convert an element. `resolve` makes a link absolute. With `is_markdown`, its text is Markdown already."""
    for element in list(content.iter()):
        if element.getparent() is not None or element is content:
            _simplify(element, has_anchors)
    converter = _Converter(resolve, is_markdown)
    return re.sub(r"\A\s*\n", "", converter.convert(elements.serialised(content))).rstrip()


def _simplify(element: Element, has_anchors: bool) -> None:
    """Change an element into one that the converter writes as the page shows it."""
    if len(element) > 1 and elements.has_class(element, _BOX):
        _label_box(element)
    text = _text_in_its_place(element)
    if text is not None:
        elements.replace_by_text(element, text)
    elif not _apply_style(element):
        _simplify_structure(element, has_anchors)


def _text_in_its_place(element: Element) -> str | None:
    """Return the text that the page shows instead of an element's own, or None if it shows its own."""
    tag = element.tag
    if tag in _WITHOUT_TEXT or _is_a_permalink(element) or elements.has_class(element, _LINE_NUMBERS):
        return ""
    if tag in ("img", "svg", "input") or element.get("role") == "img" or _is_an_icon(element):
        return _spaced(_label(element), element)
    if tag == "button" and not _is_part_of_the_text(element):
        return ""
    if element.get("data-to-value"):  # a counter that runs up to this
        return element.get("data-to-value")
    if re.fullmatch(r"(?:[\da-f]{2}){4,}", element.get("data-cfemail", "")):  # Cloudflare hides addresses so
        key, *letters = bytes.fromhex(element.get("data-cfemail"))
        return bytes(letter ^ key for letter in letters).decode(errors="replace")
    return None


def _apply_style(element: Element) -> bool:
    """Keep what an element's style says about its text. Returns False if it says nothing."""
    style = element.get("style", "").replace(" ", "").lower()
    is_raised = "vertical-align:super" in style
    if element.tag == "strike" or ((is_raised or "line-through" in style) and _is_short(element)):
        _restyle(element, "sup" if is_raised else "del")
    elif "wingdings" in style + element.get("face", "").lower() and element.text:
        element.text = markup.in_font(element.text, "Wingdings")
    elif element.tag == "span" and elements.has_class(element, _APART) and not (element.tail or "")[:1].isspace():
        element.tail = f" {element.tail or ''}"
    else:
        return False
    return True


def _simplify_structure(element: Element, has_anchors: bool) -> None:
    tag = element.tag
    if tag == "p" and _WORDS_TITLE.fullmatch(element.get("class", "")):
        element.tag = "h1"
    elif _BLOCKS.fullmatch(tag):
        element.tag = "div"
    elif tag == "ol":
        _number_items(element)
    elif tag == "table" and _is_for_layout(element):
        for part in element.xpath("tr | tr/td | */tr | */tr/td | tbody | ."):
            part.tag = "div"
    elif tag == "th" and element.get("data-hidden") is not None:  # in GitBook
        position = len(list(element.itersiblings(preceding=True))) + 1
        for cell in next(element.iterancestors("table")).xpath(f"(tr | */tr)/*[{position}]"):
            cell.clear()
    elif tag in HEADINGS and has_anchors:
        element.set(_HEADING_ID, _anchor(element))


def _is_short(element: Element) -> bool:
    return element.tag in ("span", "small", "div", "p", "b", "strong", "font") and len(element.text_content()) < 500


def _restyle(element: Element, tag: str) -> None:
    """Give an element the tag that its style stands for. Raised cents join the price, though they may be in a box."""
    if tag == "sup" and element.getparent().tag == "div" and element.getprevious() is None:
        element.getparent().tag = "span"
        element.getparent().tail = f" {element.getparent().tail or ''}"
    if element.tag in ("div", "p"):
        element.tail = f" {element.tail or ''}"
    element.tag = tag


def _spaced(label: str, image: Element) -> str:
    """Keep a picture's words apart from those beside it."""
    before = "" if elements.text_before(image)[-1:].isspace() else " "
    after = "" if re.match(r"[\s.,;:)]", image.tail or "") else " "
    return label and before + label + after


def _is_a_permalink(element: Element) -> bool:
    return (
        element.tag == "a" and elements.has_class(element, _PERMALINK) and not re.search(r"\w", element.text_content())
    )


def _is_an_icon(element: Element) -> bool:
    if element.tag not in ("i", "span") or elements.has_class(element, _ICON_FONT):
        return element.tag in ("i", "span")
    is_empty = len(element) == 0 and not (element.text or "").strip()
    return is_empty and bool(element.get("aria-label") or element.get("title") or elements.has_class(element, _ICON))


def _label(image: Element) -> str:
    """Return the words for a picture, an icon or a checkbox."""
    if image.tag == "input":
        is_checkbox = image.get("type") == "checkbox" and not image.get("id")  # one with an id works a menu or a tab
        return ("☐" if image.get("checked") is None else "☑") if is_checkbox else ""
    given: list[str | None] = [image.get("alt"), image.get("aria-label"), image.findtext("title"), image.get("title")]
    label = markup.picture(next(filter(None, given), ""))
    cell = next(image.iterancestors("td", "li"), None)
    if label or cell is None:
        return label
    used = [each.get("href", each.get("xlink:href", "")).rpartition("#")[2] for each in image.iter("use")]
    file = re.sub(r".*/|\..*", "", image.get("src", "")[-100:])
    sign = markup.icon([*elements.classes_of(image), *used, file, image.text or ""])
    return sign or (UNKNOWN_ICON if cell.tag == "td" and not cell.text_content().strip() else "")


def _is_part_of_the_text(button: Element) -> bool:
    """Whether a button's words belong to the text, unlike those of Copy or Submit."""
    if button.getparent() is None or button.getparent().tag in elements.CODE:
        return False
    return elements.is_in_a_sentence(button) or next(button.iterancestors(*HEADINGS, "dt", "td"), None) is not None


def _number_items(ordered: Element) -> None:
    items = ordered.findall("li")
    step = 1 if ordered.get("reversed") is None else -1
    number = _integer(ordered.get("start"), 1 if step > 0 else len(items))
    style = re.search(r"(lower|upper)-(alpha|latin|roman)", ordered.get("style", ""))
    kind = _LIST_TYPES.get(ordered.get("type", ""), "decimal")
    if style:
        kind = style[1] + ("Roman" if style[2] == "roman" else "Letter")
    for item in items:
        number = _integer(item.get("value"), number)
        item.set(_NUMBER, numeral(number, kind))
        number += step


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*\d{1,9}\s*", text) else default


def _is_for_layout(table: Element) -> bool:
    rows = table.xpath("tr | */tr")
    if table.get("role") == "presentation" or all(len(row.xpath("td | th")) < 2 for row in rows):
        return True
    has_header = any(row.find("th") is not None for row in rows[:1])
    return not has_header and bool(table.xpath("(tr | */tr)/td[.//h1 or .//pre]") or _has_long_sections(rows))


def _has_long_sections(rows: list[Element]) -> bool:
    return len(rows) < 4 and any(row.xpath("td[(.//h2 or .//h3) and count(.//p) > 1] | td//table") for row in rows)


def _anchor(heading: Element) -> str:
    candidates: list[str | None] = [heading.get("id"), *heading.xpath(".//a/@id | .//a/@name")]
    parent = heading.getparent()
    if parent is not None and parent.tag in ("section", "div") and "section" in parent.tag + parent.get("class", ""):
        is_first = next(parent.iterchildren(*HEADINGS)) is heading
        candidates.append(parent.get("id") if is_first else None)
    return next(filter(None, candidates), "")


def _label_box(box: Element) -> None:
    if re.search("(?i)title|heading", box[0].get("class", "")) and box.get(folds.SECTION) is None:
        box.set(folds.LABEL, elements.text_of(box[0]))
        elements.remove(box[0])


class _Converter(MarkdownConverter):
    """markdownify calls `convert_TAG` with each tag and the Markdown of its children."""

    def __init__(self, resolve: Callable[[str], str], is_markdown: bool) -> None:
        cast(Any, super()).__init__(bullets="-", bs4_options="html.parser", strip=["video", "hr"])
        self._resolve = resolve
        self._is_markdown = is_markdown
        self._cells: dict[int, str] = {}

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = re.sub("[\u00ad\u200b\ufeff]", "", text).replace("\u00a0", " ").replace("\n", " ")
        return text if self._is_markdown else markup.escaped(text)

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        text = cast(str, cast(Any, super()).process_tag(node, parent_tags))
        if node.get(folds.SECTION):
            return markup.section(markup.escaped(node[folds.SECTION]), text, node[folds.ANCHOR])
        if node.get(folds.LABEL):
            return markup.labelled(markup.escaped(node[folds.LABEL]), text)
        return text

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} " if "_inline" in parent_tags else markup.heading(n, text, el.get(_HEADING_ID, ""))

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        words = text.strip()
        is_a_footnote = el.get("role") == "doc-noteref" and "sup" not in parent_tags
        if is_a_footnote or el.find("sup"):
            return markup.superscript(text) if is_a_footnote else text
        if not words or "\n" in words or not el.get("href") or parent_tags & {"_noformat", "sup", *HEADINGS}:
            return text
        address = self._resolve(el["href"])
        return text.replace(words, f"[{words}](<{address}>)" if self._is_markdown else markup.link(words, address), 1)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markup.superscript(el.get_text() if re.search(r"\w", text) else text)

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markup.subscript(text)

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text}" if "_inline" in parent_tags else f"\n{text}"

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:  # some highlighters put each line in one
            return text if text.endswith("\n") else f"{text}\n"
        return cast(str, cast(Any, super()).convert_div(el, text, parent_tags))

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{markup.one_line(text)}\n\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not text.strip() or "_inline" in parent_tags:
            return text.strip() and f" `{markup.one_line(text)}` "
        return markup.code_block(text)

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        text = text.strip()
        number = el.get(_NUMBER, "")
        if "_inline" in parent_tags:
            return f" {number + '.' if number else '•'} {text} "
        if not text or (not number and text.startswith((markup.SECTION, markup.LABEL, "#"))):
            return f"\n\n{text}\n\n"  # a list that only lays out sections, as many accordions are
        marker = f"{number}. " if number.isdigit() else "- "
        if number and not number.isdigit():
            text = f"{number}. {text}"
        return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), text) + "\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        self._cells[id(el)] = text
        return ""

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        groups = sorted([el, *el.find_all(["thead", "tbody", "tfoot"], recursive=False)], key=_order_of_group)
        rows: list[list[Cell]] = []
        is_header: list[bool] = []
        for group in groups:
            lines = [row.find_all(["td", "th"], recursive=False) for row in group.find_all("tr", recursive=False)]
            for number, tags in enumerate(lines):
                rows.append([self._cell(tag, len(lines) - number) for tag in tags])
                has_only_titles = all(tag.name == "th" or not tag.get_text().strip() for tag in tags)
                is_header.append(group.name == "thead" or has_only_titles)
        header_rows = [*is_header, False].index(False) if False in is_header else None
        if not header_rows:
            first = el.find(["td", "th"])
            header_rows = 0 if first and first.name == "th" and False in is_header else None
        return f"\n\n{text.strip()}{markup.table(rows, header_rows)}"

    def _cell(self, tag: Tag, rows_left: int) -> Cell:
        rows = min(_integer(tag.get("rowspan"), 1) or rows_left, rows_left)  # 0 means to the end
        columns = min(_integer(tag.get("colspan"), 1) or 1, MOST_COLUMNS)
        return Cell(self._cells.pop(id(tag), ""), rows, columns)


def _order_of_group(group: Tag) -> int:
    return {"thead": 0, "tfoot": 2}.get(group.name, 1)
