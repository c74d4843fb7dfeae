"""The ids of people, channels and places. Each starts with its platform, as in `slack:U0123ABC`."""

import re

from .errors import ConfigError

PLAYGROUND = "playground"


_PERSON = re.compile(r"slack:[UW][A-Z0-9_]+|slack:group:S[A-Z0-9_]+|discord:(role:)?\d+|local:\S.*")


_ONE_PERSON = re.compile(r"slack:[UW][A-Z0-9_]+|discord:\d+|(?!slack:|discord:)[a-z]+:\S.*")


_CHANNEL = re.compile(r"slack:[CGD][A-Z0-9_]+|discord:\d+|local:\S+")


def checked_person(text: str) -> str:
    if not _PERSON.fullmatch(text):
        raise ValueError(
            "expected a person's id, not a name: slack:U…, slack:group:S…, discord:ID, discord:role:ID or local:NAME"
        )
    return text


def checked_channel(text: str) -> str:
    if not _CHANNEL.fullmatch(text):
        raise ValueError("expected a channel's id, not its name: slack:C… or discord:ID")
    return text


def platform_of(address: str) -> str:
    """`slack`, `discord` or `local`, for the id of a person, a channel or a conversation."""
    return address.partition(":")[0]


def without_mention(typed: str) -> str:
    """The id in a mention such as `<@U0123ABC|ana>`, or else the text."""
    return re.sub(r"<@!?(\w+)(\|[^>]*)?>", r"\1", typed.strip())


def as_person_id(typed: str, beside: str) -> str:
    """A full id from what someone typed on the platform of the id `beside`: a mention, a bare id or a full one."""
    bare = without_mention(typed)
    full = bare if ":" in bare else f"{platform_of(beside)}:{bare}"
    if not _ONE_PERSON.fullmatch(full):
        raise ConfigError("Name one person by a mention, or by their id, such as slack:U0123ABC or discord:123456789.")
    return full


def channel_of(place: str) -> str:
    """A place without its thread."""
    return place if place.startswith("local:") else ":".join(place.split(":")[:2])


def as_channel_id(typed: str, beside: str) -> str:
    """The same as `as_person_id`, for a channel."""
    bare = re.sub(r"<#(\w+)(\|[^>]*)?>", r"\1", typed.strip())
    if not _CHANNEL.fullmatch(full := bare if ":" in bare else f"{platform_of(beside)}:{bare}"):
        raise ConfigError("Name the channel by a mention, or by its id, such as slack:C0123ABC.")
    return full


def is_playground(place: str) -> bool:
    return platform_of(place) == PLAYGROUND


def is_local(place: str) -> bool:
    """In the terminal, a test or the playground. Cards then appear in the conversation itself."""
    return platform_of(place) in ("local", PLAYGROUND)
