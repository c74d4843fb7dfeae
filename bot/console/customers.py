"""A customer's page: their conversations, cases, requests and facts. Admins also export and forget them here."""

import json
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...memory.history import browse
from ...memory.messages import User
from ...memory.records import approval_search, facts, flags, handovers, runs
from ..admin import export as person_export
from ..admin.commands import COMMANDS
from ..admin.dispatch import Call, Command
from ..approvals import cards as approval_cards
from ..handovers import cards as handover_cards
from .forms import Outcome
from .rendering import ROWS, Note, PageRequest


def _person(connection: Connection, user_id: str) -> User:
    run = runs.latest_of_person(connection, user_id)
    if run:
        return run.user
    return User(id=user_id, name="".join(row.author for row in browse.conversations_of(connection, user_id, 0, 1)))


def _read(connection: Connection, page_request: PageRequest) -> dict[str, Any]:
    user_id = page_request.asked("id")
    conversations, more = page_request.paged(
        browse.conversations_of(connection, user_id, page_request.skip(), ROWS + 1)
    )
    every_case = handovers.of_person_since(connection, user_id, 0)[::-1]
    cases, more_cases = page_request.paged(every_case[page_request.skip("cases") :], "cases")
    requests = approval_search.newest(connection, approval_search.Filter(customer_ids=[user_id]), ROWS + 1)
    return {
        "person": _person(connection, user_id),
        "is_blocked": flags.is_blocked(connection, user_id),
        "conversations": [row for row in conversations if page_request.viewer.may_read(row.conversation)],
        "more": more,
        "cases": cases,
        "more_cases": more_cases,
        "requests": list(filter(page_request.viewer.may_read_request, requests[:ROWS])),
        "has_more_requests": len(requests) > ROWS,
        # In the chat, staff see a fact only on the card of a conversation in which it may be used.
        "facts": facts.of_person(connection, user_id) if page_request.is_admin else [],
    }


async def page(page_request: PageRequest) -> web.Response:
    found = await page_request.database.read(_read, page_request) if ":" in page_request.asked("id") else {}
    if not any(found.get(part) for part in ("conversations", "cases", "requests", "facts")):
        return page_request.problem(404, "Nothing is kept about this person.")
    return page_request.page("customer", 200, **found, approval_cards=approval_cards, handover_cards=handover_cards)


async def _as_json_lines(call: Call) -> str:
    lines = await call.database.read(person_export.lines_of, call.person)
    return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)


_EXPORT = Command("history export", "admins", _as_json_lines, names_person=True)


async def export(page_request: PageRequest) -> web.Response:
    """Download what `sayso history export` prints."""
    text = await page_request.run(_EXPORT, page_request.asked("id"))
    headers = {"Content-Disposition": 'attachment; filename="export.jsonl"'}
    return web.Response(body=text.encode(errors="backslashreplace"), content_type="application/jsonl", headers=headers)


async def confirmation(page_request: PageRequest) -> web.Response:
    return page_request.page("forget", person=await page_request.database.read(_person, page_request.asked("id")))


async def forget(page_request: PageRequest) -> Outcome:
    if not (page_request.form.get("is_sure") and page_request.asked("id")):
        raise SaysoError("Tick the box to confirm. Nothing was erased.")
    return Outcome("/conversations", Note(await page_request.run(COMMANDS["forget"], page_request.asked("id"))))
