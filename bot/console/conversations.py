"""The Conversations page, with its search, and the transcript of one conversation."""

import re
from functools import partial

from aiohttp import web

from ...memory.history import browse, word_index
from ...memory.records import handovers
from . import diagrams, timeline
from .rendering import ROWS, PageRequest
from .viewer import CLOSED_CHANNEL

EXCERPT = 140
SHOWN_AFTER = 12  # messages, after the one that a link points at


async def page(page_request: PageRequest) -> web.Response:
    """List the latest turns, or with words to search for, the messages that hold them."""
    database = page_request.database
    typed = page_request.asked("q")
    wanted = (page_request.asked("outcome"), page_request.asked("platform"), page_request.number("before"))
    unindexed = 0
    if typed:
        if await database.read(word_index.has_unindexed):  # what was said a moment ago
            await database.locking("words").write(word_index.add_newest)
            unindexed = await database.read(word_index.count_unindexed)
        rows = await database.read(browse.search, typed, *wanted, ROWS + 1)
        before = rows[ROWS - 1].id if len(rows) > ROWS else None
    else:
        rows, before = await database.read(browse.turns, *wanted, ROWS)
    return page_request.page(
        "conversations",
        rows=[row for row in rows[:ROWS] if page_request.viewer.may_read(row.conversation)],
        older=before and page_request.with_query(before=before),
        unindexed=unindexed,
        has_too_many_words=len(typed.split()) > word_index.MOST_WORDS and word_index.MOST_WORDS,
        excerpt=partial(word_index.excerpt, typed=typed, length=EXCERPT),
        outcomes=await database.read(browse.outcomes),
        platforms=list(dict.fromkeys([*page_request.bot.platform_names, "local"])),
    )


def _position(text: str) -> timeline.Position | None:
    """Read a position that is written as `TURN.ID`, or as a turn alone."""
    found = re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,18}))?", text)
    return (int(found[1]), int(found[2] or 0)) if found else None


async def view(page_request: PageRequest) -> web.Response:
    """Render one conversation. The parameter `at` is a message to show, with some on each side."""
    conversation = page_request.asked("id")
    viewer = page_request.viewer
    if not (viewer.may_read(conversation) or await page_request.database.read(handovers.latest_in, conversation)):
        return page_request.problem(403, CLOSED_CHANNEL)
    at, before = _position(page_request.asked("at")), _position(page_request.asked("before"))
    if at and not before:
        later = await page_request.database.read(browse.message_after, conversation, at, SHOWN_AFTER)
        before = later and (later.turn, later.id)
    stretch = await page_request.database.read(timeline.read, viewer, conversation, before or timeline.END)
    from_there = [item.position for item in stretch.items if at and item.position and item.position >= at]
    return page_request.page(
        "conversation",
        200 if stretch.items else 404,
        stretch=stretch,
        conversation=conversation,
        here=None if page_request.asked("before") else min(from_there, default=None),
        picture_of=partial(diagrams.of_flow, page_request.bot.profile.flow),
    )
