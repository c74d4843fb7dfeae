"""Asks the chat platform about staff: their names, and the notes that they have written under a case's card."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache

from ...config.addresses import is_group, is_local, platform_of
from ...config.errors import SaysoError, describe
from ...memory.masking import masked_by_shape
from ...memory.messages import User
from ...memory.records import audit
from ...memory.records.handovers import Handover
from .rendering import PageRequest, ServedBot

AUDIT_ROWS_READ = 2000  # for the members of groups, whom the config does not name
PLATFORM_SECONDS = 2
NOTES_SECONDS = 20  # between readings of a thread, which count towards the platform's rate limit

log = logging.getLogger(__name__)


class StaffNote(NamedTuple):
    time: float
    who: str
    text: str


_names = TTLCache[str, str](1000, 3600)
_notes = TTLCache[str, list[StaffNote] | None](200, NOTES_SECONDS)


async def names_of(bot: ServedBot, person_ids: Collection[str]) -> dict[str, str]:
    """Return each person's name, or an empty text if it cannot be learnt."""

    async def learn(person_id: str) -> None:
        _names[person_id] = ""
        with suppress(SaysoError, TimeoutError):
            async with asyncio.timeout(PLATFORM_SECONDS):
                found = await bot.look_up(User(id=person_id), ())
            _names[person_id] = found.name if found else ""

    await asyncio.gather(*(learn(person_id) for person_id in set(person_ids) if person_id not in _names))
    return {person_id: _names.get(person_id, "") for person_id in person_ids}


async def possible_owners(page_request: PageRequest) -> dict[str, str]:
    """Return the labels of those to whom a case can be given, by id."""
    bot = page_request.bot
    named = await names_of(bot, [person for person in bot.profile.team if not is_group(person)])
    names = await page_request.database.read(audit.recent_staff, AUDIT_ROWS_READ)
    names |= {person_id: name or names.get(person_id, "") for person_id, name in named.items()}
    names[page_request.user.id] = page_request.user.name
    labels = {person_id: User(id=person_id, name=name).label for person_id, name in names.items()}
    return dict(sorted(labels.items(), key=lambda pair: pair[1].casefold()))


async def notes_on(bot: ServedBot, case: Handover) -> list[StaffNote] | None:
    """Return what staff have written under the card, or None if that cannot be read. It is never stored."""
    if not case.thread or is_local(case.thread):
        return []
    if case.id not in _notes:
        _notes[case.id] = await _read_notes(bot, case)
    return _notes.get(case.id)


async def _read_notes(bot: ServedBot, case: Handover) -> list[StaffNote] | None:
    try:
        async with asyncio.timeout(PLATFORM_SECONDS):
            messages = await bot.messages_since(case.thread, case.created - 60)  # the platform's clock may be behind
    except Exception as error:
        log.warning("Cannot read the notes on a case from %s: %s", platform_of(case.thread), describe(error))
        return None
    if messages is None:
        return None
    names = await names_of(bot, [each.user.id for each in messages if not each.user.name])
    mask = bot.profile.settings.memory.mask
    return [
        StaffNote(
            each.sent or 0, each.user.name or names[each.user.id] or each.user.id, masked_by_shape(each.text, mask)
        )
        for each in messages
        if each.text
    ]
