"""The Knowledge page: gaps, search, saved answers and documents."""

from aiohttp import web

from ...memory.history import browse
from ...memory.records import document_sets, proposals, saved_answers
from ..admin import dispatch, proposed_answers, saved_answer_edits
from ..admin.commands import COMMANDS
from ..admin.dispatch import Call
from ..reports import gaps
from .rendering import ROWS, PageRequest, redirect


async def page(page_request: PageRequest) -> web.Response:
    """Render the Knowledge page. The gaps, the saved answers and the documents are each paged separately."""
    services = page_request.bot.profile.services
    proposed = await page_request.database.read(proposals.newest, page_request.number("proposed"), ROWS + 1)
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
        proposed=proposed[:ROWS],
        older_proposed=page_request.with_query(proposed=proposed[ROWS - 1].id) if len(proposed) > ROWS else None,
        describe_scope=saved_answers.describe_scope,
        syncs=await page_request.database.read(document_sets.latest),
    )


async def change_answer(page_request: PageRequest) -> web.Response:
    """Change a saved answer, or decide a proposed one, from the page's form, through the `answers` command."""
    bot = page_request.bot
    reader = proposed_answers if "proposal" in page_request.form else saved_answer_edits
    description = str(reader.from_form(page_request.form, bot.profile.settings.memory.mask))
    call = Call.in_bot("console", bot, page_request.user, description, page_request.form)
    await dispatch.run(COMMANDS["answers"], call)
    return redirect("/knowledge", "saved")
