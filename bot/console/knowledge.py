"""The Knowledge pages: search, gaps, answers, sources and documents. `answers.py` has the editor."""

from collections.abc import Sequence
from typing import Any

from aiohttp import web

from ...config.errors import SaysoError, describe
from ...memory.history import browse
from ...memory.records import document_sets, proposals, saved_answers
from ..admin.commands import COMMANDS
from ..admin.dispatch import Call, Command
from ..reports import gaps
from ..reports.gaps import Gap
from .forms import Outcome
from .rendering import ROWS, Note, PageRequest


async def grouped_gaps(page_request: PageRequest) -> list[list[Gap]]:
    profile = page_request.bot.profile
    return await gaps.grouped(page_request.database, profile.settings, profile.services)


async def gap_group(page_request: PageRequest) -> Sequence[Gap]:
    """Return the open gaps that are like the one whose turn is the parameter `gap`. There may be none by now."""
    turn = page_request.number("gap", 0)
    groups = await grouped_gaps(page_request) if turn else []
    return next((group for group in groups if any(gap.run.turn == turn for gap in group)), ())


def _limits(page_request: PageRequest) -> dict[str, Sequence[str]]:
    """Return the channels of each set of documents that is limited to some, by the set's name."""
    return {each.name: each.channels for each in page_request.bot.profile.settings.rag.documents if each.channels}


async def _search(page_request: PageRequest) -> dict[str, Any]:
    """Search as a customer would, in a direct message or, for an admin, in the chosen channel."""
    query = page_request.asked("q")
    place = page_request.asked("place") if page_request.is_admin else ""
    try:
        found = await page_request.bot.profile.services.search(query, place=place) if query else None
    except SaysoError as error:
        return {"found": None, "search_problem": describe(error)}
    sources = {hit.source for hit in found.hits} if found else set[str]()
    indexed = {source: await page_request.database.read(browse.document, source) for source in sources}
    return {"found": found, "search_problem": "", "indexed": indexed}


async def page(page_request: PageRequest) -> web.Response:
    """Render the Knowledge page. Each of its lists is paged by itself."""
    database = page_request.database
    groups = await grouped_gaps(page_request)
    saved = (await database.read(saved_answers.everything))[::-1]
    proposed = await database.read(proposals.newest, page_request.number("proposed"), ROWS + 1)
    name, after = page_request.asked("name"), page_request.asked("after")
    documents = await database.read(browse.indexed_documents, name, after, ROWS + 1)
    counts = await database.read(browse.count_documents)
    sets = page_request.bot.profile.settings.rag.documents
    return page_request.page(
        "knowledge",
        **await _search(page_request),
        gaps=page_request.paged(groups[page_request.skip("gaps") :], "gaps"),
        gap_count=len(groups),
        gaps_read=gaps.NEWEST if sum(map(len, groups)) == gaps.NEWEST else 0,
        saved=page_request.paged(saved[page_request.skip("saved") :], "saved"),
        saved_count=len(saved),
        proposed=proposed[:ROWS],
        older_proposed=len(proposed) > ROWS and page_request.with_query("proposed", proposed=proposed[ROWS - 1].id),
        documents=documents[:ROWS],
        more_documents=len(documents) > ROWS and page_request.with_query("documents", after=documents[ROWS - 1].source),
        sets=sets,
        counts=counts,
        syncs={sync.location: sync for sync in await database.read(document_sets.latest)},
        limits=_limits(page_request),
    )


async def source(page_request: PageRequest) -> web.Response:
    """Show how the last reading of one source went, with all that it left out."""
    syncs = await page_request.database.read(document_sets.latest)
    sync = next((each for each in syncs if each.location == page_request.asked("id")), None)
    if sync is None:
        return page_request.problem(404, "That source is not in rag.documents, or has not been read yet.")
    skipped, more = page_request.paged(list(sync.skipped.items())[page_request.skip() :])
    return page_request.page("source", sync=sync, skipped=skipped, more=more)


async def document(page_request: PageRequest) -> web.Response:
    """Show a document as it was indexed, passage by passage."""
    row = await page_request.database.read(browse.document, page_request.asked("id"))
    if row is None:
        return page_request.problem(404, "That document is not in the index.")
    channels = _limits(page_request).get(row.collection, ())
    if channels and not page_request.is_admin:
        return page_request.problem(403, "That document is limited to some channels, so only admins can read it here.")
    rows = await page_request.database.read(browse.passages_of, row.source, page_request.skip(), ROWS + 1)
    passages, more = page_request.paged(rows)
    return page_request.page("document", document=row, channels=channels, passages=passages, more=more)


async def removed(page_request: PageRequest) -> web.Response:
    """List what can be brought back."""
    texts = await page_request.database.read(saved_answers.removed)
    dismissed = await page_request.database.read(proposals.dismissed, page_request.skip("dismissed"), ROWS + 1)
    return page_request.page(
        "removed",
        texts=page_request.paged(texts[page_request.skip() :]),
        dismissed=page_request.paged(dismissed, "dismissed"),
        days=saved_answers.KEPT_DAYS,
        describe_scope=saved_answers.describe_scope,
    )


async def _reopen_gaps(call: Call) -> str:
    await call.database.write(gaps.set_open, (call.form or {})["runs"].split(), True)
    return "The gap is open again."


_REOPEN_GAPS = Command("gaps", "staff", _reopen_gaps)


async def act(page_request: PageRequest) -> Outcome:
    """Dismiss a gap, open it again, or have the sources read again."""
    form = page_request.form
    if "runs" in form:
        return Outcome("/knowledge", Note(await page_request.run(_REOPEN_GAPS, "reopen", form)))
    if "reindex" in form:
        return Outcome("/knowledge", Note(await page_request.run(COMMANDS["reindex"], "")))
    group = await gap_group(page_request)
    if not group:
        return Outcome("/knowledge", Note("That gap is closed already."))
    answer = await page_request.run(COMMANDS["gaps"], f"dismiss {group[0].run.turn}")
    return Outcome(
        "/knowledge", Note(answer, undo={"action": "/knowledge", "runs": " ".join(gap.run.id for gap in group)})
    )
