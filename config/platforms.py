"""The registry of chat platforms. All that the core needs to know about a platform is in its `Platform`."""

import re
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from pydantic import BaseModel

from .errors import ConfigError

BUILT_IN = ("sayso.adapters.slack", "sayso.adapters.discord")
"""Each of these modules has a `PLATFORM`. They are named, not imported, because `adapters` is a higher layer."""

NAME = "[a-z][a-z0-9]*"
_RESERVED = ("local", "playground", "shell", "webhook", "imported", "resume")  # prefixes of sayso's own ids


class Finding(NamedTuple):
    """A line of `sayso doctor`: what was tried, whether it works, and what was found or how to fix it."""

    name: str
    is_ok: bool
    detail: str


class LinkedMessage(NamedTuple):
    """The message that a link points to, which may be a person's or the bot's."""

    incoming_id: str
    """Its `Incoming.id`, if a person wrote it."""
    posted_id: str
    """The id that `Adapter.post` returned, if the bot wrote it."""


@dataclass(frozen=True)
class Platform:
    """A chat platform. The patterns are regular expressions for the part of an id after `name:`."""

    name: str
    settings: type[BaseModel]
    """The keys under `adapters.NAME` in the config."""
    adapter: Callable[[Any], Any]
    """Makes the `Adapter` from an instance of `settings`."""
    person: str = r"[^\s:]+"
    channel: str = r"[^\s:]+"
    group: str | None = None
    """For a group of people, which can stand wherever the config names a person."""
    bare_person: str | None = None
    """Recognises a person's id that is typed without `name:`. It must not match the ids of another platform."""
    person_hint: str = ""
    """How a person's id looks, for error messages. By default `name:ID`."""
    channel_hint: str = ""
    parse_link: Callable[[str], LinkedMessage | None] | None = None
    """For `/sayso why` and `retract`. Returns None for a link of another platform."""
    doctor: Callable[[Any, Collection[str]], AsyncIterator[Finding]] | None = None
    """For `sayso doctor`. Takes the settings, and the ids of the channels that the config names."""


@cache
def _registry() -> dict[str, Platform]:
    built_in: list[Platform] = [import_module(module).PLATFORM for module in BUILT_IN]
    return {platform.name: platform for platform in built_in}


def register(platform: Platform) -> Platform:
    """Make a platform known, so that the config can name its adapter, people and channels."""
    if not re.fullmatch(NAME, platform.name) or platform.name in _RESERVED:
        raise ConfigError(
            f'"{platform.name}" cannot name a platform. Use lower-case letters and digits, and none of: '
            f"{', '.join(_RESERVED)}."
        )
    _registry()[platform.name] = platform
    return platform


def all_platforms() -> list[Platform]:
    return list(_registry().values())


def find_platform(name: str) -> Platform | None:
    return _registry().get(name)
