"""Finds what is wrong with a Discord application, by its REST API alone."""

from collections.abc import AsyncGenerator, Collection

import discord
from discord.http import Route

from ...config.errors import ConfigError
from ...config.schema import DiscordSettings
from ..adapter import Finding
from . import events
from .adapter import BAD_TOKEN, NO_INTENT


async def examine(settings: DiscordSettings, channels: Collection[str]) -> AsyncGenerator[Finding]:
    Route.BASE = settings.base_url.rstrip("/")
    async with discord.Client(intents=discord.Intents(guilds=True)) as client:
        try:
            await client.login(settings.token.get_secret_value())
        except discord.LoginFailure:
            raise ConfigError(BAD_TOKEN) from None
        yield "token", True, str(client.user)
        flags = (await client.application_info()).flags
        has_intent = flags.gateway_message_content or flags.gateway_message_content_limited
        yield "message content intent", has_intent, "on" if has_intent else NO_INTENT
        for channel in channels:
            try:
                await client.http.get_channel(events.destination(channel))
                yield channel, True, "visible"
            except (discord.Forbidden, discord.NotFound):
                yield channel, False, "the bot cannot see it. Check the id, and give its role View Channel there."
