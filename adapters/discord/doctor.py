"""Finds what is wrong with a Discord application, by its REST API alone."""

from collections.abc import AsyncGenerator, Collection

import discord
from discord.http import Route

from ...config.errors import ConfigError
from ...config.platforms import Finding
from . import DiscordSettings, events
from .adapter import BAD_TOKEN, NO_INTENT

MOST_SERVERS = 20

_NEEDED = {
    "send_messages": "Send Messages",
    "read_message_history": "Read Message History",
    "create_public_threads": "Create Public Threads",
    "send_messages_in_threads": "Send Messages in Threads",
}
_NEEDED_IN_A_FORUM = ("read_message_history", "send_messages_in_threads")


async def examine(settings: DiscordSettings, channels: Collection[str]) -> AsyncGenerator[Finding]:
    """Check the token, the Message Content intent, that these channels are visible, and the bot's permissions."""
    Route.BASE = settings.base_url.rstrip("/")
    async with discord.Client(intents=discord.Intents(guilds=True)) as client:
        try:
            await client.login(settings.token.get_secret_value())
        except discord.LoginFailure:
            raise ConfigError(BAD_TOKEN) from None
        yield Finding("token", True, str(client.user))
        flags = (await client.application_info()).flags
        has_intent = flags.gateway_message_content or flags.gateway_message_content_limited
        yield Finding("message content intent", has_intent, "on" if has_intent else NO_INTENT)
        for channel in channels:
            try:
                await client.http.get_channel(events.destination(channel))
                yield Finding(channel, True, "visible")
            except (discord.Forbidden, discord.NotFound):
                yield Finding(
                    channel, False, "the bot cannot see it. Check the id, and give its role View Channel there."
                )
        async for listed in client.fetch_guilds(limit=MOST_SERVERS):
            lacking = await _lacking_permissions(client, listed.id, channels)
            fix = f"it lacks {'; '.join(lacking)}. Give its role those there, or hide the channel from it."
            detail = fix if lacking else "it can answer wherever it can post"
            yield Finding(f"permissions in {listed.name}", not lacking, detail)


async def _lacking_permissions(client: discord.Client, guild_id: int, named: Collection[str]) -> list[str]:
    """Describe the permissions that the bot lacks in a server, with one entry for each channel.

    Only channels that the config names, or in which the bot can post, count. Others are read-only on purpose.
    """
    assert client.user is not None
    guild = await client.fetch_guild(guild_id)
    member = await guild.fetch_member(client.user.id)
    lacking = list[str]()
    for channel in await guild.fetch_channels():
        if not isinstance(channel, discord.TextChannel | discord.ForumChannel):
            continue
        granted = channel.permissions_for(member)
        if granted.view_channel and (granted.send_messages or f"discord:{channel.id}" in named):
            needed = _NEEDED_IN_A_FORUM if isinstance(channel, discord.ForumChannel) else _NEEDED
            missing = [_NEEDED[name] for name in needed if not getattr(granted, name)]
            if missing:
                lacking.append(f"{', '.join(missing)} in #{channel.name}")
    return lacking
