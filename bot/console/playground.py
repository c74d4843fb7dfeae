"""The Playground page: a chat with the real bot. Outside the demo, each run in it is a dry run."""

import asyncio
import re
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from ...adapters.local import local_user
from ...config.addresses import LOCAL, PLAYGROUND
from ...config.errors import SaysoError
from ...memory.history import browse, transcript
from ...memory.messages import Button, User, new_id
from ...memory.queues import outbox
from ...memory.queues.outbox import OutboxEntry
from ...memory.records import approvals, runs
from ..admin import run_trace
from . import diagrams
from .forms import Outcome
from .rendering import PageRequest, address, redirect

LINES = 60
WAIT_SECONDS = 60


class Playground:
    """Serves one request to the Playground page, for the chat that the parameter `chat` names."""

    def __init__(self, page_request: PageRequest) -> None:
        self._page_request = page_request
        platform = LOCAL if page_request.is_demo else PLAYGROUND
        self._session = page_request.bot.session(platform)
        if page_request.is_demo:
            self._user = local_user("you")
        else:
            # Not the admin's own id, so that nothing here enters their real history or shows on their real cards.
            self._user = User(id=f"{PLAYGROUND}:{page_request.user.id}", name="you")
        chat = page_request.asked("chat")
        self._name = chat if re.fullmatch(r"[0-9a-f]{16}", chat) else new_id()
        self._place = f"{platform}:{self._name}"

    def _read(self, connection: Connection) -> tuple[list[dict[str, Any]], run_trace.Trace | None]:
        """Read the chat's latest lines, oldest first and one more than are shown, and the trace of its latest run."""
        said = transcript.latest(connection, self._place, LINES + 1)
        lines = [{"time": row.created, "own": row.text} for row in said if row.role == "user"]
        lines += [
            {"time": entry.created, "key": entry.key, "message": outbox.as_shown(connection, entry)}
            for entry in outbox.latest_in(connection, self._place, LINES + 1)
        ]
        run_ids = [row.run_id for row in said if row.run_id]
        run = runs.find(connection, id=run_ids[-1]) if run_ids else None
        lines.sort(key=lambda line: line["time"])
        return lines[-LINES - 1 :], run_trace.of(connection, run) if run else None

    async def show(self) -> web.Response:
        """Render the chat. A form is shown on its card, if the parameters `post` and `open` name its button.

        If no chat is named, redirect to the latest or a new one.
        """
        page_request = self._page_request
        if page_request.asked("chat") != self._name:
            latest = None
            if not page_request.asked("chat"):
                latest = await page_request.database.read(browse.latest_conversation, self._user.id)
            return redirect(address("/playground", chat=(latest or self._place).partition(":")[2]))
        lines, trace = await page_request.database.read(self._read)
        pressed = await self._button(page_request.asked("post"), page_request.asked("open"))
        profile = page_request.bot.profile
        return page_request.page(
            "playground",
            lines=lines[-LINES:],
            is_cut=len(lines) > LINES,
            trace=trace,
            picture=diagrams.of_flow(profile.flow, trace),
            form=await self._session.form_for(*pressed) if pressed else None,
            chat=self._name,
            place=self._place,
            description=profile.settings.description,
        )

    async def _button(self, key: str, button_id: str) -> tuple[OutboxEntry, Button, User] | None:
        """Return a button that this chat still shows, with its post and who presses it.

        Only this chat's buttons count, so that no real request can be decided from here.
        """
        database = self._page_request.database
        entry = await database.read(outbox.find, key) if key else None
        if entry is None or entry.lane != self._place:
            return None
        shown = await database.read(outbox.as_shown, entry)
        button = next((each for each in shown.buttons if each.id == button_id), None)
        return button and (entry, button, await self._session.stand_in(entry, self._user))

    async def act(self) -> Outcome:
        """Send the posted message or press the posted button. A button that has a form opens it first."""
        form = self._page_request.form
        chat = Outcome(address("/playground", chat=self._name))
        if "button" not in form:
            text = form.get("text", "").strip()
            if text:
                await _wait_for_turn(self._session.send(text, self._user, self._name))
            return chat
        pressed = await self._button(form.get("post", ""), form["button"])
        if pressed is None:
            raise SaysoError("That card has changed since the page was loaded, so nothing was done. Here it is now.")
        values = {name.removeprefix("field:"): text for name, text in form.items() if name.startswith("field:")}
        if not values and await self._session.form_for(*pressed):
            return Outcome(address("/playground", chat=self._name, post=form["post"], open=form["button"]))
        began = time.time()
        await _wait_for_turn(self._session.press(*pressed, values or None))
        database = self._page_request.database
        if values and await database.read(approvals.find, pressed[0].key):
            last = (await database.read(outbox.latest_in, self._place, 1))[0]
            if last.kind == "private" and last.created >= began:  # an edit is answered privately only to refuse it
                raise SaysoError(last.message.text)
        return chat


async def _wait_for_turn(work: Coroutine[Any, Any, object]) -> None:
    """Wait for a turn, for up to `WAIT_SECONDS`. A slower one goes on, and the page shows it when it ends."""
    with suppress(TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            await work
