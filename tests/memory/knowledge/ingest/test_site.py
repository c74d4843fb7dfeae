"""A help centre on the web."""

import gzip
from email.utils import formatdate

import pytest
from aiohttp import web

from tests.fakes.site import FakeSite
from tests.memory.knowledge.ingest.reading import library

pytestmark = pytest.mark.usefixtures("help_folder")

XML = "<urlset><url><loc>{url}/docs/a</loc></url><url><loc>{url}/blog/b</loc></url></urlset>"
LISTS = {
    "at the root": {"/sitemap.xml": XML},
    "under the address": {"/docs/sitemap.xml": XML, "/sitemap.xml": "<urlset/>"},
    "in robots.txt": {"/robots.txt": "Sitemap: {url}/gone.xml\nSitemap: {url}/maps/1.xml", "/maps/1.xml": XML},
    "an index": {
        "/sitemap.xml": "<sitemapindex><sitemap><loc>/1.gz</loc></sitemap></sitemapindex>",
        "/1.gz": gzip.compress(b"<urlset><url><loc>/docs/a</loc></url></urlset>"),
    },
    "as text": {"/sitemap.txt": "\ufeff{url}/docs/a\r\n{url}/blog/b\r\n"},
    "llms.txt": {"/llms.txt": "# Shop\n\n- [Returns](/docs/a): how\n- [News]({url}/blog/b)"},
    "only links": {"/docs/": "<nav><a href='a#top'>A</a><a href='a?utm_source=x'>A</a><a href=/blog/b>B</a></nav>"},
}


@pytest.fixture
async def site():
    async with FakeSite() as site:
        site.pages |= {"/docs/a": "<p>30 days.</p>", "/blog/b": "<p>News.</p>"}
        yield site


def redirect(to):
    return lambda: web.Response(status=302, headers={"Location": to})


@pytest.mark.parametrize("pages", LISTS.values(), ids=LISTS)
@pytest.mark.parametrize("fallback", [None, "<html><div id=app></div></html>"], ids=["404", "any address is a page"])
async def test_the_pages_under_an_address_are_found(tmp_path, site, pages, fallback):
    site.pages |= pages
    site.fallback = fallback
    async with library(tmp_path, f"{site.url}/docs/") as found:
        assert [(passage.link, passage.text) for passage in found.passages] == [(f"{site.url}/docs/a", "30 days.")]
    assert "/blog/b" not in site.calls


@pytest.mark.parametrize("path", ["/llms.txt", "/sitemap.txt"])
async def test_a_list_may_be_named_itself(tmp_path, site, path):
    site.pages |= LISTS["llms.txt"] | LISTS["as text"]
    async with library(tmp_path, site.url + path) as found:
        assert found.texts == ["30 days.", "News."]


@pytest.fixture(params=["sitemap", "links"])
def offer(request, site):
    def offer(*paths):
        if request.param == "sitemap":
            site.list_in("/sitemap.xml", *paths)
        site.pages["/"] = "<nav>" + "".join(f"<a href='{path}'>More</a>" for path in paths) + "</nav>"

    offer("/docs/a", "/blog/b")
    return offer


async def test_only_a_changed_page_is_sent_again_and_a_deleted_one_goes(tmp_path, site, offer):
    async with library(tmp_path, site.url) as found:
        site.pages["/docs/a"] = "<p>60 days.</p>"
        site.bodies_sent.clear()
        await found.ingest()
        assert found.texts == ["60 days.", "News."]
        assert "/blog/b" not in site.bodies_sent
        offer("/docs/a")
        await found.ingest()
        assert found.texts == ["60 days."]


async def test_a_page_that_is_disallowed_or_excluded_is_not_fetched(tmp_path, site, offer):
    site.pages |= {"/old/c": "Old.", "/to-blog": redirect("/blog/b")}
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /\n\nUser-agent: sayso\nDisallow: /b*g/"
    offer("/docs/a", "/blog/b", "/old/c", "/to-blog")
    async with library(tmp_path, {"path": site.url, "exclude": "old/"}) as found:
        assert found.texts == ["30 days."]
    assert {"/blog/b", "/old/c"}.isdisjoint(site.calls)


@pytest.mark.parametrize(
    "failure", ["down", "robots.txt", "list", "page", "all gone", "sign in", "maintenance", "stand-in"]
)
async def test_no_failure_empties_the_index(tmp_path, site, offer, failure):
    async with library(tmp_path, site.url) as found:
        site.is_down = failure == "down"
        for path in {"robots.txt": ["/robots.txt"], "list": ["/sitemap.xml"], "page": ["/docs/a"]}.get(failure, []):
            site.faults[path].append(503)
        if failure in ("all gone", "sign in"):
            site.pages |= dict.fromkeys(["/docs/a", "/blog/b"], redirect("/login") if failure == "sign in" else None)
            site.pages["/login"] = "<p>Sign in with your company's account.</p>"
        if failure == "stand-in":
            site.pages |= dict.fromkeys(["/docs/a", "/blog/b", "/"], "<p>Back soon.</p>")
        if failure == "maintenance":
            site.pages, site.fallback = {}, "<p>Back soon.</p>"
        assert (await found.ingest()).problems
        assert found.texts == ["30 days.", "News."]


async def test_a_page_that_now_needs_a_login_is_no_longer_quoted(tmp_path, site, offer):
    async with library(tmp_path, site.url) as found:
        site.pages["/docs/a"] = lambda: web.Response(status=403)
        await found.ingest()
        assert found.texts == ["News."]


async def test_one_page_at_two_addresses_may_change(tmp_path, site):
    site.list_in("/sitemap.xml", "/a", "/a/")
    site.fallback = "<p>30 days.</p>"
    async with library(tmp_path, site.url) as found:
        site.fallback = "<p>60 days.</p>"
        await found.ingest()
        assert found.texts == ["60 days."] * 2


async def test_the_site_is_never_left(tmp_path, site):
    async with FakeSite() as other:
        site.pages |= {"/moved": redirect(f"{other.url}/b"), "/robots.txt": f"Sitemap: {other.url}/sitemap.xml"}
        site.pages["/sitemap.txt"] = f"{site.url}/docs/a\n{site.url}/moved\n{other.url}/a"
        async with library(tmp_path, f"{site.url}/sitemap.txt") as found:
            assert (found.texts, len(found.report.skipped), other.calls) == (["30 days."], 2, [])


async def test_a_wait_is_kept_to_and_a_long_one_ends_the_reading(tmp_path, site):
    site.list_in("/sitemap.xml", "/docs/a")
    site.faults["/sitemap.xml"].append(429)
    async with library(tmp_path, site.url) as found:
        assert found.texts == ["30 days."]
        assert site.times[1] - site.times[0] >= 1
        site.pages["/docs/a"] = lambda: web.Response(status=503, headers={"Retry-After": formatdate(4e9, usegmt=True)})
        assert "asks for a wait" in (await found.ingest()).problems[0]
        assert site.calls.count("/docs/a") == 2


async def test_the_servers_charset_comes_first(tmp_path, site):
    site.list_in("/sitemap.xml", "/docs/a")
    site.pages["/docs/a"] = lambda: web.Response(text="£5", content_type="text/html", charset="windows-1252")
    async with library(tmp_path, site.url) as found:
        assert found.texts == ["£5"]


async def test_a_site_with_no_end_is_refused(tmp_path, site):
    site.fallback = lambda: web.Response(text=f"<a href='/{len(site.calls)}'>Next</a>", content_type="text/html")
    async with library(tmp_path, site.url, limits={"site_pages": 10}) as found:
        assert "limits.site_pages" in found.report.problems[0]
