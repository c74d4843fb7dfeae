"""A folder is read as its generator would publish it."""

import json
import re

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from tests.fakes.server import SHARED
from tests.memory.knowledge.ingest.reading import library, write

pytestmark = pytest.mark.usefixtures("help_folder")

BASE = "https://example.com/help/"
PAGES = {
    "docs/index.md": "# Home\n\nSee [it](01-guide/02-setup.md#tax).",
    "docs/01-guide/02-setup.md": "# Setup\n\n## 2 Cafés & bars\n\nOne.\n\n## 2 Cafés & bars\n\nTwo.",
    "docs/drafts/soon.md": "Soon.",
}
SUMMARY = "* [Home](index.md)\n* [Setup](01-guide/02-setup.md)\n"
NAVIGATION = {"groups": [{"pages": ["index", "01-guide/02-setup"]}, {"hidden": True, "pages": ["drafts/soon"]}]}
SITES = {
    "docusaurus": (
        {"docusaurus.config.ts": "presets: [{docs: {exclude: ['drafts/**/*.{md,mdx}']}}]"},
        "guide/setup#2-cafés--bars-1".replace("é", "%C3%A9"),
    ),
    "mkdocs": (
        {"mkdocs.yml": "x: !ENV [A]\ndraft_docs: |\n  drafts/  # later\n"},
        "01-guide/02-setup/#2-cafes-bars_1",
    ),
    "vitepress": (
        {
            "docs/.vitepress/config.mts": "// cleanUrls: true,\n"
            "srcExclude: ['**/soon.md'], rewrites: {'01-guide/:p*': 'g/:p*'}"
        },
        "g/02-setup.html#_2-cafes-bars-1",
    ),
    "gitbook": ({"docs/SUMMARY.md": SUMMARY}, "01-guide/02-setup#id-2-caf%C3%A9s-and-bars-1"),
    "mintlify": ({"docs/docs.json": json.dumps({"navigation": NAVIGATION})}, "01-guide/02-setup#2-caf%C3%A9s--bars-2"),
}


@pytest.mark.parametrize(("config", "address"), SITES.values(), ids=SITES)
async def test_each_generator_has_its_own_addresses_and_unpublished_pages(tmp_path, config, address):
    folder = write(tmp_path / "site", PAGES | config) / "docs"
    async with library(tmp_path, {"path": folder, "base_url": BASE.rstrip("/")}) as found:
        links = {passage.text: passage.link for passage in found.passages}
    assert links["Two."] == BASE + address
    assert links[f"See [it]({BASE}{address.partition('#')[0]}#tax)."] == BASE
    assert list(found.report.skipped) == ["drafts/soon.md"]


async def test_a_link_follows_the_slug_of_the_page_that_it_leads_to(tmp_path):
    pages = {"a/a.md": "[b](../b.md), [c](/c), [d](/help/d), [gone](x.md)", "c.md": "---\nid: sea\n---\nC"}
    folder = write(tmp_path / "docs", pages | {"b.md": "---\nslug: /old\n---\nB"})
    async with library(tmp_path, {"path": folder, "base_url": BASE}) as found:
        write(folder, {"b.md": "---\nslug: /new # moved\n---\nB"})
        await found.ingest()
    assert found.passages[0].link == f"{BASE}a/"
    assert found.passages[0].text == f"[b]({BASE}new), [c]({BASE}sea), [d]({BASE}d), gone"


@pytest.mark.parametrize(
    ("include", "partial"),
    [
        ("import Days from './_days.mdx';\n\n<Days unit='days' />", "docs/_days.mdx"),
        ("import Days from '@site/src/days.md';\n\n<Days unit='days' />", "src/days.md"),
        ('--8<-- "parts/days.md"', "parts/days.md"),
        ('{% include "./.gitbook/includes/days.md" %}', "docs/.gitbook/includes/days.md"),
        ("<!--@include: ../days.md-->", "days.md"),
    ],
)
async def test_a_partial_is_put_in_place_and_a_change_to_it_is_noticed(tmp_path, include, partial):
    unit = "{props.unit}" if "unit" in include else "days"
    files = {"docusaurus.config.js": "", "docs/a.mdx": f"# Returns\n\n{include}", partial: f"30 {unit}<!-- 90 -->"}
    site = write(tmp_path / "site", files)
    async with library(tmp_path, site / "docs") as found:
        assert [(passage.source, passage.text) for passage in found.passages] == [("a.mdx", "30 days")]
        write(site, {partial: f"60 {unit}"})
        await found.ingest()
    assert found.texts == ["60 days"]


async def test_only_the_named_region_of_a_partial_is_included(tmp_path):
    part = "Staff.\n<!-- --8<-- [start:open] -->\nAll.\n<!-- --8<-- [end:open] -->\nStaff."
    folder = write(tmp_path / "docs", {"a.md": '--8<-- "_p.md:open"\n\n--8<-- "_p.md:none"', ".x": "", "_p.md": part})
    async with library(tmp_path, {"path": folder, "exclude": "_p.md"}) as found:
        assert found.texts == ["All."]


@pytest.mark.parametrize("target", ["../outside.md", "link.md", "staff/codes.md", ".env", "a.md"])
async def test_nothing_is_included_from_outside_or_from_a_limited_set(tmp_path, target):
    files = {
        "docs/a.md": f'Hello.\n\n--8<-- "{target}"',
        "outside.md": "X",
        "docs/.env": "X",
        "docs/staff/codes.md": "X",
    }
    folder = write(tmp_path, files) / "docs"
    (folder / "link.md").symlink_to(folder / "staff" / "codes.md")
    async with library(tmp_path, [folder, {"path": folder / "staff", "channels": "local:staff"}]) as found:
        assert [passage.text for passage in found.passages if passage.source == "a.md"] == ["Hello."]
    assert "includes" in found.report.notes["a.md"][0]


async def test_exclude_takes_pages_out_and_a_broken_config_publishes_nothing_new(tmp_path):
    folder = write(tmp_path / "docs", {"a.md": "A", "Old/b.md": "B", "x/c.draft.md": "C", "mkdocs.yml": "a: 1"})
    async with library(tmp_path, {"path": folder, "exclude": ["./old/", "*.draft.md"]}) as found:
        assert found.texts == ["A"]
        write(folder, {"mkdocs.yml": "exclude_docs: [", "d.md": "D"})
        assert "mkdocs.yml cannot be read" in (await found.ingest()).problems[0]
        assert found.texts == ["A"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"path": ".", "branch": "main"}, "no use for branch"),
        ({"path": "https://ana:hunter2@example.com/a.git"}, "give them as token"),
        ({"path": "zendesk://acme.zendesk.com"}, "with its language"),
        ({"path": "confluence://acme.atlassian.net/wiki/spaces/HR", "token": "hunter2"}, "need a login"),
        ({"path": "notion://workspace"}, "needs a token"),
        ({"path": "confluence://acme.atlassian.net/wiki"}, "a whole space"),
    ],
)
async def test_a_wrong_entry_names_its_fix(tmp_path, entry, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        async with Chat(Bot(documents=entry, data_dir=tmp_path / "data")):
            pass
    assert "hunter2" not in str(raised.value)


@pytest.mark.usefixtures("hashing_embedder")
async def test_an_answer_links_to_its_heading(harness, help_folder):
    chat = await harness.start(None, documents={"path": help_folder, "base_url": BASE})
    (reply,) = await harness.replies(await chat.direct("ana", "What does the Team plan cost, paid yearly?"))
    assert f"{BASE}billing/plans#team-plan-paid-yearly" in json.dumps(reply.raw)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
async def test_the_links_that_a_real_sites_authors_wrote_lead_to_the_pages_as_they_are_cited(tmp_path):
    base = "https://docs.frigate.video/"
    async with library(tmp_path, {"path": SHARED / "data" / "community" / "articles", "base_url": base}) as found:
        cited = {passage.link.partition("#")[0] for passage in found.passages}
    written = re.findall(rf"\]\(({base}[^)#]*)", " ".join(found.texts))
    assert len(written) > 500
    assert all(link in cited or "/integrations/api" in link for link in written)  # those are made from an OpenAPI file
