"""Slack, over Socket Mode. This file registers the platform, and imports the SDK only when an adapter is made.

adapter.py     the Adapter
connection.py  the socket, kept open
api.py         the Web API, and what its errors mean
events.py      Slack's payloads as plain messages
contents.py    all the text of a message, with its tables and forwards
blocks.py      plain messages as Block Kit
people.py      names and user groups
export.py      reads a workspace export
doctor.py      the checks of `sayso doctor`
"""

import re
from collections.abc import AsyncIterator, Collection
from typing import Self

from pydantic import Field, model_validator

from ...config.environment import required_variable
from ...config.platforms import Finding, LinkedMessage, Platform
from ...config.schema.fields import Address, Secret, Section, wrong_key
from ...config.schema.validation import keys_of, validated
from ..adapter import Adapter


class SlackSettings(Section):
    bot_token: Secret = Field(description="The Bot User OAuth Token, `xoxb-…`.")
    app_token: Secret = Field(description="An app-level token with `connections:write`, `xapp-…`.")
    base_url: Address = Field(
        default="https://slack.com/api/", description="The API's address. Change it for GovSlack, a proxy or tests."
    )

    @model_validator(mode="after")
    def _not_swapped(self) -> Self:
        bot_token = self.bot_token.get_secret_value()
        app_token = self.app_token.get_secret_value()
        if bot_token.startswith("xapp-") or app_token.startswith("xoxb-"):
            raise wrong_key("bot_token", "the tokens are swapped: bot_token starts with xoxb-, app_token with xapp-")
        return self


def Slack(bot_token: str | None = None, app_token: str | None = None, *, base_url: str | None = None) -> Adapter:
    """Make a Slack adapter. The tokens default to the variables SLACK_BOT_TOKEN and SLACK_APP_TOKEN."""
    bot_token = bot_token or required_variable("SLACK_BOT_TOKEN", "Slack needs a bot_token")
    app_token = app_token or required_variable("SLACK_APP_TOKEN", "Slack needs an app_token")
    return _adapter(validated(SlackSettings, keys_of(SlackSettings, locals())))


def _adapter(settings: SlackSettings) -> Adapter:
    from .adapter import SlackAdapter

    return SlackAdapter(settings)


def _doctor(settings: SlackSettings, channels: Collection[str]) -> AsyncIterator[Finding]:
    from .doctor import examine

    return examine(settings, channels)


def _parse_link(link: str) -> LinkedMessage | None:
    found = re.search(r"/archives/(\w+)/p(\d+)(\d{6})", link)
    if found is None:
        return None
    channel, seconds, microseconds = found.groups()
    timestamp = f"{seconds}.{microseconds}"
    return LinkedMessage(f"slack:{channel}:{timestamp}", timestamp)


PLATFORM = Platform(
    name="slack",
    settings=SlackSettings,
    adapter=_adapter,
    person=r"[UW][A-Z0-9_]+",
    group=r"group:S[A-Z0-9_]+",
    channel=r"[CGD][A-Z0-9_]+",
    bare_person=r"[UW](?=[A-Z]*\d|[A-Z]{8})[A-Z0-9]{4,}",
    person_hint="slack:U…",
    group_hint="slack:group:S…",
    channel_hint="slack:C…",
    parse_link=_parse_link,
    doctor=_doctor,
)
