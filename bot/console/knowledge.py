"""The Knowledge page: gaps, search, saved answers and documents."""

from aiohttp import web

from ...memory.history import browse
from ...memory.records import saved_answers
from ..admin import dispatch, saved_answer_edits
from ..admin.commands import COMMANDS
from ..admin.dispatch import Call
from ..reports import gaps
from .rendering import ROWS, PageRequest, redirect


async def page(page_request: PageRequest) -> web.Response:
    """Render the Knowledge page. The gaps, the saved answers and the documents are each paged separately."""
    services = page_request.bot.profile.services
    index = page_request.bot.documents
    documents = await page_request.database.read(browse.indexed_documents, page_request.asked("after"), ROWS + 1)
    all_saved = await page_request.database.read(saved_answers.everything)
    saved = [one for one in reversed(all_saved) if one.id < page_request.number("before")]
    groups = await gaps.grouped(page_request.database, page_request.bot.profile.settings, services)
    skip = page_request.number("skip", 0)
    query = page_request.asked("q")
    found = await services.search(query) if query else None
    more_gaps = older_saved = more_documents = None
    if len(groups) > skip + ROWS:
        more_gaps = page_request.with_query(skip=skip + ROWS)
    if len(saved) > ROWS:
        older_saved = page_request.with_query(before=saved[ROWS - 1].id)
    if len(documents) > ROWS:
        more_documents = page_request.with_query(after=documents[ROWS - 1].source)
    return page_request.page(
        "knowledge",
        found=found,
        gaps=groups[skip : skip + ROWS],
        more_gaps=more_gaps,
        saved=saved[:ROWS],
        older_saved=older_saved,
        documents=documents[:ROWS],
        more_documents=more_documents,
        report=index.last_report if index else None,
    )


async def change_answer(page_request: PageRequest) -> web.Response:
    """Add, edit or remove a saved answer from the page's form, through the `answers` command."""
    bot = page_request.bot
    description = str(saved_answer_edits.from_form(page_request.form, bot.profile.settings.memory.mask))
    call = Call.in_bot("console", bot, page_request.user, description, page_request.form)
    await dispatch.run(COMMANDS["answers"], call)
    return redirect("/knowledge", "saved")
