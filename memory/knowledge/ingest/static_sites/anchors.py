"""Gives each heading the id that a site generator would."""

import re
import unicodedata
from collections import Counter


def _as_github(title: str) -> str:
    kept = (
        each for each in title.lower() if each in " -_" or unicodedata.category(each)[0] in "LM" or each.isdecimal()
    )
    return "".join(kept).replace(" ", "-")


def _as_mkdocs(title: str) -> str:
    in_ascii = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.split(r"[-\s]+", re.sub(r"[^\w\s-]", "", in_ascii).strip().lower()))


def _as_vitepress(title: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
    slug = "-".join(re.findall(r"[^\s!-/:-@\[-`{-~“”‘’]+", unaccented)).lower()
    return f"_{slug}" if slug[:1].isdigit() else slug


def _as_gitbook(title: str) -> str:
    slug = "-".join(re.findall(r"[\w.]+", re.sub("['’]", "", title.lower().replace("&", " and ")))).strip(".")
    return f"id-{slug}" if slug[:1].isdigit() else slug


_SLUGS = {"mkdocs": _as_mkdocs, "vitepress": _as_vitepress, "gitbook": _as_gitbook}


class Anchors:
    """Makes the ids of one page's headings, in their order. With no generator there are none."""

    def __init__(self, generator: str) -> None:
        self._generator = generator
        self._used = Counter[str]()

    def next(self, title: str) -> str:
        if not self._generator:
            return ""
        slug = _SLUGS.get(self._generator, _as_github)(title)
        repeats = self._used[slug]
        self._used[slug] += 1
        if self._generator == "mkdocs":
            repeats += not slug
            return f"{slug}_{repeats}" if repeats else slug
        return f"{slug}-{repeats + (self._generator == 'mintlify')}" if repeats else slug
