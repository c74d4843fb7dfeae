"""The Approvals page, the page of one request, and the audit record. They only read: decisions are made in the chat."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from aiohttp import web

from ...config.errors import ConfigError
from ...memory.knowledge.terms import plain_words
from ...memory.records import approval_search, approvals, audit
from ...memory.records.approval_search import Filter
from ...memory.records.approvals import ApprovalRecord
from ...memory.records.daily_stats import DAY
from ..admin import audit_export
from ..approvals import cards
from .rendering import ROWS, PageRequest
from .viewer import CLOSED_CHANNEL

LOOKED_AT_FOR_ACTIONS = 100  # requests


def action_name(action: str) -> str:
    """Return an action without its kind, as in `refund` for `tool:refund`."""
    return action.partition(":")[2].strip("/") or action


async def _people_meant(page_request: PageRequest, field: str) -> list[str] | None:
    """Return the ids of those whom a field names, by words of a name, or by an id with or without its platform."""
    typed = page_request.asked(field)
    if not typed or ":" in typed:
        return [typed] if typed else None
    words = set(plain_words(typed))
    return [
        person_id
        for person_id, name in await page_request.database.read(audit.people_of_requests)
        if typed.casefold() == person_id.partition(":")[2].casefold() or (words and words <= set(plain_words(name)))
    ]


async def chosen_filter(page_request: PageRequest) -> Filter:
    wanted = Filter(
        customer_ids=await _people_meant(page_request, "customer"),
        approver_ids=await _people_meant(page_request, "approver"),
        action=page_request.asked("action"),
        status=page_request.asked("status"),
        since=page_request.midnight("from") or 0,
    )
    last_day = page_request.midnight("to")
    return wanted if last_day is None else replace(wanted, until=last_day + DAY)


def _progress(page_request: PageRequest, request: ApprovalRecord) -> str:
    """Say who has decided a request, or how many votes it has of those that it needs."""
    if request.status != "pending":
        return cards.outcome(request)
    with suppress(ConfigError):  # the config no longer has its action
        quorum = page_request.bot.profile.policies.for_card(request.request).quorum
        return cards.card(request, quorum).status
    return "Nobody can decide it with the present config"


async def page(page_request: PageRequest) -> web.Response:
    """List the requests that match the filter, newest first."""
    wanted = await chosen_filter(page_request)
    with suppress(ValueError):
        before = float(page_request.asked("before"))
        wanted = replace(wanted, until=min(wanted.until, before)) if math.isfinite(before) else wanted
    requests = await page_request.database.read(approval_search.newest, wanted, ROWS + 1)
    latest = await page_request.database.read(approval_search.newest, Filter(), LOOKED_AT_FOR_ACTIONS)
    actions = {request.request.action for request in [*latest, *requests]} | page_request.bot.profile.policies.actions()
    return page_request.page(
        "approvals",
        requests=list(filter(page_request.viewer.may_read_request, requests[:ROWS])),
        older=page_request.with_query(before=repr(requests[ROWS - 1].created)) if len(requests) > ROWS else None,
        actions={action: action_name(action) for action in sorted(actions | ({wanted.action} - {""}))},
        cards=cards,
        progress=partial(_progress, page_request),
    )


async def view(page_request: PageRequest) -> web.Response:
    request = await page_request.database.read(approvals.find, page_request.asked("id"))
    if request is None:
        return page_request.problem(404, "There is no such request. It may have been erased with its customer.")
    if not page_request.viewer.may_read_request(request):
        return page_request.problem(403, CLOSED_CHANNEL)
    return page_request.page(
        "request",
        request=request,
        action=action_name(request.request.action),
        progress=_progress(page_request, request),
        events=await page_request.database.read(audit.of_request, request.id),
        cards=cards,
    )


async def audit_page(page_request: PageRequest) -> web.Response:
    records = await page_request.database.read(audit.newest, page_request.number("before"), ROWS + 1)
    return page_request.page(
        "audit",
        records=[audit_export.as_row(record) for record in records[:ROWS]],
        older=page_request.with_query(before=records[ROWS - 1]["id"]) if len(records) > ROWS else None,
    )
