"""Reads the settings at the top of a page."""

import re
from dataclasses import dataclass
from typing import Any, cast

from ruamel.yaml import YAML, YAMLError

_BLOCK = re.compile(r"\A\s*+(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LINE = re.compile(r"""^(\w[\w-]*+)[ \t]*+[:=][ \t]*+(?:"(.*)"|'(.*)'|((?:[^#\n]|(?<=\S)#)*+))""", re.MULTILINE)
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")


@dataclass(frozen=True)
class FrontMatter:
    """A page's settings, as text. Lists and mappings are only marked, since nested aliases can expand without bound."""

    values: dict[str, str]

    @property
    def title(self) -> str:
        return self.values.get("title", "")

    @property
    def link(self) -> str:
        address = self.values.get("url") or self.values.get("link", "")
        return address if re.fullmatch(r"https?://\S+", address) else ""

    @property
    def is_draft(self) -> bool:
        is_unpublished = self._lower("published") in _NO or self._lower("publish") in _NO
        return self._lower("draft") in _YES or self._lower("status") == "draft" or is_unpublished

    @property
    def restriction(self) -> str:
        """The setting that keeps a published page from most readers, if there is one."""
        flags = [name for name in ("unlisted", "hidden", "noindex", "private", "internal") if self._lower(name) in _YES]
        if self._lower("visibility") in ("private", "internal", "hidden"):
            flags.append(self._lower("visibility"))
        if self.values.get("groups") or self.values.get("if"):  # Mintlify's and GitBook's pages for some users
            flags.append("for some users")
        return next(iter(flags), "")

    def _lower(self, name: str) -> str:
        return self.values.get(name, "").lower()


def split(text: str) -> tuple[FrontMatter, str]:
    """Return a page's front matter, and the text after it."""
    block = _BLOCK.match(text)
    values = _as_yaml(block[2]) or _by_line(block[2]) if block else {}
    return FrontMatter(values), text[block.end() :] if block and values else text


def simple_values(text: str) -> dict[str, str]:
    """Return the settings that stand on one line each. It is much quicker than `split`."""
    block = _BLOCK.match(text)
    return _by_line(block[2]) if block else {}


def _as_yaml(text: str) -> dict[str, str]:
    try:
        parsed = cast(Any, YAML(typ="base")).load(text)
    except YAMLError:
        return {}
    if not isinstance(parsed, dict):
        return {}
    values = cast(dict[str, Any], parsed).items()
    return {key: value if isinstance(value, str) else "…" for key, value in values if value and _is_kept(key, value)}


def _is_kept(key: str, value: object) -> bool:
    return isinstance(value, str) or key == "groups"


def _by_line(text: str) -> dict[str, str]:
    """This also reads TOML, and the unquoted colons that site generators let through."""
    return {key: "".join(values).strip() for key, *values in _LINE.findall(text)}
