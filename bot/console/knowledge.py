"""The Knowledge page: gaps, search, saved answers and documents."""

from aiohttp import web
from sqlalchemy import Connection

from ...config.errors import SaysoError
from ...memory.history import browse
from ...memory.masking import masked_by_shape
from ...memory.records import audit, saved_answers
from ..admin import gaps
from .rendering import ROWS, Visit, redirect


async def page(visit: Visit) -> web.Response:
    services, index = visit.bot.profile.services, visit.bot.documents
    documents = await visit.database.read(browse.indexed_documents, visit.asked("after"), ROWS + 1)
    saved = [
        one for one in reversed(await visit.database.read(saved_answers.everything)) if one.id < visit.number("before")
    ]
    groups, skip = await gaps.grouped(visit.database, services), visit.number("skip", 0)
    return visit.page(
        "knowledge",
        found=await services.search(visit.asked("q")) if visit.asked("q") else None,
        gaps=groups[skip : skip + ROWS],
        more_gaps=visit.with_query(skip=skip + ROWS) if len(groups) > skip + ROWS else None,
        saved=saved[:ROWS],
        older_saved=visit.with_query(before=saved[ROWS - 1].id) if len(saved) > ROWS else None,
        documents=documents[:ROWS],
        more_documents=visit.with_query(after=documents[ROWS - 1].source) if len(documents) > ROWS else None,
        report=index.last_report if index else None,
    )


async def change_answer(visit: Visit) -> web.Response:
    patterns = visit.bot.profile.settings.memory.mask
    question, answer = (masked_by_shape(visit.form.get(name, "").strip(), patterns) for name in ("question", "answer"))
    number, is_removal = visit.number("id", 0), "remove" in visit.form
    if not (is_removal or (question and answer)):
        raise SaysoError("An answer needs both a question and a text. Go back, and fill in both.")

    def change(connection: Connection) -> None:
        if number and visit.form.get("saved") != str(saved_answers.saved_at(connection, number)):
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
        audit.record_act(connection, "command", visit.user, "console answers", detail)

    await visit.database.write(change)
    return redirect("/knowledge", "saved")
