"""The Playground page: a chat with the real bot. Outside the demo, each run in it is a dry run."""

import asyncio
import re
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from ...adapters.local import local_user
from ...config.addresses import LOCAL, PLAYGROUND
from ...config.errors import SaysoError
from ...memory.history import browse, transcript
from ...memory.messages import Form, User, new_id
from ...memory.queues import outbox
from ...memory.records import runs
from ..admin import run_trace
from . import diagrams
from .rendering import PageRequest, redirect

LINES = 60
WAIT_SECONDS = 60


class Playground:
    """Serves one request to the Playground page, for the chat that the parameter `chat` names."""

    def __init__(self, page_request: PageRequest) -> None:
        self._page_request = page_request
        platform = PLAYGROUND if PLAYGROUND in page_request.bot.platform_names else LOCAL
        self._is_demo = platform == LOCAL
        self._session = page_request.bot.session(platform)
        if self._is_demo:
            self._user = local_user("you")
        else:
            # Not the admin's own id, so that nothing here enters their real history or shows on their real cards.
            self._user = User(id=f"{PLAYGROUND}:{page_request.user.id}", name="you")
        chat = page_request.asked("chat")
        self._name = chat if re.fullmatch(r"[0-9a-f]{16}", chat) else new_id()
        self._place = f"{platform}:{self._name}"

    def _read(self, connection: Connection) -> tuple[list[dict[str, Any]], run_trace.Trace | None]:
        """Read the chat's latest lines, oldest first, and the trace of its latest run."""
        said = transcript.latest(connection, self._place, LINES)
        lines = [{"time": row.created, "own": row.text} for row in said if row.role == "user"]
        lines += [
            {
                "time": entry.created,
                "key": entry.key,
                "kind": entry.kind,
                "message": outbox.as_shown(connection, entry),
            }
            for entry in outbox.latest_in(connection, self._place, LINES)
        ]
        run = runs.find(connection, id=said[-1].run_id) if said else None
        lines.sort(key=lambda line: line["time"])
        trace = run_trace.of(connection, run) if run else None
        return lines[-LINES:], trace

    async def show(self, form: Form | None = None) -> web.Response:
        """Render the chat, with `form` open if one is given.

        If no chat is named, redirect to the latest or a new one.
        """
        if not self._page_request.asked("chat"):
            latest = await self._page_request.database.read(browse.latest_conversation, self._user.id)
            return redirect("/playground", chat=(latest or self._place).partition(":")[2])
        lines, trace = await self._page_request.database.read(self._read)
        profile = self._page_request.bot.profile
        values = {"lines": lines, "trace": trace, "picture": diagrams.of_flow(profile.flow, trace), "form": form}
        about = {"chat": self._name, "is_demo": self._is_demo, "description": profile.settings.description}
        return self._page_request.page("playground", 200, **values, **about)

    async def act(self) -> web.Response:
        """Send the posted message or press the posted button. A button that has a form opens it first."""
        form = self._page_request.form
        if "button" not in form:
            text = form.get("text", "").strip()
            if text:
                await _wait_for_turn(self._session.send(text, self._user, self._name))
            return redirect("/playground", chat=self._name)
        # Only this chat's buttons count, so that no real request can be decided from here.
        entry = await self._page_request.database.read(outbox.find, form.get("key", ""))
        shown = None
        if entry and entry.lane == self._place:
            shown = await self._page_request.database.read(outbox.as_shown, entry)
        buttons = shown.buttons if shown else ()
        button = next((each for each in buttons if each.id == form["button"]), None)
        if entry is None or button is None:
            raise SaysoError("That button is no longer there. Go back, and reload the page.")
        presser = await self._session.stand_in(entry, self._user)
        values = {name.removeprefix("field:"): text for name, text in form.items() if name.startswith("field:")}
        if not values:
            opened = await self._session.form_for(entry, button, presser)
            if opened:
                return await self.show(opened)
        await _wait_for_turn(self._session.press(entry, button, presser, values or None))
        return redirect("/playground", chat=self._name)


async def _wait_for_turn(work: Coroutine[Any, Any, object]) -> None:
    """Wait for a turn, for up to `WAIT_SECONDS`. A slower one goes on, and shows when the page is loaded again."""
    with suppress(TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            await work
