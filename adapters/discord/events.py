"""Discord's messages and interactions as plain messages."""

import re

import discord

from ...memory.messages import Incoming, Press, User


def channel_and_thread(place: str) -> tuple[int, int | None]:
    _, channel, *thread = place.split(":")
    return int(channel), int(thread[0]) if thread else None


def destination(place: str) -> int:
    return int(place.rpartition(":")[2])


def place_of(channel: discord.abc.Snowflake) -> str:
    if isinstance(channel, discord.Thread):
        return f"discord:{channel.parent_id}:{channel.id}"
    return f"discord:{channel.id}"


def user_from(person: discord.User | discord.Member) -> User:
    # The ids as they came, since `roles` leaves out any role that the client has not cached.
    role_ids: list[int] = list(getattr(person, "_roles", ()))
    return User(
        id=f"discord:{person.id}",
        name=person.display_name,
        roles=tuple(f"discord:role:{id}" for id in role_ids),
    )


def message_from(message: discord.Message, bot_id: int) -> Incoming | None:
    """None for bots, notices, and talk in a channel that does not mention the bot."""
    if (
        message.author.bot
        or message.webhook_id
        or message.type not in (discord.MessageType.default, discord.MessageType.reply)
    ):
        return None
    own_role = message.guild and message.guild.self_role
    mention = rf"<@!?{bot_id}>" + (rf"|<@&{own_role.id}>" if own_role else "")
    text, mentions = re.subn(rf"(?:{mention})[ ,:]*", "", message.content)
    addressed = message.guild is None or bool(mentions) or any(user.id == bot_id for user in message.mentions)
    if not addressed and not isinstance(message.channel, discord.Thread):
        return None
    place = place_of(message.channel)
    if isinstance(message.channel, discord.TextChannel):
        place += f":{message.id}"  # the thread that is made from a message takes its id
    return Incoming(
        id=f"discord:{message.id}",
        conversation=place,
        place=place,
        user=user_from(message.author),
        text=text.strip(),
        addressed=addressed,
    )


def press_from(interaction: discord.Interaction) -> Press:
    return Press(
        id=f"discord:press:{interaction.id}",
        place=f"discord:{interaction.channel_id}",
        user=user_from(interaction.user),
        button=str((interaction.data or {}).get("custom_id")),
        receipt=interaction.token,
    )
