"""Sends the outbox of one platform: each part once, in order, through any outage."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, CanEdit, CanFindPosts, Poster, Undeliverable, split
from ...adapters.signed_webhooks import NO_LINK
from ...config.addresses import channel_of
from ...config.errors import describe
from ...config.schema.settings import Settings
from ...memory.database import Database
from ...memory.database.signals import queue_name
from ...memory.messages import ButtonPress, Outgoing
from ...memory.queues import outbox
from ...memory.queues.consumer import QueueConsumer
from ...memory.queues.outbox import OutboxEntry
from ...memory.records import handovers, usage
from ...memory.records.failures import ServiceOutcomes
from .. import alerts
from ..handovers import lifecycle as handover_lifecycle
from ..handovers import updates as handover_updates
from ..retrying import until_it_works
from .file_copies import FileCopier

MOST_LANES = 500  # places that are sent to at the same time
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
QUIET_FAILURES = 1  # health does not report a single dropped connection

log = logging.getLogger(__name__)


@dataclass
class _Progress:
    """How far the sending of one entry has got, across its attempts."""

    entry: OutboxEntry
    posted: list[str]
    """The platform's ids of the parts that have arrived."""
    may_have_arrived: bool
    """Whether the next part may have arrived without our knowing, and must be looked for first."""
    attempts: int = 0
    failures: int = 0


class OutboxSender:
    """Sends one platform's outbox. `queue` calls `deliver` for each entry.

    `sources` are the adapters from which a customer's file can be fetched, by platform.
    """

    def __init__(
        self,
        database: Database,
        poster: Poster,
        current_settings: Callable[[], Settings],
        sources: Mapping[str, Adapter] | None = None,
    ) -> None:
        self._files = FileCopier(poster, sources or {})
        self._database = database
        self.poster = poster
        self._current_settings = current_settings
        self.outcomes = ServiceOutcomes()
        name = queue_name(poster.platform, "letters")
        self.queue = QueueConsumer(database, name, outbox.heads, self.deliver, MOST_LANES)

    async def deliver(self, entry: OutboxEntry, may_have_arrived: bool) -> None:
        """Send an entry, for as long as that takes. Only a platform's refusal ends the attempts."""
        progress = _Progress(entry, list(entry.posted), may_have_arrived)
        try:
            is_sent = await until_it_works(
                partial(self._try, progress),
                on_failure=partial(self._note_failure, progress),
                gives_up_on=Undeliverable,
                first_wait=FIRST_WAIT_SECONDS,
                longest_wait=LONGEST_WAIT_SECONDS,
            )
        except Undeliverable as error:
            await self._database.locking().write_with_retry(self._give_up, progress.entry, progress.posted, str(error))
            if entry.kind in ("post", "replace", "alert", "event"):
                self.outcomes.failed(_destination(entry), f"a message to {entry.lane} was refused. {error}")
            return
        if is_sent:
            self.outcomes.succeeded(_destination(entry))
            await self._database.locking().write_with_retry(self._record_sent, progress.entry, progress.posted)

    async def _try(self, progress: _Progress) -> bool:
        """Make one attempt. Returns False if the entry has been erased since the last one."""
        progress.attempts += 1
        if progress.attempts > 1:
            current = await self._reread(progress.entry, progress.posted, progress.may_have_arrived)
            if current is None:
                return False
            progress.entry = current
        entry = progress.entry
        async with self._database.while_lock_is_held():
            if entry.kind != "file":
                await self._send(entry, progress.posted, progress.may_have_arrived)
            elif entry.target:  # an erasure takes the target away
                settings = self._current_settings()
                progress.posted.append(await self._files.send(settings, entry, progress.attempts))
        return True

    def _note_failure(self, progress: _Progress, error: Exception) -> None:
        place = _destination(progress.entry)
        log.warning("Sending to %s failed, and will be tried again: %s", place, describe(error))
        progress.may_have_arrived = True
        progress.failures += 1
        if progress.failures > QUIET_FAILURES and progress.entry.kind != "private":
            problem = f"sending to {place} keeps failing ({describe(error)[:200]})"
            self.outcomes.failed(place, f"{problem}. It is being tried again. Check the platform's status")

    async def _reread(self, entry: OutboxEntry, posted: list[str], may_have_arrived: bool) -> OutboxEntry | None:
        """Read an entry again, since it may have been erased while it waited. Returns None if it is gone.

        If its old text has arrived all the same, that is noted in `posted`, so that the edit which follows an erasure
        finds it.
        """
        current = await self._database.read(outbox.find, entry.key)
        if current and current.message != entry.message and may_have_arrived:
            unsent = split(self.poster, entry.message)[len(posted) :]
            if unsent:
                found = await self._find(entry, unsent[0], f"{entry.key}-{len(posted)}")
                if found:
                    posted.append(found)
        return current

    def _record_sent(self, connection: Connection, entry: OutboxEntry, posted: list[str]) -> None:
        outbox.record(connection, entry.id, posted, "sent")
        if entry.kind == "post" and entry.message.verbatim:
            handover = handovers.find(connection, entry.key)
            if handover:
                handover_lifecycle.card_arrived(connection, self._current_settings(), handover, posted[-1])
        elif entry.kind == "event":
            outbox.drop_body(connection, entry.id)  # it may quote people whose erasure would not find it
            handover = handovers.find(connection, entry.lane.rpartition(":")[2])
            if handover and posted and posted[-1] != NO_LINK:
                handover_updates.change(connection, self._current_settings(), handover, ticket=posted[-1])

    async def _send(self, entry: OutboxEntry, posted: list[str], may_have_arrived: bool) -> None:
        """Edit or post each part of an entry that has not arrived yet. The ids of new posts are added to `posted`."""
        if entry.kind == "private" and isinstance(self.poster, Adapter):
            return await self.poster.answer_privately(ButtonPress.model_validate(entry.target), entry.message.text)
        parts = split(self.poster, entry.message) if entry.message.text else []
        if may_have_arrived and not (parts or entry.target):  # erased while a crash hid whether it had arrived
            found = await self._find(entry, entry.message, f"{entry.key}-{len(posted)}")
            if found:
                posted.append(found)
        target = await self._database.read(outbox.find, entry.target) if entry.target else None
        kept: list[str] = []
        if target and isinstance(self.poster, CanEdit):
            kept = await self._rewrite(self.poster, entry, target, parts)
        if entry.kind == "edit" and not kept and not await self._is_posted_again(entry, target):
            return
        for part in parts[len(kept + posted) :]:
            key = f"{entry.key}-{len(posted)}"
            found = await self._find(entry, part, key) if may_have_arrived else None
            posted.append(found or await self.poster.post(entry.lane, part, key))
            may_have_arrived = False
            if len(kept + posted) < len(parts):
                await self._database.locking().write_with_retry(outbox.record, entry.id, list(posted), "pending")
        if target and kept + posted != target.posted:
            await self._database.locking().write_with_retry(
                self._record_edited_parts, entry, target, kept, list(posted)
            )

    async def _is_posted_again(self, edit: OutboxEntry, target: OutboxEntry | None) -> bool:
        """Whether an edit becomes a new post. It does on a platform that cannot edit, if it shows anything new."""
        if isinstance(self.poster, CanEdit) or not (target and target.posted and edit.message.text):
            return False
        shown = await self._database.read(outbox.as_shown, target)
        has_new_buttons = not set(edit.message.buttons) <= set(shown.buttons)
        return has_new_buttons or (edit.message.text, edit.message.status) != (shown.text, shown.status)

    async def _rewrite(
        self, editor: CanEdit, entry: OutboxEntry, target: OutboxEntry, parts: list[Outgoing]
    ) -> list[str]:
        """Edit a post's messages into the first of these parts, and remove any left over. Returns the ids that stay.

        A card is always edited, because after an erasure what is stored of it is not what the platform shows.
        """
        shown = split(self.poster, await self._database.read(outbox.as_shown, target))
        for index, message_id in enumerate(target.posted):
            if index >= len(parts):
                with suppress(Undeliverable):
                    await editor.remove(entry.lane, message_id)
            elif entry.message.verbatim or parts[index : index + 1] != shown[index : index + 1]:
                try:
                    await editor.edit(entry.lane, message_id, parts[index])
                except Undeliverable:
                    if entry.kind == "edit":
                        raise
                    return []  # someone has deleted the preview, so the reply is posted anew
        return target.posted[: len(parts)]

    def _record_edited_parts(
        self, connection: Connection, entry: OutboxEntry, target: OutboxEntry, kept: list[str], added: list[str]
    ) -> None:
        """Record which messages make up an edited post, after parts of it were added or removed."""
        outbox.set_posted(connection, target.id, kept + added)
        outbox.record(connection, entry.id, added, "sent")

    async def _find(self, entry: OutboxEntry, part: Outgoing, key: str) -> str | None:
        """Look for a part on the platform. Returns its id, or None if it is not there or cannot be looked for."""
        if not isinstance(self.poster, CanFindPosts):
            return None
        after = await self._database.read(outbox.posted_before, entry)
        try:
            return await self.poster.find(entry.lane, part, key, after, entry.created)
        except Undeliverable:  # no right to read there, or no such thread yet: a repeat is better than a loss
            return None

    def _give_up(self, connection: Connection, entry: OutboxEntry, posted: list[str], reason: str) -> None:
        """Mark a refused entry as failed. The first time, alert staff or log the refusal."""
        is_first = outbox.fail(connection, entry.id, posted, reason)
        if entry.kind == "event":
            outbox.drop_body(connection, entry.id)
        handover_lifecycle.post_refused(connection, self._current_settings(), entry)
        if not is_first:
            return
        what = f"The event {json.loads(entry.message.text)['type']}" if entry.kind == "event" else "A message"
        text = f"{what} to {entry.lane} could not be sent. {reason}"
        is_to_tell = entry.kind in ("post", "replace", "event")
        if is_to_tell and usage.admit(connection, "refused sends", _destination(entry), entry.key, 1):
            alerts.to_staff(connection, self._current_settings(), entry.lane, text)
        else:  # one a minute for each place is enough, and an alert about an alert would never end
            log.error("%s", text)


def _destination(entry: OutboxEntry) -> str:
    """Return where an entry goes, for health and alerts. A webhook has a lane for each subject."""
    return channel_of(entry.lane) if entry.kind == "event" else entry.lane
