"""Carries out a posted form, and then sends the browser to a page that says what came of it.

So a reload or Back never posts again, a double click acts once, and a form that fails comes back with what was typed.
"""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from aiohttp import web
from cachetools import TTLCache
from yarl import URL

from ...config.errors import SaysoError, describe
from ...memory.database import StorageError
from ...memory.messages import new_id
from .rendering import Note, PageRequest, redirect

KEPT_SECONDS = 3600
MOST_KEPT = 2000

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """The page to go to after a form, and what to say there."""

    location: str
    note: Note = Note()


Action = Callable[[PageRequest], Awaitable[Outcome]]
"""Carries a form out. To refuse, it raises SaysoError, and the form's own page then shows that."""


def failure(page_request: PageRequest, problem: str, **changes: str) -> Outcome:
    """Go back to the form, with the problem and with all that was typed."""
    return Outcome(page_request.with_query(), Note(problem, True, page_request.form | changes))


class Forms:
    """Remembers the forms that have been sent, and the notes on them."""

    def __init__(self) -> None:
        self._sent = TTLCache[str, asyncio.Future[str], float](MOST_KEPT, KEPT_SECONDS)
        self._notes = TTLCache[tuple[str, str], Note, float](MOST_KEPT, KEPT_SECONDS)

    def with_note(self, page_request: PageRequest) -> PageRequest:
        """Give a request the note that its address names, if that is this login's."""
        return replace(page_request, note=self._notes.get((page_request.csrf, page_request.asked("note")), Note()))

    async def submit(self, page_request: PageRequest, action: Action) -> web.Response:
        """Carry a form out, unless this very one has been. Each form that is shown has a field `once` of its own."""
        sent = [page_request.request.path_qs, {"once": new_id()} | page_request.form]
        key = hashlib.sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest()[:32]
        carrying_out = self._sent.get(key)
        if carrying_out is None:
            with_key = replace(page_request, form=page_request.form | {"key": key})
            carrying_out = self._sent[key] = asyncio.ensure_future(self._carry_out(with_key, action))
        return redirect(await asyncio.shield(carrying_out))

    async def _carry_out(self, page_request: PageRequest, action: Action) -> str:
        try:
            outcome = await action(page_request)
        except StorageError:  # no page can be shown
            self._sent.pop(page_request.form["key"], None)
            raise
        except SaysoError as error:
            outcome = failure(page_request, describe(error))
        except Exception as error:
            log.error("A form of the console failed: %s", describe(error), exc_info=error)
            outcome = failure(page_request, "That failed, and the bot's log says why. What you typed is still here.")
        if outcome.note.is_problem:  # it may be tried again
            self._sent.pop(page_request.form["key"], None)
        if outcome.note == Note():
            return outcome.location
        note_id = new_id()
        self._notes[page_request.csrf, note_id] = outcome.note
        return str(URL(outcome.location, encoded=True).update_query(note=note_id))
