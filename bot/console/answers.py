"""The editor of an answer: a new one, a saved one, one for a gap, a proposed one, or a removed one.

Each has an address of its own, so that Back cannot put one answer's text into another's editor.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aiohttp import web
from sqlalchemy import Connection

from ...config.errors import SaysoError, describe
from ...memory.records import proposals, saved_answers
from ...memory.records.proposals import Proposal
from ...memory.records.saved_answers import RemovedAnswer, SavedAnswer
from ..admin import proposed_answers, run_trace, saved_answer_edits
from ..admin.commands import COMMANDS
from ..admin.saved_answer_edits import Conflict
from ..reports import gaps
from ..reports.gaps import Gap
from .forms import Outcome, failure
from .knowledge import gap_group
from .rendering import Note, PageRequest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Editing:
    """What an editor starts with. Saving replaces `current`, which the page shows."""

    question: str = ""
    answer: str = ""
    scope: str | None = None
    current: SavedAnswer | None = None
    proposal: Proposal | None = None
    removed: RemovedAnswer | None = None
    is_gone: bool = False


def _of_saved(saved: SavedAnswer) -> Editing:
    return Editing(saved.question, saved.answer, saved.scope, saved)


def _of_removed(connection: Connection, **columns: object) -> Editing:
    for text in saved_answers.removed(connection, **columns):
        return Editing(
            text.question, text.answer, text.scope, saved_answers.find(connection, text.number), removed=text
        )
    return Editing(is_gone=True)


def _of_gap(connection: Connection, group: Sequence[Gap]) -> Editing:
    """Start with the question, or with the saved answer that its customer got and found no help."""
    trace = run_trace.of(connection, group[0].run)
    given = {hit["source"] for hit in trace.passages if hit.get("fingerprint") in trace.cited}
    saved = next((one for one in saved_answers.everything(connection) if one.source in given), None)
    return _of_saved(saved) if saved else Editing(group[0].question)


def _editing(connection: Connection, page_request: PageRequest, group: Sequence[Gap]) -> Editing:
    number = page_request.number("id", 0)
    if page_request.asked("proposal"):
        proposal = proposals.find(connection, page_request.number("proposal", 0))
        editing = Editing(is_gone=True)
        if proposal:
            editing = Editing(proposal.question, proposal.answer, proposal.scope, proposal=proposal)
    elif page_request.asked("removed"):
        editing = _of_removed(connection, id=page_request.asked("removed"))
    elif number:
        saved = saved_answers.find(connection, number)
        editing = _of_saved(saved) if saved else _of_removed(connection, number=number)
    elif group:
        editing = Editing(group[0].question) if page_request.asked("apart") else _of_gap(connection, group)
    else:
        editing = Editing()
    in_the_way = page_request.note.typed.get("in_the_way")
    return replace(editing, current=saved_answers.find(connection, int(in_the_way))) if in_the_way else editing


async def editor(page_request: PageRequest) -> web.Response:
    group = await gap_group(page_request)
    editing = await page_request.database.read(_editing, page_request, group)
    return page_request.page("answer", editing=editing, group=group, describe_scope=saved_answers.describe_scope)


async def change(page_request: PageRequest) -> Outcome:
    """Carry the editor's form out, through the `answers` command."""
    form, mask = page_request.form, page_request.bot.profile.settings.memory.mask
    is_proposal = "proposal" in form
    change = proposed_answers.from_form(form, mask) if is_proposal else saved_answer_edits.from_form(form, mask)
    group = await gap_group(page_request)
    try:
        answer = await page_request.run(COMMANDS["answers"], str(change), form)
    except Conflict as conflict:
        if conflict.current:
            return failure(page_request, str(conflict), in_the_way=str(conflict.current.id))
        typed = {name: form.get(name, "") for name in ("question", "answer")}
        return Outcome(page_request.with_query(id=change.number), Note(str(conflict), True, typed))
    if "remove" in form:
        return await _removed(page_request, change.number or 0)
    if "dismiss" in form:
        return Outcome(
            "/knowledge",
            Note(answer, undo={"action": "/knowledge/answers", "proposal": form["proposal"], "reopen": "yes"}),
        )
    text = f"Answer {change.number} is saved." if answer == "Done." else answer
    if change.answer and (change.question, change.answer) != (form["question"].strip(), form["answer"].strip()):
        text += f" A card number or a secret in it was masked. It now says: {change.question} {change.answer}"
    try:
        await page_request.database.write(gaps.set_open, [gap.run.id for gap in group], False)
    except SaysoError as error:  # the answer is saved, and that is what the page must say
        log.warning("An answered gap was not closed: %s", describe(error))
    return Outcome("/knowledge", Note(text))


async def _removed(page_request: PageRequest, number: int) -> Outcome:
    undo: dict[str, str] = {}
    for text in (await page_request.database.read(saved_answers.removed, number=number))[:1]:
        undo = {"action": "/knowledge/answers", "removed": text.id, "question": text.question, "answer": text.answer}
    return Outcome("/knowledge", Note(f"Answer {number} is removed.", undo=undo))
