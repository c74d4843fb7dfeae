"""Discord, over its gateway. This file registers the platform, and imports the SDK only when an adapter is made.

adapter.py    the Adapter, which also keeps the gateway open
client.py     the discord.py client: events in, and the `/sayso` command
events.py     Discord's messages and interactions as plain messages
rendering.py  plain messages in Discord's Markdown and limits
history.py    reads missed messages
export.py     reads DiscordChatExporter's JSON
doctor.py     the checks of `sayso doctor`
"""

import re
from collections.abc import AsyncIterator, Collection

from pydantic import Field

from ...config.environment import required_variable
from ...config.platforms import Finding, LinkedMessage, Platform
from ...config.schema.fields import Address, Secret, Section
from ...config.schema.validation import keys_of, validated
from ..adapter import Adapter


class DiscordSettings(Section):
    token: Secret = Field(description="The bot's token.")
    base_url: Address = Field(
        default="https://discord.com/api/v10", description="The address to use. Change it for a proxy or tests."
    )
    gateway_url: Address = Field(
        default="wss://gateway.discord.gg/", description="The address to use. Change it for a proxy or tests."
    )


def Discord(token: str | None = None, *, base_url: str | None = None, gateway_url: str | None = None) -> Adapter:
    """Make a Discord adapter. The token defaults to the variable DISCORD_TOKEN."""
    token = token or required_variable("DISCORD_TOKEN", "Discord needs a token")
    return _adapter(validated(DiscordSettings, keys_of(DiscordSettings, locals())))


def _adapter(settings: DiscordSettings) -> Adapter:
    from .adapter import DiscordAdapter

    return DiscordAdapter(settings)


def _doctor(settings: DiscordSettings, channels: Collection[str]) -> AsyncIterator[Finding]:
    from .doctor import examine

    return examine(settings, channels)


def _parse_link(link: str) -> LinkedMessage | None:
    found = re.search(r"/channels/[\w@]+/\d+/(\d+)", link)
    return LinkedMessage(f"discord:{found[1]}", found[1]) if found else None


PLATFORM = Platform(
    name="discord",
    settings=DiscordSettings,
    adapter=_adapter,
    person=r"\d+",
    group=r"role:\d+",
    channel=r"\d+",
    bare_person=r"\d{15,20}",
    group_hint="discord:role:ID",
    parse_link=_parse_link,
    doctor=_doctor,
)
