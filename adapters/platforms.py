"""`Slack()` and `Discord()`. Each imports its SDK only when it is made."""

from typing import Any

from ..config.environment import required_variable
from ..config.schema.settings import DiscordSettings, SlackSettings
from ..config.schema.validation import validated
from .adapter import Adapter


def Slack(bot_token: str | None = None, app_token: str | None = None, **settings: Any) -> Adapter:
    """The tokens default to the variables SLACK_BOT_TOKEN and SLACK_APP_TOKEN."""
    from .slack.adapter import SlackAdapter

    settings["bot_token"] = bot_token or required_variable("SLACK_BOT_TOKEN", "Slack needs a bot_token")
    settings["app_token"] = app_token or required_variable("SLACK_APP_TOKEN", "Slack needs an app_token")
    return SlackAdapter(validated(SlackSettings, settings))


def Discord(token: str | None = None, **settings: Any) -> Adapter:
    """The token defaults to the variable DISCORD_TOKEN."""
    from .discord.adapter import DiscordAdapter

    settings["token"] = token or required_variable("DISCORD_TOKEN", "Discord needs a token")
    return DiscordAdapter(validated(DiscordSettings, settings))
