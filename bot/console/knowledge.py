"""The Knowledge page: gaps, search, saved answers and documents."""

from aiohttp import web

from ...memory.history import browse
from ...memory.records import saved_answers
from ..admin import dispatch, gaps, saved_answer_edits
from ..admin.commands import COMMANDS
from ..admin.dispatch import Call
from .rendering import ROWS, PageRequest, redirect


async def page(page_request: PageRequest) -> web.Response:
    services = page_request.bot.profile.services
    index = page_request.bot.documents
    documents = await page_request.database.read(browse.indexed_documents, page_request.asked("after"), ROWS + 1)
    saved = [
        one
        for one in reversed(await page_request.database.read(saved_answers.everything))
        if one.id < page_request.number("before")
    ]
    groups = await gaps.grouped(page_request.database, services)
    skip = page_request.number("skip", 0)
    return page_request.page(
        "knowledge",
        found=await services.search(page_request.asked("q")) if page_request.asked("q") else None,
        gaps=groups[skip : skip + ROWS],
        more_gaps=page_request.with_query(skip=skip + ROWS) if len(groups) > skip + ROWS else None,
        saved=saved[:ROWS],
        older_saved=page_request.with_query(before=saved[ROWS - 1].id) if len(saved) > ROWS else None,
        documents=documents[:ROWS],
        more_documents=page_request.with_query(after=documents[ROWS - 1].source) if len(documents) > ROWS else None,
        report=index.last_report if index else None,
    )


async def change_answer(page_request: PageRequest) -> web.Response:
    bot = page_request.bot
    description = str(saved_answer_edits.from_form(page_request.form, bot.profile.settings.memory.mask))
    call = Call.in_bot("console", bot, page_request.user, description, page_request.form)
    await dispatch.run(COMMANDS["answers"], call)
    return redirect("/knowledge", "saved")
