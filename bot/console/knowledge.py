"""The Knowledge page: gaps, search, saved answers and documents."""

from aiohttp import web
from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...memory.history import browse
from ...memory.masking import masked_by_shape
from ...memory.records import audit, saved_answers
from ..admin import gaps
from .rendering import ROWS, PageRequest, redirect


async def page(page_request: PageRequest) -> web.Response:
    services, index = page_request.bot.profile.services, page_request.bot.documents
    documents = await page_request.database.read(browse.indexed_documents, page_request.asked("after"), ROWS + 1)
    saved = [
        one
        for one in reversed(await page_request.database.read(saved_answers.everything))
        if one.id < page_request.number("before")
    ]
    groups, skip = await gaps.grouped(page_request.database, services), page_request.number("skip", 0)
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
    patterns = page_request.bot.profile.settings.memory.mask
    question, answer = (
        masked_by_shape(page_request.form.get(name, "").strip(), patterns) for name in ("question", "answer")
    )
    number, is_removal = page_request.number("id", 0), "remove" in page_request.form
    if not (is_removal or (question and answer)):
        raise SaysoError("An answer needs both a question and a text. Go back, and fill in both.")

    def change(connection: Connection) -> None:
        if number and page_request.form.get("saved") != str(saved_answers.saved_at(connection, number)):
            raise SaysoError(
                "This answer was changed or removed after you opened the page, so nothing was saved. "
                "Go back, copy your text, and reload."
            )
        if is_removal:
            saved_answers.remove(connection, number)
        elif number:
            saved_answers.edit(connection, number, question, answer)
        else:
            saved_answers.save(connection, question, answer)
        detail = (
            f"remove {number}" if is_removal else f"{'edit' if number else 'add'} {question[:200]} | {answer[:300]}"
        )
        audit.record_act(connection, "command", page_request.user, "console answers", detail)

    await page_request.database.write(change)
    return redirect("/knowledge", "saved")
