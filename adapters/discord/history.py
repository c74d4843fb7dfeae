"""Reads Discord's message history, for the backfill and for a thread's earlier messages."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import discord

from ...memory.messages import Incoming
from . import events


def places_to_read(client: discord.Client, known: Sequence[str], since: float) -> list[str]:
    """The places that may have messages since then, followed by the `known` ones.

    Channels come before threads, since a thread may start with a mention in its channel. Discord does not list a bot's
    direct messages, so only those that it has had before can be read.
    """
    places = [events.place_of(channel) for guild in client.guilds for channel in (*guild.text_channels, *guild.threads)]
    active = [place for place in places if _may_have_news(client, place, since)]
    return list(dict.fromkeys([*active, *known]))


def _may_have_news(client: discord.Client, place: str, since: float) -> bool:
    """Whether a place may have a message since then. It is False only if the cache shows an older last message."""
    latest: int | None = getattr(client.get_channel(events.destination(place)), "last_message_id", None)
    return latest is None or discord.utils.snowflake_time(latest).timestamp() >= since


async def messages_since(client: discord.Client, place: str, since: float) -> list[Incoming]:
    """What people have written in a place since then, oldest first, with each author's roles."""
    if client.user is None or not _may_have_news(client, place, since):
        return []
    parent = client.get_channel(events.channel_and_thread(place)[0])
    guild: discord.Guild | None = getattr(parent, "guild", None)
    channel = client.get_partial_messageable(events.destination(place), guild_id=guild.id if guild else None)
    messages = channel.history(limit=None, after=datetime.fromtimestamp(since, UTC))
    return await _with_roles(client.user.id, place, parent, messages)


async def _with_roles(
    bot_id: int, place: str, parent: object, messages: AsyncIterator[discord.Message]
) -> list[Incoming]:
    guild: discord.Guild | None = getattr(parent, "guild", None)
    found: list[Incoming] = []
    members: dict[int, discord.User | discord.Member] = {}
    async for message in messages:
        incoming = events.message_in(place, parent, message, bot_id)
        if not incoming:
            continue
        if guild and message.author.id not in members:  # history leaves out the author's roles
            members[message.author.id] = message.author
            with suppress(discord.NotFound, discord.Forbidden):
                members[message.author.id] = await guild.fetch_member(message.author.id)
        author = members.get(message.author.id, message.author)
        found.append(incoming.model_copy(update={"user": events.user_from(author)}))
    return found


async def thread_of(client: discord.Client, message: Incoming) -> list[Incoming]:
    """Up to 100 earlier messages of a message's thread, oldest first.

    The post that began the thread is added, whoever wrote it.
    """
    parent, thread = events.channel_and_thread(message.place)
    if client.user is None or thread is None:
        return []
    before = discord.Object(events.destination(message.id))
    found = [item async for item in client.get_partial_messageable(thread).history(limit=100, before=before)]
    # A forum post's first message is inside its thread. Any other thread's is in the channel.
    for channel in (parent, thread):
        if all(item.id != thread for item in found):
            with suppress(discord.HTTPException):
                found.append(await client.get_partial_messageable(channel).fetch_message(thread))
    converted: list[Incoming | None] = []
    for item in found:
        convert = events.any_post_in if item.id == thread else events.message_in
        converted.append(convert(message.place, client.get_channel(parent), item, client.user.id))
    return sorted(filter(None, converted), key=lambda item: item.sent or 0)


async def post_in_forum(client: discord.Client, forum: discord.ForumChannel, thread: int, title: str) -> list[Incoming]:
    """What people have written in a forum's post, up to 100 messages. It is empty if the first has been deleted."""
    if client.user is None:
        return []
    place = f"discord:{forum.id}:{thread}"
    channel = client.get_partial_messageable(thread, guild_id=forum.guild.id)
    found = await _with_roles(
        client.user.id, place, forum, channel.history(limit=100, after=discord.Object(thread - 1))
    )
    if not found or found[0].id != f"discord:{thread}":
        return []
    text = found[0].text if found[0].is_forum_post else f"{title}\n{found[0].text}"
    return [found[0].model_copy(update={"text": text, "audience": f"discord:{forum.id}"}), *found[1:]]
