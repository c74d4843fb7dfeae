"""Takes in what adapters receive."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from ..adapters.adapter import Adapter
from ..config.fields import platform_of
from ..config.schema import Settings
from ..memory import approvals, asks, inbox, outbox
from ..memory.database import Database, StorageError
from ..memory.erasing import Erasure
from ..memory.inbox import Event
from ..memory.masking import masked, masked_values
from ..memory.messages import Deletion, Form, Incoming, Outgoing, Press, User
from . import asking, wording
from .approvals import presses
from .approvals.policies import Policies
from .catching_up import CatchingUp
from .commands import Commands


class Reception:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        policies: Policies,
        adapters: Mapping[str, Adapter],
        commands: Commands,
    ) -> None:
        self._database = database
        self._settings = settings
        self._policies = policies
        self._adapters = adapters
        self._named_people = {*settings.admins, *policies.everyone_named()}
        self._commands = commands
        self.catching_up = {
            platform: CatchingUp(database, adapter, self._store_missed, settings.catch_up)
            for platform, adapter in adapters.items()
        }

    async def receive(self, event: Incoming | Press | Deletion) -> None:
        if isinstance(event, Deletion):
            return await self._database.write_patiently(lambda connection: Erasure(connection).of_message(event.id))
        try:
            await self.store(event)
        except StorageError:  # not acknowledged, and fetched from the platform once there is room
            self.note_gap(platform_of(event.place))
            raise

    async def _store_missed(self, message: Incoming) -> None:
        await self.store(message)

    def note_gap(self, platform: str) -> None:
        self.catching_up[platform].note_gap()

    async def form_for(self, press: Press) -> Form | None:
        if not presses.opens_form(press):
            return None
        approval = await self._database.read(approvals.find, press.button.partition(":")[0])
        user = await self.identify(self._adapters[platform_of(press.place)], press.user)
        return approval and presses.form_for(self._policies, approval, press.model_copy(update={"user": user}))

    async def store(self, event: Incoming | Press, **extras: Any) -> int | None:
        """The event's number, which for a message is that of its turn. None if it is ignored."""
        if isinstance(event, Press):
            return await self._database.write(inbox.add_press, event)
        if len(event.text) > self._settings.limits.message_characters:
            return await self._database.write(self._refuse_too_long, event)
        patterns = self._settings.memory.mask
        message = event.model_copy(update={"text": masked(event.text, patterns)})
        return await self._database.write(inbox.add_message, message, **masked_values(extras, patterns))

    def _refuse_too_long(self, connection: Connection, message: Incoming) -> int | None:
        if turn := inbox.add_message(connection, message.model_copy(update={"text": ""})):
            inbox.finish(connection, turn)
            refusal = wording.TOO_LONG.format(limit=self._settings.limits.message_characters)
            outbox.post(connection, message.place, Outgoing(text=refusal), message.user.id, turn)
        return turn

    async def command(self, user: User, text: str) -> str:
        """Not through the inbox, because health must answer when the database is what is wrong."""
        if adapter := self._adapters.get(platform_of(user.id)):
            user = await self.identify(adapter, user)
        return await self._commands.answer(user, text)

    async def identify(self, adapter: Adapter, user: User) -> User:
        return await adapter.identify(user, self._named_people)

    async def take_press(self, adapter: Adapter, event: Event) -> None:
        press = Press.model_validate(event.body)
        press = press.model_copy(update={"user": await self.identify(adapter, press.user)})
        await self._database.write(self._apply_press, event, press)

    def _apply_press(self, connection: Connection, event: Event, press: Press) -> None:
        subject = press.button.partition(":")[0]
        if approval := approvals.find(connection, subject):
            presses.take(connection, self._policies, approval, press, event.created)
        elif ask := asks.find(connection, subject):
            asking.press(connection, ask, press, event.created)
        else:
            outbox.answer_privately(connection, press, "This bot does not know that button.")
        inbox.finish(connection, event.id)
