"""The discord.py client: hands events to the bot, and offers `/sayso`."""

import asyncio
import logging
import sys
from typing import Any

import aiohttp
import discord
from discord import app_commands

from ...config.errors import describe
from ...memory.messages import Deletion, Edit, Outgoing, SolvedThread
from ..adapter import Receiver, clock_offset_of
from . import events, history, rendering

# View channels, send messages, attach files, read history, create public threads, send in threads.
PERMISSIONS = 309237746688

log = logging.getLogger(__name__)


class Client(discord.Client):
    """A discord.py client that passes messages, deletions, presses and commands to the bot's receiver."""

    heartbeat_seconds: float = 60
    """A socket that is silent for this long is reopened."""

    def __init__(self, receiver: Receiver | None, reads_content: bool = True) -> None:
        """Make a client. With no receiver it only logs in, and never connects to the gateway."""
        self.clock_offset = 0.0
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(self._note_clock)
        super().__init__(
            http_trace=trace,
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=reads_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=0.5,
            max_ratelimit_timeout=30,
            heartbeat_timeout=self.heartbeat_seconds,
        )
        self._listens = receiver is not None
        if receiver:
            self._receiver = receiver
        self._acknowledging: dict[str, asyncio.Event] = {}
        self.is_online = False
        self.tree = app_commands.CommandTree(self)
        group = app_commands.Group(name="sayso", description="Ask about the support bot")
        if receiver:
            for name, description in receiver.commands().items():
                group.command(name=name, description=description)(self._command(name))
        self.tree.add_command(group)

    async def _note_clock(self, _session: object, _context: object, ended: aiohttp.TraceRequestEndParams) -> None:
        self.clock_offset = clock_offset_of(ended.response.headers.get("Date"))

    @property
    def invite_link(self) -> str:
        return discord.utils.oauth_url(self.application_id or 0, permissions=discord.Permissions(PERMISSIONS))

    async def setup_hook(self) -> None:
        if self._listens:
            await self.tree.sync()

    async def on_connect(self) -> None:
        self.is_online = False
        self._receiver.on_reconnect("discord")  # a new session, unlike a resumed one, is not told what it missed

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        error = sys.exception()
        if isinstance(error, Exception):
            log.error("Discord: an event was not taken in: %s", describe(error), exc_info=error)

    async def on_ready(self) -> None:
        self.is_online = True

    async def on_resumed(self) -> None:
        self.is_online = True

    async def on_disconnect(self) -> None:
        self.is_online = False

    async def on_message(self, message: discord.Message) -> None:
        if not self.user:
            return
        incoming = events.message_from(message, self.user.id)
        if incoming:
            await self._receiver.receive(incoming)

    async def on_raw_message_edit(self, edit: discord.RawMessageUpdateEvent) -> None:
        """Report an edit, which may also have added the mention. A message that had it already is a repeat."""
        if not (self.user and edit.message.edited_at):
            return
        incoming = events.message_from(edit.message, self.user.id)
        if incoming:
            await self._receiver.receive(Edit(message=incoming))
        if incoming and incoming.addressed and edit.guild_id:
            await self._receiver.receive(incoming)

    async def on_raw_thread_update(self, update: discord.RawThreadUpdateEvent) -> None:
        """Report a forum's post that has a tag such as Solved."""
        forum = self.get_channel(update.parent_id)
        applied = {int(tag) for tag in update.data.get("applied_tags", ())}
        if isinstance(forum, discord.ForumChannel) and any(
            tag.id in applied and events.means_solved(tag.name) for tag in forum.available_tags
        ):
            messages = await history.post_in_forum(self, forum, update.thread_id, update.data["name"])
            if messages:
                await self._receiver.receive(SolvedThread(messages=tuple(messages)))

    async def on_raw_message_delete(self, deleted: discord.RawMessageDeleteEvent) -> None:
        deletion = Deletion(id=f"discord:{deleted.message_id}", place=f"discord:{deleted.channel_id}")
        await self._receiver.receive(deletion)

    async def on_raw_bulk_message_delete(self, deleted: discord.RawBulkMessageDeleteEvent) -> None:
        for message_id in deleted.message_ids:
            await self._receiver.receive(Deletion(id=f"discord:{message_id}", place=f"discord:{deleted.channel_id}"))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type not in (discord.InteractionType.component, discord.InteractionType.modal_submit):
            return
        press = events.press_from(interaction)
        form = await self._receiver.form_for(press)
        if form:
            await interaction.response.send_modal(rendering.modal(form))
            return
        acknowledged = self._acknowledging[interaction.token] = asyncio.Event()
        try:
            await self._receiver.receive(press)
            await interaction.response.defer()
        finally:
            acknowledged.set()
            self._acknowledging.pop(interaction.token, None)

    def _command(self, name: str) -> Any:
        """Make the callback for one subcommand of `/sayso`."""

        @app_commands.describe(text="What follows the command, if anything")
        async def answer(interaction: discord.Interaction, text: str = "") -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            reply = await self._receiver.command(events.user_from(interaction.user), f"{name} {text}")
            await self.follow_up(interaction.token, reply)

        return answer

    async def follow_up(self, token: str, text: str) -> None:
        """Answer an interaction privately. That needs only its token, and so works after a restart."""
        acknowledged = self._acknowledging.get(token)
        if acknowledged:  # Discord takes no answer until the interaction has been acknowledged
            await acknowledged.wait()
        data: Any = {"id": self.application_id, "type": discord.WebhookType.application.value, "token": token}
        webhook = discord.Webhook.from_state(data, self._connection)
        for part in rendering.split(Outgoing(text=text, verbatim=True)):
            await webhook.send(rendering.content(part), ephemeral=True, suppress_embeds=True)
