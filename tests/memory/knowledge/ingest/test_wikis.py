"""Zendesk, Notion and Confluence keep the same promises."""

from datetime import UTC, datetime

import pytest

from tests.fakes.wikis import TOKEN, FakeConfluence, FakeNotion, FakeZendesk, rich
from tests.memory.knowledge.ingest.reading import library

pytestmark = pytest.mark.usefixtures("help_folder")

PUBLIC = ["Four.", "One.", "Three.", "Two."]


def fill(wiki):
    for text in PUBLIC:
        wiki.put(text.rstrip("."), text)
    wiki.put("Soon", "Soon.", is_draft=True)
    wiki.put("Codes", "Codes.", is_restricted=True)


@pytest.fixture(params=[FakeZendesk, FakeNotion, FakeConfluence])
async def wiki(request):
    async with request.param() as wiki:
        fill(wiki)
        yield wiki


async def test_all_public_pages_are_read_and_cited_by_their_address(tmp_path, wiki):
    wiki.faults["list"].append(429)
    async with library(tmp_path, wiki.entry) as found:
        assert found.texts == PUBLIC
    assert all(each.link.startswith("https://acme.") and each.heading in each.link for each in found.passages)
    assert "Codes" not in getattr(wiki, "bodies_sent", [])


async def test_a_set_that_is_limited_to_channels_has_the_restricted_pages(tmp_path, wiki):
    async with library(tmp_path, wiki.entry | {"channels": "local:staff"}) as found:
        assert "Codes." in found.texts


async def test_a_change_a_deletion_and_a_new_restriction_are_noticed(tmp_path, wiki):
    async with library(tmp_path, wiki.entry) as found:
        wiki.bodies_sent = []
        wiki.put("One", "Changed.")
        wiki.put("Two", "Two.", is_restricted=True)
        wiki.delete("Three")
        report = await found.ingest()
    assert found.texts == ["Changed.", "Four."]
    assert (len(report.unchanged), wiki.bodies_sent) == (1, [] if isinstance(wiki, FakeZendesk) else ["One"])


@pytest.mark.parametrize("faults", [[500], [None, 502], [None, "dropped"], [401]], ids=str)
async def test_a_failure_in_any_part_of_the_list_keeps_the_index(tmp_path, wiki, faults):
    async with library(tmp_path, wiki.entry) as found:
        wiki.faults["list"] += faults
        (problem,) = (await found.ingest()).problems
    assert found.texts == PUBLIC
    assert "kept" in problem
    assert TOKEN not in problem


async def test_a_wrong_token_says_so(tmp_path, wiki):
    async with library(tmp_path, wiki.entry | {"token": "another-token"}) as found:
        assert "Check path and the credentials" in found.report.problems[0]


async def test_a_public_help_centre_needs_no_token(tmp_path):
    async with FakeZendesk() as zendesk:
        fill(zendesk)
        async with library(tmp_path, {"path": zendesk.entry["path"], "api_url": zendesk.url}) as found:
            assert found.texts == PUBLIC


async def test_a_confluence_page_inherits_restrictions_even_from_what_cannot_be_seen(tmp_path):
    async with FakeConfluence() as wiki:
        wiki.folders = {"open": False, "closed": True, "unseen": None}
        wiki.put("Staff", "Staff.", is_restricted=True)
        for above in (wiki.pages["Staff"]["id"], *wiki.folders):
            wiki.put(f"Under-{above}", f"Under {above}.", ancestors=["open", above])
        async with library(tmp_path, wiki.entry) as found:
            assert found.texts == ["Under open."]


def macro(name, body="", **settings):
    given = "".join(f'<ac:parameter ac:name="{key}">{value}</ac:parameter>' for key, value in settings.items())
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


async def test_confluences_macros_give_what_the_page_shows(tmp_path):
    body = "<ac:rich-text-body><p>{}</p></ac:rich-text-body>".format
    storage = [
        '</p><p>See <ac:link><ri:page ri:content-title="Fees" /></ac:link> <ac:emoticon ac:name="tick" /></p>',
        macro("code", "<ac:plain-text-body><![CDATA[a <b> c]]></ac:plain-text-body>", language="sh"),
        macro("warning", body("Hot.")),
        macro("excerpt", body("90 days."), hidden="true") + macro("include") + macro("toc"),
        "<ac:placeholder>Type here</ac:placeholder>" + macro("expand", body("Yes."), title="Can I pause?") + "<p>",
    ]
    async with FakeConfluence() as wiki:
        wiki.put("Help", "".join(storage))
        async with library(tmp_path, wiki.entry) as found:
            assert [(each.heading, each.text) for each in found.passages] == [
                ("Help", "See Fees ✓\n\n```\na <b> c\n```\n\n**Warning**\n\nHot."),
                ("Help > Can I pause?", "Yes."),
            ]
    assert [len(notes) for notes in found.report.notes.values()] == [2]


async def test_notions_blocks_give_what_a_visitor_sees(tmp_path):
    async with FakeNotion() as wiki:
        page, private = wiki.put("Help", "Hello."), wiki.put("Staff", "Staff.", is_restricted=True)
        wiki.put("Elsewhere", "Elsewhere.", parent={"type": "workspace", "workspace": True})
        for step in ("Pack", "Post"):
            wiki.add(page, "numbered_list_item", rich_text=rich(step))
        table = wiki.add(page, "table", has_column_header=True, has_row_header=False)
        for row in (["Land", "Fee"], ["Norway", "14"]):
            wiki.add(table, "table_row", cells=[rich(cell) for cell in row])
        original = wiki.add(private, "synced_block", synced_from=None)
        wiki.add(original, "paragraph", rich_text=rich("90 days."))
        wiki.add(page, "synced_block", synced_from={"type": "block_id", "block_id": original})
        toggle = wiki.add(page, "toggle", rich_text=rich("Can I pause?"))
        wiki.put("Under", "Under.", parent={"type": "block_id", "block_id": toggle})
        wiki.add(toggle, "paragraph", rich_text=rich("Yes", "https://example.com/a"))
        async with library(tmp_path, wiki.entry) as found:
            assert [(each.heading, each.text) for each in found.passages] == [
                ("Help", "Hello.\n\n1. Pack\n\n2. Post\n\n| Land | Fee |\n| --- | --- |\n| Norway | 14 |"),
                ("Help > Can I pause?", "[Yes](https://example.com/a)"),
                ("Under", "Under."),
            ]


async def test_notion_loses_neither_a_page_that_search_misses_nor_a_second_edit_in_a_minute(tmp_path):
    async with FakeNotion() as wiki:
        wiki.put("Old", "Old.")
        page = wiki.put("New", "First.")
        wiki.objects[page]["last_edited_time"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M}:00.000Z"
        async with library(tmp_path, wiki.entry) as found:
            wiki.missed_by_search.add("Old")
            wiki.objects[wiki.children[page][0]]["paragraph"]["rich_text"] = rich("Second.")
            await found.ingest()
    assert found.texts == ["Old.", "Second."]
