"""Filters, masks and stores the events that adapters receive, and routes button presses and commands."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, CanReadHistory
from ...config.addresses import platform_of
from ...config.schema.settings import Settings
from ...config.unicode import well_formed
from ...config.wording import filled
from ...memory.database import StorageError, fetch_ahead
from ...memory.database.database import Writer
from ...memory.language import language_of
from ...memory.masking import each_text, masked, masked_by_shape
from ...memory.messages import ButtonPress, Deletion, Edit, Form, Incoming, Outgoing, SolvedThread, User
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import handovers, runs
from .. import alerts
from ..admin import forget
from ..admin.commands import COMMANDS, answer_in_chat
from ..admin.dispatch import RunningBot
from ..handovers import edited_messages, proposing
from ..handovers import updates as handover_updates
from ..profile import Profile
from ..turns import debounce, intake, look_ups, overheard, remembering, screening
from . import typed_commands, waits
from .backfill import Backfill
from .waits import PreparedPress, Wait

LATE_SECONDS = 1
LONGEST_MASKED_AT_ONCE = 2000  # characters; a longer text is masked in a thread, so that others are acknowledged


async def _masked(text: str, patterns: Sequence[re.Pattern[str]]) -> str:
    if len(text) > LONGEST_MASKED_AT_ONCE:
        return await asyncio.to_thread(masked, text, patterns)
    return masked(text, patterns)


class EventReceiver:
    """The `Receiver` that adapters are given. It stores their events in the inbox, and later routes the presses."""

    def __init__(self, bot: RunningBot, adapters: Mapping[str, Adapter]) -> None:
        self._bot = bot
        self._database = bot.database
        self._adapters = adapters
        self.backfills = {
            platform: Backfill(bot.database, platform, adapter, self._store_missed, self._settings.catch_up)
            for platform, adapter in adapters.items()
            if isinstance(adapter, CanReadHistory)
        }

    @property
    def _profile(self) -> Profile:
        return self._bot.profile

    @property
    def _settings(self) -> Settings:
        return self._profile.settings

    async def receive(self, event: Incoming | ButtonPress | Edit | Deletion | SolvedThread) -> None:
        if isinstance(event, Deletion):
            return await self._database.write_with_retry(forget.erase_message, self._profile.policies, event.id)
        if isinstance(event, Edit):
            return await self._take_edit(event.message)
        if isinstance(event, SolvedThread):
            return await self._take_solved(event)
        backfill = self.backfills.get(platform_of(event.place))
        try:
            if isinstance(event, Incoming) and backfill and backfill.holds_workers_back:
                if await self.store(event, **{inbox.EARLY: True}):
                    backfill.release_early(event)
            else:
                await self.store(event)
        except StorageError:  # it is not acknowledged, and the backfill fetches it once the database works again
            self.on_reconnect(platform_of(event.place))
            raise

    async def _take_edit(self, message: Incoming) -> None:
        settings = self._settings
        if not await self._database.read(inbox.find, message.id):
            return
        await self._writer_for(message).write(remembering.drop_edited_out, message)
        if not settings.staff.channel:
            return
        user = await self._profile.identify(self._adapters[platform_of(message.place)], message.user)
        text = await _masked(message.text[: settings.limits.message_characters], settings.memory.mask)
        await self._writer_for(message).write(
            edited_messages.add, settings, message.model_copy(update={"user": user, "text": text})
        )

    async def _take_solved(self, thread: SolvedThread) -> None:
        """Propose a thread's answer, if the bot serves its forum or has taken part in it."""
        first = thread.messages[0]
        channel = self._settings.for_place(first.place)
        is_served = channel.answer == "questions" or channel.account or await self._database.read(inbox.find, first.id)
        if not (self._profile.team and is_served):
            return
        adapter = self._adapters[platform_of(first.place)]
        authors = {each.user.id: each.user for each in thread.messages}
        known = {id: await self._profile.identify(adapter, author) for id, author in authors.items()}
        messages = [each.model_copy(update={"user": known[each.user.id]}) for each in thread.messages]

        def propose(connection: Connection) -> None:
            kept = [each for each in messages if not self._is_from_before_erasure(connection, each)]
            if kept[:1] == messages[:1]:
                proposing.from_thread(connection, self._settings, self._profile.team, kept)

        await self._database.write(propose)

    async def _store_missed(self, message: Incoming) -> None:
        await self.store(message)

    def on_reconnect(self, platform: str) -> None:
        if platform in self.backfills:
            self.backfills[platform].request()

    async def form_for(self, press: ButtonPress) -> Form | None:
        wait = waits.owner_of(press.button_id)
        if wait is None or press.values is not None or press.button_id.choice not in wait.form_choices:
            return None
        profile = self._profile
        user = await profile.identify(self._adapters[platform_of(press.place)], press.user)
        return await self._database.read(wait.form_for, profile, press.model_copy(update={"user": user}))

    async def store(self, event: Incoming | ButtonPress, **extras: Any) -> int | None:
        """Put an event in the inbox, and return its number, or None if it is ignored.

        A message's number is also that of its turn. `extras` are stored in the message's row.
        """
        patterns = self._settings.memory.mask
        if isinstance(event, ButtonPress):
            values = event.values
            wait = waits.owner_of(event.button_id)
            if wait and wait.masks_forms:
                values = each_text(values, lambda text: masked_by_shape(text, patterns))
            return await self._database.locking().write(inbox.add_press, event.model_copy(update={"values": values}))
        message = await self._if_for_the_bot(event)
        if message is None:
            return None
        limits = self._settings.limits
        is_too_long = len(message.text) > limits.message_characters
        text = await _masked(message.text[: 2 * limits.forwarded_characters] if is_too_long else message.text, patterns)
        if is_too_long:  # only its start goes further, to staff, and the refusal is to be in its language
            text = text[: limits.forwarded_characters]
            user = message.user.model_copy(update={"language": language_of(message.text)})
            message = message.model_copy(update={"user": user})
        if message.replies_to:
            quoted = await _masked(message.replies_to.text[: self._settings.limits.message_characters], patterns)
            message = message.model_copy(update={"replies_to": message.replies_to.model_copy(update={"text": quoted})})
        if text != message.text:
            message = message.model_copy(update={"text": text})
        extras = each_text(well_formed(extras), lambda text: masked(text, patterns))
        return await self._writer_for(message).write(self._admit, message, is_too_long, extras)

    def _writer_for(self, message: Incoming) -> Writer:
        return self._database.locking(message.conversation, message.user.id)

    async def _if_for_the_bot(self, message: Incoming) -> Incoming | None:
        """Return the message if it may be meant for the bot, or else None.

        Other talk in a channel is dropped here, and never stored. Its author is looked up only if a setting needs that.
        """
        is_channel_talk = message.opens and not message.addressed
        channel = self._settings.for_place(message.place)
        if is_channel_talk and not (channel.answer == "questions" or channel.account):
            is_for_staff = self._settings.staff.channel and await self._database.read(
                overheard.has_open_matter, message
            )
            return message if is_for_staff else None
        is_restricted_direct = message.audience is None and isinstance(self._settings.access.direct_messages, list)
        if is_channel_talk or is_restricted_direct:
            user = await self._profile.identify(self._adapters[platform_of(message.place)], message.user)
            if is_channel_talk and user.is_among(self._settings.support_staff):
                if message.replies_to:  # staff have answered it in the channel
                    await self._database.locking().write(runs.clear_staff_due, message.replies_to.conversation)
                return None
            return message.model_copy(update={"user": user})
        return message

    def _admit(
        self, connection: Connection, message: Incoming, is_too_long: bool, extras: dict[str, Any]
    ) -> int | None:
        """Add a message to the inbox, unless it is erased or refused. Returns the number of its turn, if it has one."""
        fetch_ahead(connection, look_ups.for_admitting, message)
        if self._is_from_before_erasure(connection, message):
            inbox.add_bare_id(connection, message.id)
            return None
        reason = screening.refusal(connection, self._settings, message)
        may_erase = reason == screening.BLOCKED and message.addressed and typed_commands.is_erasure(message)
        if reason and not may_erase:
            if message.addressed:
                return inbox.add_ignored(connection, message, reason)
            if reason == screening.BLOCKED:  # so that no backfill brings it back after the block
                inbox.add_bare_id(connection, message.id)
            return None
        if "state" not in extras and typed_commands.is_command(connection, self._profile, message):
            return inbox.add_command(connection, message)
        is_wanted = message.opens and self._settings.for_place(message.place).answer == "questions"
        continued = None
        if debounce.applies(self._profile, message) and not (extras or is_too_long):
            continued = debounce.turn_continued_by(connection, self._settings, message)
        if continued:
            extras = {debounce.CONTINUES: True}
        turn = inbox.add_message(connection, message, is_wanted, **extras)
        if turn is None:
            # The backfill also brings what was written before the bot was called, and that is no takeover.
            is_followed = inbox.first_asker(connection, message.place, message.sent) is not None
            may_be_for_staff = self._settings.staff.channel and (is_followed or message.opens)
            if may_be_for_staff or self._settings.account_of(message.place):
                inbox.add_bystander_message(connection, message)
        elif is_too_long:
            self._refuse_as_too_long(connection, message, turn)
        elif continued:
            debounce.start_over(connection, continued)
        return turn

    def _refuse_as_too_long(self, connection: Connection, message: Incoming, turn: int) -> None:
        """Tell the author of the limit. If staff have the conversation, they get the start of the message."""
        inbox.finish(connection, turn)
        limit = f"{self._settings.limits.message_characters:,}"
        owner = Owner(message.user.id)
        refusal = filled(self._settings.wording.to(message.user).too_long, limit=limit)
        outbox.post(connection, message.place, Outgoing(text=refusal), owner, turn)
        handover = handovers.open_in(connection, message.conversation)
        if handover and alerts.may_post_for(connection, self._settings, message.user, message.place):
            text = f"{message.user.name or 'Customer'}: {message.text}\n"
            text += f"[The start of a message of over {limit} characters.]"
            handover_updates.under_card(connection, handover, text, owner, turn)

    def _is_from_before_erasure(self, connection: Connection, message: Incoming) -> bool:
        """Whether a message was written before its author was forgotten.

        Only a late message can be, such as one that is redelivered or fetched after an outage.
        """
        if message.sent is None:
            return False
        adapter = self._adapters[platform_of(message.place)]
        offset = adapter.clock_offset() if isinstance(adapter, CanReadHistory) else 0
        is_late = message.sent - offset < time.time() - LATE_SECONDS
        return is_late and intake.is_erased(connection, message, offset)

    async def command(self, user: User, text: str) -> str:
        """Run `/sayso TEXT`. It bypasses the inbox, because `health` must answer even when the database is down."""
        adapter = self._adapters.get(platform_of(user.id))
        if adapter:
            user = await self._profile.identify(adapter, user)
        return await answer_in_chat(self._bot, user, text)

    def commands(self) -> Mapping[str, str]:
        return {name: command.description for name, command in COMMANDS.items()}

    async def take_command(self, adapter: Adapter, event: Event) -> None:
        await typed_commands.take(self._bot, adapter, event)

    async def take_bystander_message(self, adapter: Adapter, event: Event) -> None:
        """Handle a bystander's message in a customer's thread. From staff, it is a takeover."""
        message = Incoming.model_validate(event.body)
        user = await self._profile.identify(adapter, message.user)
        message = message.model_copy(update={"user": user})
        await self._writer_for(message).write(self._apply_bystander_message, event, message)

    def _apply_bystander_message(self, connection: Connection, event: Event, message: Incoming) -> None:
        if not inbox.is_pending(connection, event.id):
            return
        if not screening.is_takeover(connection, self._settings, message, event.id):
            overheard.take_bystander(connection, self._settings, self._profile.team, event, message)

    async def take_press(self, adapter: Adapter, event: Event) -> None:
        """Pass a stored press to the feature that owns its button."""
        press = ButtonPress.model_validate(event.body)
        wait = waits.owner_of(press.button_id)
        prepared = PreparedPress(press)
        if wait:
            prepared = await wait.prepare(self._bot, adapter, press)
        await self._database.locking(event.lane).write(self._apply_press, wait, prepared, event)

    def _apply_press(self, connection: Connection, wait: Wait | None, prepared: PreparedPress, event: Event) -> None:
        if not inbox.is_pending(connection, event.id):  # its person has been forgotten meanwhile
            return
        if wait is None or not wait.take_press(connection, self._profile, prepared, event):
            outbox.answer_privately(connection, prepared.press, "This bot does not know that button.")
        inbox.finish(connection, event.id)
