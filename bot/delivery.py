"""Sends the outbox of one platform: each part once, in order, through any outage."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy import Connection

from ..adapters.adapter import Adapter, TryLater, Undeliverable
from ..config.errors import describe
from ..config.schema import Settings
from ..memory import handovers, outbox
from ..memory.database import Database
from ..memory.messages import Outgoing, Press
from ..memory.outbox import Letter
from . import speech
from .desk import handing_over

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
                return await self._database.write_patiently(self._record_sent, letter, posted)

    def _record_sent(self, connection: Connection, letter: Letter, posted: list[str]) -> None:
        outbox.record(connection, letter.id, posted, "sent")
        if letter.kind == "post" and letter.message.verbatim and (handover := handovers.find(connection, letter.key)):
            handing_over.card_arrived(connection, self._settings.staff, handover, posted[-1])

    async def _attempt(self, letter: Letter, posted: list[str], may_have_arrived: bool) -> None:
        if letter.kind == "private":
            return await self._adapter.answer_privately(Press.model_validate(letter.target), letter.message.text)
        parts = self._adapter.split(letter.message) if letter.message.text else []
        target = await self._database.read(outbox.find, letter.target) if letter.target else None
        kept = await self._rewrite(letter, target, parts) if target else []
        if letter.kind == "edit" and not kept:
            return
        for part in parts[len(kept + posted) :]:
            key = f"{letter.key}-{len(posted)}"
            found = await self._find(letter, part, key) if may_have_arrived else None
            posted.append(found or await self._adapter.post(letter.lane, part, key))
            may_have_arrived = False
            if len(kept + posted) < len(parts):
                await self._database.write_patiently(outbox.record, letter.id, list(posted), "pending")
        if target and kept + posted != target.posted:
            await self._database.write_patiently(self._reshape, letter, target, kept, list(posted))

    async def _rewrite(self, letter: Letter, target: Letter, parts: list[Outgoing]) -> list[str]:
        """Edit a post's messages into the first of these parts, and remove those left over. Returns those that stay."""
        shown = self._adapter.split(await self._database.read(outbox.as_shown, target))
        for index, message_id in enumerate(target.posted):
            if index >= len(parts):
                with suppress(Undeliverable):
                    await self._adapter.remove(letter.lane, message_id)
            elif parts[index : index + 1] != shown[index : index + 1]:
                try:
                    await self._adapter.edit(letter.lane, message_id, parts[index])
                except Undeliverable:
                    if letter.kind == "edit":
                        raise
                    return []  # someone has deleted the preview, so the reply is posted anew
        return target.posted[: len(parts)]

    def _reshape(
        self, connection: Connection, letter: Letter, target: Letter, kept: list[str], added: list[str]
    ) -> None:
        outbox.set_posted(connection, target.id, kept + added)
        outbox.record(connection, letter.id, added, "sent")

    async def _find(self, letter: Letter, part: Outgoing, key: str) -> str | None:
        after = await self._database.read(outbox.posted_before, letter)
        try:
            return await self._adapter.find(letter.lane, part, key, after, letter.created)
        except Undeliverable:  # no right to read there, or no such thread yet: a repeat is better than a loss
            return None

    def _give_up(self, connection: Connection, letter: Letter, posted: list[str], reason: str) -> None:
        is_first = outbox.fail(connection, letter.id, posted, reason)
        if handover := handovers.find(connection, letter.key):
            handing_over.card_refused(connection, handover)
        if not is_first:
            return
        text = f"A message to {letter.lane} could not be sent. {reason}"
        if letter.kind in ("post", "replace"):
            speech.alert(connection, self._settings, letter.lane, text)
        else:  # an alert about an alert would never end
            log.error("%s", text)
