"""Finds what is wrong with a Slack app. It opens no socket, which would take events from a running bot."""

from collections.abc import AsyncGenerator, Collection

from ...config.errors import ConfigError
from ...config.platforms import Finding
from . import SlackSettings
from .api import Api

SCOPES = (
    "app_mentions:read channels:history channels:read chat:write commands files:read files:write groups:history "
    "groups:read im:history im:read mpim:history mpim:read reactions:write usergroups:read users:read"
)


async def examine(settings: SlackSettings, channels: Collection[str]) -> AsyncGenerator[Finding]:
    """Check both tokens, the scopes, and that the bot is a member of these channels."""
    api = Api(settings)
    try:
        try:
            await api.verify_token(
                "app_token", "apps_connections_open", app_token=settings.app_token.get_secret_value()
            )
            yield Finding("app token", True, "accepted")
        except ConfigError as error:
            yield Finding("app token", False, str(error))
        identity = await api.verify_token("bot_token", "auth_test")
        yield Finding("bot token", True, f"@{identity['user']} in {identity['team']}")
        granted = {scope.strip() for scope in identity.headers.get("x-oauth-scopes", "").split(",")}
        missing = ", ".join(scope for scope in SCOPES.split() if scope not in granted)
        fix = f"it lacks {missing}. Update the app from slack-manifest.yaml, and install it again."
        yield Finding("scopes", not missing, fix if missing else "all granted")
        listed = api.pages(
            "users_conversations", "channels", types="public_channel,private_channel", exclude_archived=True
        )
        joined = {f"slack:{channel['id']}" async for channel in listed}
        for channel in channels:
            if channel in joined:
                yield Finding(channel, True, "is a member")
            else:
                yield Finding(channel, False, "not a member. /invite the bot.")
        if joined:
            yield Finding("channels", True, f"in {len(joined)}")
        else:
            yield Finding("channels", False, "it is in none. /invite the bot to one.")
    finally:
        await api.close()
