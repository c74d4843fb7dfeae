"""Documents as people save them, and a help centre on the web."""

import io
import zipfile

import pytest
from aiohttp import web

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config.textfiles import UnreadableFile
from sayso.memory.knowledge.ingest.parsers import parse
from tests.fakes.server import Server

PAGE = """<html><head><title>Returns | Shop</title><script>track()</script></head><body>
<nav>Home Pricing</nav><div class="cookie-banner">We use cookies</div>
<h1>Returns</h1><h2>Time limit</h2><p>Return an item within {days} days.</p><footer>Copyright</footer></body></html>"""


def read(suffix, data):
    return parse(suffix, data if isinstance(data, bytes) else data.encode(), 100_000)


def text_of(document):
    return "\n".join(text for _, text in document.parts).strip()


def pdf(*pages):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, font = PdfWriter(), named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def docx(heading, paragraph):
    body = f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>'
    body += f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p>"
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def test_html_loses_its_menus_and_keeps_its_headings():
    assert (
        text_of(read(".html", PAGE.format(days=30))) == "# Returns\n\n## Time limit\n\nReturn an item within 30 days."
    )


@pytest.mark.parametrize(
    "front", ["---\ntitle: Setup: Linux\nurl: {0}\n---", '+++\ntitle = "Setup: Linux"\nurl = "{0}"\n+++']
)
def test_front_matter_gives_the_title_and_the_link(front):
    document = read(".md", front.format("https://example.com/a") + "\nBody<!-- note -->")
    assert (document.title, document.link, text_of(document)) == ("Setup: Linux", "https://example.com/a", "Body")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_as_spreadsheets_save_it(encoding, separator):
    rows = ["Our FAQ", "Id|Question|Answer", '1|Is the café open?|"Yes, daily;\r\nfrom 9"', "||", ""]
    document = read(".csv", "\r\n".join(rows).replace("|", separator).encode(encoding))
    assert text_of(document) == "## Is the café open?\n\nYes, daily;\nfrom 9"


@pytest.mark.parametrize(
    ("suffix", "data", "cause"),
    [
        (".csv", "a,b\n1,2", "no row of headings"),
        (".csv", "question,answer\nWhen?,Now, or later", "more cells on line 2"),
        (".md", "---\ndraft: true\n---\nText", "draft"),
        (".pdf", pdf(""), "OCR"),
        (".docx", docx("Big", "x" * 200_000), "unpacks to over the limit"),
        (".docx", "not a zip", "Save it again"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "file",
)
def test_what_cannot_be_read_says_why(suffix, data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(suffix, data)


@pytest.mark.parser_process
async def test_a_citation_has_the_page_or_the_heading(harness, help_folder):
    (help_folder / "manual.pdf").write_bytes(pdf("Welcome to the kettle.", "Descale the kettle with vinegar monthly."))
    (help_folder / "terms.docx").write_bytes(docx("Warranty", "The warranty lasts two years."))
    chat = await harness.start(None, documents=help_folder)
    (descale,) = await harness.replies(await chat.direct("ana", "How do I descale the kettle?"))
    (warranty,) = await harness.replies(await chat.direct("ben", "How long is the warranty?"))
    assert "vinegar" in descale.text
    assert "manual.pdf" in descale.text
    assert "page 2" in descale.text
    assert "two years" in warranty.text
    assert "terms.docx" in warranty.text


class HelpCentre(Server):
    def __init__(self):
        super().__init__()
        self.links, self.days, self.elsewhere = [], 30, ""
        self.app.add_routes([web.get("/{path:.*}", self._get)])

    async def _get(self, request):
        async def respond():
            if request.path == "/sitemap.xml":
                return web.Response(text="<sitemapindex><sitemap><loc>/pages.xml</loc></sitemap></sitemapindex>")
            if request.path == "/pages.xml":
                return web.Response(
                    text=f"<urlset>{''.join(f'<url><loc>{to}</loc></url>' for to in self.links)}</urlset>"
                )
            if request.path == "/moved":
                raise web.HTTPFound(self.elsewhere)
            return web.Response(text=PAGE.format(days=self.days), content_type="text/html")

        return await self.with_faults(request, request.path, respond)


async def test_a_site_is_read_by_its_sitemap_never_left_and_kept_while_down(tmp_path):
    async with HelpCentre() as site, HelpCentre() as other:
        site.links, site.elsewhere = [f"{site.url}/returns", f"{site.url}/moved", f"{other.url}/a"], f"{other.url}/b"
        async with Chat(bot := Bot(documents=site.url, data_dir=tmp_path)) as chat:
            index = bot.runtime.profile.services.index

            async def answer_after_ingest():
                report = await index.ingest(lambda done, total: None)
                return report, (await chat.send("Can I return an item?"))[0]

            site.days = 60
            report, reply = await answer_after_ingest()
            assert "60 days" in reply.text
            assert reply.sources == [f"{site.url}/returns"]
            assert len(report.skipped) == 2
            assert not other.calls
            for down in ("/returns", "/pages.xml"):
                site.faults[down].append(503)
                report, reply = await answer_after_ingest()
                assert "503" in report.problems[0]
                assert "60 days" in reply.text


def test_a_question_that_unfolds_and_a_table_without_closing_tags():
    page = "<details><summary>Opened tea?</summary>No.</details><table><tr><th>Land<th>Fee<tr><td>UK<td>3</table>"
    assert text_of(read(".html", page)) == "#### Opened tea?\n\nNo.\n\n| Land | Fee |\n| --- | --- |\n| UK | 3 |"


def test_no_break_spaces_leave_a_heading_a_heading():
    assert text_of(read(".md", "##\u00a0Time\u00a0limit")) == "## Time limit"
