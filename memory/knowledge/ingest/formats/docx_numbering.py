"""Works out the numbers that Word puts before paragraphs, from a file's lists and styles."""

import re
from typing import Any, TypeAlias

from .numbering import numeral

Xml: TypeAlias = Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
DEEPEST_STYLE = 20  # styles that are based on one another


def _find(element: Xml, path: str) -> Xml | None:
    return element.find("/".join(W + name for name in path.split("/")))


def _value(element: Xml | None, path: str, default: str = "") -> str:
    found = None if element is None else _find(element, path)
    return default if found is None else found.get(f"{W}val", default)


def is_on(switch: Xml | None) -> bool:
    return switch is not None and switch.get(f"{W}val", "1") not in ("0", "false", "off")


class Styles:
    """A file's styles, from which a paragraph or a run takes the settings that it does not have itself."""

    def __init__(self, root: Xml) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}

    def of(self, element: Xml, path: str) -> list[Xml]:
        """Return the style that an element names at this path, followed by those that it is based on."""
        chain: list[Xml] = []
        name = _value(element, path)
        while name in self._by_id and len(chain) < DEEPEST_STYLE:
            chain.append(self._by_id[name])
            name = _value(chain[-1], "basedOn")
        return chain

    def setting(self, holders: list[Xml], path: str) -> Xml | None:
        """Return the setting at this path in the first holder that has one."""
        found = (_find(holder, path) for holder in holders)
        return next((each for each in found if each is not None), None)


class Numbering:
    """Counts through a file's lists. Call `next_label` for each paragraph, in order."""

    def __init__(self, root: Xml, styles: Styles) -> None:
        self._styles = styles
        self._definitions = {each.get(f"{W}abstractNumId"): each for each in root.iter(f"{W}abstractNum")}
        self._by_style = {_value(each, "styleLink"): each for each in self._definitions.values()}
        self._lists = {each.get(f"{W}numId"): each for each in root.iter(f"{W}num")}
        self._counts: dict[Xml, dict[int, int]] = {}  # lists with one definition count on from each other
        self._restarted: set[tuple[str, int]] = set()

    def next_label(self, paragraph: Xml) -> str | None:
        """Return a paragraph's number as Word shows it, such as `2.` or `4.1(a)`. A bullet gives None."""
        holders = [paragraph, *self._styles.of(paragraph, "pPr/pStyle")]
        list_id = next(filter(None, (_value(holder, "pPr/numPr/numId") for holder in holders)), "")
        depth = int(next(filter(None, (_value(holder, "pPr/numPr/ilvl") for holder in holders)), "0"))
        definition = self._definitions.get(_value(self._lists.get(list_id), "abstractNumId"))
        if _value(definition, "numStyleLink"):
            definition = self._by_style.get(_value(definition, "numStyleLink"))
        if definition is None or _find(paragraph, "pPr/rPr/del") is not None:
            return None
        overrides = {int(each.get(f"{W}ilvl")): each for each in self._lists[list_id].iter(f"{W}lvlOverride")}
        levels = {int(each.get(f"{W}ilvl")): each for each in [*definition.iter(f"{W}lvl")]}
        levels |= {at: _find(each, "lvl") for at, each in overrides.items() if _find(each, "lvl") is not None}
        if depth not in levels:
            return None
        counts = self._counts.setdefault(definition, {})
        restart = _value(overrides.get(depth), "startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts[depth] = int(restart) - 1
        counts[depth] = counts.get(depth, _start(levels[depth]) - 1) + 1
        for deeper in [at for at in counts if at > depth and _value(levels.get(at), "lvlRestart") != "0"]:
            del counts[deeper]
        return None if _value(levels[depth], "numFmt") == "bullet" else _label(levels, depth, counts)


def _start(level: Xml | None) -> int:
    return int(_value(level, "start", "1"))


def _label(levels: dict[int, Xml], depth: int, counts: dict[int, int]) -> str:
    def number(found: re.Match[str]) -> str:
        at = int(found[1]) - 1
        style = "decimal" if is_on(_find(levels[depth], "isLgl")) else _value(levels.get(at), "numFmt")
        return "" if style == "none" else numeral(counts.setdefault(at, _start(levels.get(at))), style)

    return re.sub(r"%(\d)", number, _value(levels[depth], "lvlText", f"%{depth + 1}."))
