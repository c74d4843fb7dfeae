"""Applies what a page's own style sheet, or a well-known class, says about the meaning of its text.

Only rules for one class are read, and only those that hide, raise or strike out. They go into each `style`.
"""

import re

from .elements import Element, classes_of

_AT_RULE = re.compile(r"@[^{};]*+\{(?:[^{}]++|\{[^{}]*+\})*+\}")
_RULE = re.compile(r"(?<![^{}])([^{}]++)\{([^{}]*+)\}")
_MEANINGFUL = re.compile(r"display:none|vertical-align:super|line-through")
_KNOWN = {
    "display:none": re.compile(r"w-condition-invisible|w-dyn-hide|w-form-done|w-form-fail"),
    "vertical-align:super": re.compile(r"(?:.*-)?(?:cents|fraction(?:al-part)?|decimals?|sup|superscript|super)"),
    "line-through": re.compile(r"(?:.*-)?(?:line-through|strike(?:through)?|(?:old|original|was|compare-at)-price)"),
}
_BADGES = {"price-badge-sale": "price--on-sale", "price-badge-sold-out": "price--sold-out"}
_ON_NO_SCREEN = {f"elementor-hidden-{screen}" for screen in ("desktop", "tablet", "mobile")}


def apply(page: Element) -> None:
    by_class = _rules("".join(sheet.text or "" for sheet in page.iter("style")))
    for element in page.xpath("//*[@class]"):
        names = classes_of(element)
        added = [by_class[name] for name in element.get("class").split() if name in by_class]
        added += [style for style, pattern in _KNOWN.items() if any(map(pattern.fullmatch, names))]
        if _ON_NO_SCREEN.issubset(names) or _is_an_unused_badge(element, names):
            added.append("display:none")
        own = element.get("style", "")
        added = [each for each in added if each != "display:none" or "display" not in own]
        if added:
            element.set("style", ";".join([own, *added]))


def _is_an_unused_badge(element: Element, names: list[str]) -> bool:
    """Shopify's pages hold every badge, and show those whose state the price's class names."""
    states = [_BADGES[name] for name in names if name in _BADGES]
    return any(state not in classes_of(element.getparent()) for state in states)


def _rules(sheet: str) -> dict[str, str]:
    sheet = re.sub(r"/\*(?:[^*]|\*(?!/))*+\*/|<!--|-->|\s+", "", sheet)
    shown = [selector for selector, body in _RULE.findall(sheet) if re.search(r"display:(?!none)", body)]
    can_be_shown = set(re.findall(r"\.([\w-]+)", " ".join(shown)))
    found: dict[str, str] = {}
    for selectors, body in _RULE.findall(_AT_RULE.sub("", sheet)):
        for name in re.findall(r"(?:^|,)(?:span|div|p)?\.([\w-]+)(?=,|$)", selectors):
            kept = [each for each in _MEANINGFUL.findall(body) if each != "display:none" or name not in can_be_shown]
            if kept:
                found[name] = ";".join(kept)
    return found
