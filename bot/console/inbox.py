"""The Inbox: the open cases, and the page on which staff work on one. A case is a hand-over."""

from functools import partial

from aiohttp import web

from ...config.errors import SaysoError
from ...memory.masking import masked_by_shape
from ...memory.records import flags, handovers
from ...memory.records.handovers import Handover
from ..admin import cases, listings
from ..handovers import cards
from . import colleagues, diagrams, timeline
from .forms import Outcome
from .rendering import ROWS, Note, PageRequest, address

_DONE = {
    "claim": "It is yours, and the bot is silent there.",
    "reply": "Your reply is on its way.",
    "suggest": "Here is a draft. Nothing has been sent.",
    "resolve": "Resolved. The customer is told.",
    "assign": "Assigned.",
}


def _rank(case: Handover) -> tuple[bool, bool, float]:
    """Those who wait for us come first: the urgent ones, and then those who have waited longest."""
    is_waiting = bool(case.asked) and not case.snoozed_until
    return not is_waiting, case.priority != "urgent", case.asked or case.created


async def page(page_request: PageRequest) -> web.Response:
    """List the open cases, and under them what else waits."""
    everyone = sorted(await page_request.database.read(handovers.all_open), key=_rank)
    owner_id = {"mine": page_request.user.id, "unclaimed": None}.get(page_request.asked("show"), "")
    chosen = [case for case in everyone if owner_id in ("", case.owner and case.owner.id)]
    shown, more = page_request.paged(chosen[page_request.skip() :])
    skip = page_request.skip("others")
    waiting = await page_request.database.read(listings.waiting, skip + ROWS + 1, with_handovers=False)
    others, more_others = page_request.paged(waiting[skip:], "others")
    nameless = [case.owner.id for case in shown if case.owner and not case.owner.name]
    return page_request.page(
        "inbox",
        cases=shown,
        more=more,
        total=len(chosen),
        names=await colleagues.names_of(page_request.bot, nameless),
        others=others,
        more_others=more_others,
        cards=cards,
    )


async def case(page_request: PageRequest) -> web.Response:
    database = page_request.database
    handover = await database.read(handovers.find, page_request.asked("id"))
    if handover is None:
        return page_request.problem(404, cases.GONE)
    seen = await database.read(cases.last_message, handover)
    return page_request.page(
        "case",
        case=handover,
        cards=cards,
        choices=[choice for choice in cards.choices(handover) if choice in cases.CHOICES],
        seen=seen,
        stretch=await database.read(timeline.read, page_request.viewer, handover.conversation),
        picture_of=partial(diagrams.of_flow, page_request.bot.profile.flow),
        staff=await colleagues.possible_owners(page_request),
        notes=await colleagues.notes_on(page_request.bot, handover),
        is_blocked=await database.read(flags.is_blocked, handover.customer.id),
    )


async def act(page_request: PageRequest) -> Outcome:
    """Do what was chosen. A reply that has been typed and not sent stays in its field."""
    form = page_request.form | {"id": page_request.asked("id")}
    choice, reply = form.get("choice", ""), form.get("reply", "").strip()
    if choice == "resolve" and reply:
        raise SaysoError("You have typed a reply that has not been sent. Send it or clear it, and then resolve.")
    draft = await page_request.run(cases.WORK, f"{choice[:20]} {form['id'][:40]}", form)
    text = _DONE.get(choice, "Done.")
    if choice == "resolve":
        return Outcome("/inbox", Note(text))
    if choice == "reply" and masked_by_shape(reply, page_request.bot.profile.settings.memory.mask) != reply:
        text += " A card number or a secret in it was masked."
    kept = "" if choice == "reply" else "\n\n".join(filter(None, [reply, draft]))
    return Outcome(address("/inbox/case", id=form["id"]), Note(text, typed={"reply": kept}))
