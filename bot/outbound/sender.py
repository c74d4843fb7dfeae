"""Sends the outbox of one platform: each part once, in order, through any outage."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, TryLater, Undeliverable
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.messages import Outgoing, Press
from ...memory.queues import outbox
from ...memory.queues.outbox import Letter
from ...memory.records import handovers, usage
from ...memory.records.failures import Outcomes
from .. import alerts
from ..handovers import lifecycle as handover_lifecycle

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
QUIET_FAILURES = 1  # a single dropped connection is no news for health

log = logging.getLogger(__name__)


class Delivery:
    def __init__(self, database: Database, adapter: Adapter, current_settings: Callable[[], Settings]) -> None:
        self._database = database
        self._adapter = adapter
        self._current_settings = current_settings
        self.outcomes = Outcomes()

    async def deliver(self, letter: Letter, may_have_arrived: bool) -> None:
        posted, failures = list(letter.posted), 0
        is_retry = False
        while True:
            try:
                if is_retry:
                    if (current := await self._as_it_is_now(letter, posted, may_have_arrived)) is None:
                        return
                    letter = current
                is_retry = True
                await self._attempt(letter, posted, may_have_arrived)
            except TryLater as error:
                await asyncio.sleep(error.seconds)
            except Undeliverable as error:
                await self._database.write_patiently(self._give_up, letter, posted, str(error))
                if letter.kind in ("post", "replace", "alert"):
                    self.outcomes.failed(letter.lane, f"a message to {letter.lane} was refused. {error}")
                return
            except Exception as error:
                log.warning("Sending to %s failed, and will be tried again: %s", letter.lane, describe(error))
                may_have_arrived, failures = True, failures + 1
                if failures > QUIET_FAILURES and letter.kind != "private":
                    problem = f"sending to {letter.lane} keeps failing ({describe(error)[:200]})"
                    self.outcomes.failed(
                        letter.lane, f"{problem}. It is being tried again. Check the platform's status"
                    )
                await asyncio.sleep(min(FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 10), LONGEST_WAIT_SECONDS))
            else:
                self.outcomes.succeeded(letter.lane)
                return await self._database.write_patiently(self._record_sent, letter, posted)

    async def _as_it_is_now(self, letter: Letter, posted: list[str], may_have_arrived: bool) -> Letter | None:
        """It may have been erased while it waited. If its old text has arrived all the same, that is noted in `posted`,
        so that the edit which follows an erasure finds it.
        """
        current = await self._database.read(outbox.find, letter.key)
        if current and current.message != letter.message and may_have_arrived:
            for part in self._adapter.split(letter.message)[len(posted) : len(posted) + 1]:
                posted += filter(None, [await self._find(letter, part, f"{letter.key}-{len(posted)}")])
        return current

    def _record_sent(self, connection: Connection, letter: Letter, posted: list[str]) -> None:
        outbox.record(connection, letter.id, posted, "sent")
        if letter.kind == "post" and letter.message.verbatim and (handover := handovers.find(connection, letter.key)):
            handover_lifecycle.card_arrived(connection, self._current_settings(), handover, posted[-1])

    async def _attempt(self, letter: Letter, posted: list[str], may_have_arrived: bool) -> None:
        if letter.kind == "private":
            return await self._adapter.answer_privately(Press.model_validate(letter.target), letter.message.text)
        parts = self._adapter.split(letter.message) if letter.message.text else []
        if may_have_arrived and not (parts or letter.target):  # erased while a crash hid whether it had arrived
            posted += filter(None, [await self._find(letter, letter.message, f"{letter.key}-{len(posted)}")])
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
        """Edit a post's messages into the first of these parts, and remove those left over. Returns those that stay.

        A card is always edited, because after an erasure what is stored of it is not what the platform shows.
        """
        shown = self._adapter.split(await self._database.read(outbox.as_shown, target))
        for index, message_id in enumerate(target.posted):
            if index >= len(parts):
                with suppress(Undeliverable):
                    await self._adapter.remove(letter.lane, message_id)
            elif letter.message.verbatim or parts[index : index + 1] != shown[index : index + 1]:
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
            handover_lifecycle.card_refused(connection, self._current_settings(), handover)
        if not is_first:
            return
        text = f"A message to {letter.lane} could not be sent. {reason}"
        if letter.kind in ("post", "replace") and usage.admit(connection, "refused sends", letter.lane, letter.key, 1):
            alerts.alert(connection, self._current_settings(), letter.lane, text)
        else:  # one a minute for each place is enough, and an alert about an alert would never end
            log.error("%s", text)
