"""Sends the outbox of one platform: each part once, in order, through any outage."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy import Connection

from ..adapters.adapter import Adapter, TryLater, Undeliverable
from ..config.errors import describe
from ..config.schema import Settings
from ..memory import outbox
from ..memory.database import Database
from ..memory.messages import Outgoing, Press
from ..memory.outbox import Letter
from . import speech

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30

log = logging.getLogger(__name__)


class Delivery:
    def __init__(self, database: Database, adapter: Adapter, settings: Settings) -> None:
        self._database = database
        self._adapter = adapter
        self._settings = settings

    async def deliver(self, letter: Letter, may_have_arrived: bool) -> None:
        posted, wait = list(letter.posted), FIRST_WAIT_SECONDS
        while True:
            try:
                await self._attempt(letter, posted, may_have_arrived)
            except TryLater as error:
                await asyncio.sleep(error.seconds)
            except Undeliverable as error:
                return await self._database.write_patiently(self._give_up, letter, posted, str(error))
            except Exception as error:
                log.warning("Sending to %s failed, and will be tried again: %s", letter.lane, describe(error))
                may_have_arrived = True
                await asyncio.sleep(wait)
                wait = min(wait * 2, LONGEST_WAIT_SECONDS)
            else:
                return await self._database.write_patiently(outbox.record, letter.id, posted, "sent")

    async def _attempt(self, letter: Letter, posted: list[str], may_have_arrived: bool) -> None:
        if letter.kind == "private":
            return await self._adapter.answer_privately(Press.model_validate(letter.target), letter.message.text)
        parts = self._adapter.split(letter.message)
        target = await self._database.read(outbox.find, letter.target) if letter.target else None
        if target and target.posted and not posted:
            await self._change(letter, target.posted[-1], parts, posted)
        if letter.kind in ("edit", "remove"):
            return
        for part in parts[len(posted) :]:
            key = f"{letter.key}-{len(posted)}"
            found = await self._find(letter, part, key) if may_have_arrived else None
            posted.append(found or await self._adapter.post(letter.lane, part, key))
            may_have_arrived = False
            if len(posted) < len(parts):
                await self._database.write_patiently(outbox.record, letter.id, list(posted), "pending")

    async def _change(self, letter: Letter, message_id: str, parts: list[Outgoing], posted: list[str]) -> None:
        if letter.kind == "remove":
            await self._adapter.remove(letter.lane, message_id)
        elif letter.kind == "edit":
            await self._adapter.edit(letter.lane, message_id, parts[-1])
        else:
            with suppress(Undeliverable):  # someone has deleted the preview, so the reply is posted anew
                await self._adapter.edit(letter.lane, message_id, parts[0])
                posted.append(message_id)

    async def _find(self, letter: Letter, part: Outgoing, key: str) -> str | None:
        after = await self._database.read(outbox.posted_before, letter)
        try:
            return await self._adapter.find(letter.lane, part, key, after, letter.created)
        except Undeliverable:  # no right to read there, or no such thread yet: a repeat is better than a loss
            return None

    def _give_up(self, connection: Connection, letter: Letter, posted: list[str], reason: str) -> None:
        outbox.record(connection, letter.id, posted, "failed")
        text = f"A message to {letter.lane} could not be sent. {reason}"
        if letter.kind in ("post", "replace"):
            speech.alert(connection, self._settings, letter.lane, text)
        else:  # an alert about an alert would never end
            log.error("%s", text)
