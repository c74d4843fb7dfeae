"""Opens what a reader can open, such as tabs and folded answers, and removes what stays hidden.

A part that opens gets the attribute `SECTION` or `LABEL`, with the text of what opens it.
"""

import re
from dataclasses import dataclass, field

from ...document import Reading
from . import elements
from .elements import HEADINGS, Element

SECTION, LABEL, ANCHOR, OPENS = "data-sayso-section", "data-sayso-label", "data-sayso-anchor", "data-sayso-opens"
LONGEST_TITLE = 300

_TAB = re.compile(r"(?:.*-)?tabs?-?(?:link|button|btn|title|label|trigger)|tablinks")
_TAB_ROW = re.compile(r"tabs|tabbed-labels|(?:nav-)?tabs?-?(?:list|nav|menu|labels)?|.*-tabs-controls")
_PANEL = re.compile(r"(?:.*-)?tabs?-?(?:pane|panel|content)|tabbed-block|et-pb-tab")
_TOGGLE = re.compile(
    r"(?:accordion|faq|collapse|collapsible|toggle|expand|spoiler)-+(?:item-+)?"
    r"(?:title|header|heading|button|toggle|trigger|question|control|control-text)|question|w-dropdown-toggle"
)
_FOLDED = re.compile(r".*(?:accordion|collaps|answer|faq|expand|spoiler|toggle|panel|tab-?content|tab-?pane).*|tab")
_NO_TITLE = re.compile(r"(?i)\W*(?:(?:read|show|see|view|learn) (?:more|less|all|answer)|more|expand|show|open)?\W*")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_INVISIBLE = re.compile(r"(?<![\w-])(?:opacity|font-size)\s*:\s*0(?:px|pt|em)?\s*(?:;|$)")
_HIDING_CLASS = re.compile(r"hidden|hide|d-none|is-hidden|invisible")
_SHOWN_ON_SOME_SCREENS = re.compile(r"\w+:(?:block|flex|grid|inline.*|table.*)|d-(?:sm|md|lg|xl)-.*")
_QUESTION_MARKS = ("?", "？", "؟")


@dataclass
class _TabGroup:
    tabs: list[Element] = field(default_factory=list[Element])
    panels: list[Element] = field(default_factory=list[Element])


def unfold(content: Element, reading: Reading) -> None:
    by_id = {element.get("id"): element for element in content.iter() if element.get("id")}
    for group in _tab_groups(content):
        _label_panels(group, by_id, reading)
    for details in content.iter("details"):
        summary = details.find("summary")
        if summary is not None:
            _give_title(details, summary, SECTION)
    for element in list(content.iterdescendants()):
        if element.get(OPENS) is None and _is_a_toggle(element) and _is_one_line(element):
            _open(element, by_id)
    _remove_hidden(content, reading)


def _tab_groups(parent: Element) -> list[_TabGroup]:
    """Return the tabs with the panels that follow them. Tabs inside a panel are a group of their own."""
    nested: list[_TabGroup] = []
    groups = [_TabGroup()]
    waiting = list(reversed(parent))
    while waiting:
        element = waiting.pop()
        if _is_a_tab(element):
            if groups[-1].panels or not all(_are_in_one_row(element, tab) for tab in groups[-1].tabs[-1:]):
                groups.append(_TabGroup())
            groups[-1].tabs.append(element)
        elif _is_a_panel(element) and not any(map(_is_a_panel, element)):
            groups[-1].panels.append(element)
            nested += _tab_groups(element)
        else:
            waiting += reversed(element)
    return groups + nested


def _are_in_one_row(tab: Element, other: Element) -> bool:
    own, others = tab.getparent(), other.getparent()
    return own is others or (len(own) == 1 and own.getparent() is others.getparent())


def _is_a_tab(element: Element) -> bool:
    if element.get("role") == "tab" or element.get("data-toggle", element.get("data-bs-toggle")) in ("tab", "pill"):
        return True
    if element.tag in ("label", "button", "li") and elements.has_class(element.getparent(), _TAB_ROW):
        return not any(map(_is_a_tab, element)) and not _is_a_panel(element) and element.find(".//p") is None
    previous = element.getprevious()
    if element.tag == "label" and previous is not None and previous.get("type") == "radio":
        return "tab" in f"{previous.get('name')} {previous.get('id')} {element.getparent().get('class')}".lower()
    return elements.has_class(element, _TAB) and _is_one_line(element)


def _is_a_panel(element: Element) -> bool:
    is_called_a_tab = element.tag in ("div", "section") and "tab" in elements.classes_of(element)
    if is_called_a_tab and not any(each.tag in ("button", "label") for each in element):
        return element.find(".//p") is not None or element.get("id") is not None
    return element.get("role") == "tabpanel" or elements.has_class(element, _PANEL)


def _label_panels(group: _TabGroup, by_id: dict[str, Element], reading: Reading) -> None:
    pairs = [(tab, _target(tab, by_id)) for tab in group.tabs]
    if len(group.tabs) > 1 and not group.panels and any(panel is None for _, panel in pairs):
        group.panels = _unmarked_panels(group.tabs, reading)
    for panel in group.panels:
        panel.set(OPENS, "")
    if any(panel is None for _, panel in pairs):
        if len(group.tabs) == len(group.panels):
            pairs = list(zip(group.tabs, group.panels, strict=True))
        elif group.panels:
            reading.note("has tabs whose text is not in the page. A script may load it.")
            chosen = [tab for tab in group.tabs if tab.get("aria-selected") == "true"]
            pairs = list(zip(chosen, group.panels, strict=False)) if len(group.panels) == 1 else pairs
            for tab in group.tabs:
                tab.set("hidden", "")
    for tab, panel in pairs:
        if panel is not None:
            _give_title(panel, tab, SECTION if _is_a_question(tab) else LABEL)


def _unmarked_panels(tabs: list[Element], reading: Reading) -> list[Element]:
    """Return the blocks that follow the tabs, if there is one for each."""
    each_own = [tab.getnext() for tab in tabs]
    following = list(tabs[-1].itersiblings()) or list(tabs[-1].getparent().itersiblings())
    after_all = [each for each in following[:50] if elements.text_of(each)]
    for candidates in (each_own, after_all, [child for only in after_all[:1] for child in only]):
        if len(candidates) == len(tabs) and all(
            each is not None and each.tag in ("div", "section") for each in candidates
        ):
            return candidates
    reading.note("has tabs that cannot be matched with their text, so their labels stand apart from it.")
    for tab in tabs:
        tab.tag = "div"
    return []


def _target(control: Element, by_id: dict[str, Element]) -> Element | None:
    """Return the element that a tab or a button names as the one that it opens."""
    for each in [control, *control.iterchildren("a", "button")]:
        for name in ("aria-controls", "data-target", "data-bs-target", "data-tab", "href"):
            found = by_id.get(each.get(name, "").removeprefix("#"))
            if found is not None and found is not control and found not in control.iterancestors():
                return found
    return None


def _give_title(part: Element, control: Element, kind: str) -> None:
    title = elements.text_of(control).strip("+−▼▸▶›¶ ")
    heading = elements.first_heading(control)
    part.set(OPENS, "")
    if len(title) > LONGEST_TITLE:
        return
    if not _NO_TITLE.fullmatch(title):
        part.set(kind, title)
        part.set(ANCHOR, (control if heading is None else heading).get("id", ""))
    elements.remove(control)


def _is_a_question(element: Element) -> bool:
    return len(element) < 10 and elements.text_of(element).endswith(_QUESTION_MARKS)


def _is_a_toggle(element: Element) -> bool:
    if element.get("aria-haspopup") not in (None, "false") or element.getparent() is None:
        return False
    if element.get("data-toggle", element.get("data-bs-toggle")) == "collapse" or element.get("aria-expanded"):
        return not _is_hidden(element)
    if element.tag == "button" and (element.get("aria-controls") or elements.has_class(element, _FOLDED)):
        return True
    following = element.getnext()
    is_before_hidden = following is not None and _is_hidden(following)
    if element.tag in ("button", "dt") or is_before_hidden:
        is_for_more = element.tag in ("button", "a") and _NO_TITLE.fullmatch(elements.text_of(element))
        return _is_a_question(element) or bool(is_before_hidden and is_for_more) or elements.has_class(element, _TOGGLE)
    return elements.has_class(element, _TOGGLE)


def _is_one_line(element: Element) -> bool:
    """Whether it holds no more than a title. What wraps a question may also hold its answer."""
    whole = elements.text_of(element)
    blocks = (elements.text_of(block) for block in element.iterdescendants(*HEADINGS, "p", "div", "li", "dd", "td"))
    return len(whole) <= LONGEST_TITLE and all(len(text) >= len(whole) - 3 for text in blocks if len(text) > 2)


def _open(toggle: Element, by_id: dict[str, Element]) -> None:
    """Give the toggle's text to the part that it opens. If that cannot be found, the toggle becomes a heading."""
    header = toggle
    while _is_alone(header):
        header = header.getparent()
    inner = next(toggle.iter("button", "a"), toggle)
    targets = [_target(toggle, by_id), _target(inner, by_id), header.getnext()]
    part = next((each for each in targets if each is not None), None)
    is_usable = part is not None and part.tag not in HEADINGS and part.get(SECTION) is None
    if is_usable and not elements.is_in_a_sentence(header) and not _is_a_row_of_controls(part):
        _give_title(part, header, SECTION)
        return
    if part is not None and part is not header.getnext():
        part.set(OPENS, "")
    if toggle.tag == "button" and _is_a_question(toggle) and header.tag not in HEADINGS:
        toggle.tag = "span" if elements.is_in_a_sentence(toggle) else "h6"


def _is_a_row_of_controls(part: Element) -> bool:
    return part.tag == "button" or not elements.text_of(part)


def _is_alone(element: Element) -> bool:
    """Whether its parent holds no other text, and so only wraps it."""
    parent = element.getparent()
    if parent is None or parent.tag in ("body", "td", "th") or elements.is_in_a_sentence(element):
        return False
    siblings = [*zip(range(4), element.itersiblings(), strict=False)]
    siblings += zip(range(4), element.itersiblings(preceding=True), strict=False)
    with_text = (
        each.get(elements.HAD_TEXT) is not None or re.search(r"\w", each.text_content()) for _, each in siblings
    )
    return len(siblings) < 4 and not any(with_text)


def _is_hidden(element: Element) -> bool:
    if element.get("hidden") is not None or _HIDING_STYLE.search(element.get("style", "").lower()):
        return True
    if _INVISIBLE.search(element.get("style", "")) and not _may_fade_in(element):
        return True
    if element.get("aria-hidden") == "true" and element.tag in ("div", "section", "p", "ul"):
        return True
    return elements.has_class(element, _HIDING_CLASS) and not elements.has_class(element, _SHOWN_ON_SOME_SCREENS)


def _may_fade_in(element: Element) -> bool:
    """Whether invisible text is the start of an animation, or has parts that set a size of their own."""
    is_animated = any(name.startswith("data-") for name in element.attrib) or "trans" in element.get("style", "")
    return is_animated or ("font-size" in element.get("style", "") and len(element) > 0)


def _can_be_opened(element: Element) -> bool:
    is_marked = element.get(OPENS) is not None or element.get("hidden") == "until-found"
    is_a_region = element.get("role") == "region" and element.get("aria-labelledby")
    return bool(is_marked or is_a_region or elements.has_class(element, _FOLDED))


def _remove_hidden(content: Element, reading: Reading) -> None:
    waiting = list(content)
    while waiting:
        element = waiting.pop()
        if not _is_hidden(element) or _can_be_opened(element):
            waiting += element
            continue
        if re.search(r"\w", element.text_content()) and not _is_a_tab(element):
            reading.note(f"has hidden text in {elements.described(element)}, which was left out.")
        elements.remove(element)
