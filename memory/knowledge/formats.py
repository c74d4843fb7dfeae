"""Reads each kind of document into Markdown."""

import io
import logging
import re
import zipfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast

from ruamel.yaml import YAML, YAMLError

from ...config.errors import describe
from ...config.textfiles import UnreadableFile, as_text
from .tables_of_answers import answers_in

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FURNITURE = (
    "script, style, noscript, template, svg, iframe, nav, footer, button, select, [hidden], [aria-hidden=true], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]"
)
_FURNITURE_NAME = re.compile(
    r"(site-|main-|top-|page-)?(nav|navbar|navigation|menu|footer|sidebar|breadcrumbs?|cookie.*)", re.I
)

logging.getLogger("pypdf").setLevel(logging.ERROR)  # it remarks on every flaw that it reads past


@dataclass(frozen=True)
class Document:
    """`parts` are Markdown, each with its page number if the kind has pages."""

    parts: list[tuple[int | None, str]]
    title: str = ""
    link: str = ""


@dataclass(frozen=True)
class Listed:
    """A document that has been found and not yet read. An empty `stamp` says nothing of whether it changed."""

    source: str
    stamp: str
    read: Callable[[], Awaitable[Document]]


def _web_link(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"https?://\S+", value) else ""


def _markdown(data: bytes, _: int) -> Document:
    # After a no-break space, as pasted from a web page, "##" would be no heading.
    text, about = as_text(data).replace("\u00a0", " "), dict[str, Any]()
    if front := _FRONT_MATTER.match(text):
        try:
            parsed = cast(Any, YAML(typ="base")).load(front[2])
        except YAMLError:
            parsed = None
        # Line by line, it also reads TOML, and the unquoted colons that site generators let through.
        lines = dict(re.findall(r"^(\w+)[ \t]*[:=][ \t]*[\"']?(.*?)[\"']?[ \t]*$", front[2], re.MULTILINE))
        if about := cast(dict[str, Any], parsed) if isinstance(parsed, dict) else lines:
            text = text[front.end() :]
    if str(about.get("draft")).lower() == "true":
        raise UnreadableFile("is marked as a draft.")
    link = _web_link(about.get("url") or about.get("link"))
    return Document([(None, re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL))], str(about.get("title") or ""), link)


def _html(data: bytes | str, _: int = 0) -> Document:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "lxml")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    canonical = page.select_one("link[rel=canonical]")
    articles = page.select("article")
    body = page.select_one("main, [role=main]") or (articles[0] if len(articles) == 1 else page.body or page)
    for tag in body.select(f"head, title, header, aside, div, ul, section, {_FURNITURE}"):
        names = [str(tag.get("id")), *tag.get_attribute_list("class")] if not tag.decomposed else None
        if names is None:
            continue
        is_frame = (
            tag.name in ("header", "aside") and body.name not in ("main", "article") and not tag.find_parent("article")
        )
        is_named_so = any(_FURNITURE_NAME.fullmatch(name or "") for name in names) and not tag.h1
        if tag.name == "button" and tag.find_parent(["h2", "h3", "h4", "summary", "dt"]):  # a question that unfolds
            tag.unwrap()
        elif tag.name in ("head", "title") or (is_frame and not tag.h1) or is_named_so or tag.css.match(_FURNITURE):
            tag.decompose()
    for question in body.select("details > summary"):
        question.name = "div" if question.find(re.compile(r"h\d")) else "h4"
    converter: Any = MarkdownConverter(
        heading_style="atx", escape_underscores=False, escape_asterisks=False, strip=["img"]
    )
    for link in body.select("a[href]"):
        if not _web_link(link["href"]):  # a relative address leads nowhere from a chat
            link.unwrap()
    text = converter.convert_soup(body)
    return Document([(None, text)], "" if body.h1 else title, _web_link(canonical and canonical.get("href")))


def _pdf(data: bytes, _: int) -> Document:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFile("is locked with a password. Save a copy without one.")
    pages = [(number, page.extract_text().replace("\0", "")) for number, page in enumerate(reader.pages, 1)]
    if not any(text.strip() for _, text in pages):
        raise UnreadableFile("has no text, as a scan has none. Run it through OCR.")
    return Document([(number, text) for number, text in pages], str((reader.metadata and reader.metadata.title) or ""))


def _docx(data: bytes, limit: int) -> Document:
    import mammoth  # pyright: ignore[reportMissingTypeStubs]

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(item.file_size for item in archive.infolist() if item.filename.endswith((".xml", ".rels"))) > limit:
            raise UnreadableFile(
                f"unpacks to over the limit of {limit:,} bytes. Split it, or raise limits.document_bytes."
            )
    styles = "p[style-name='Title'] => h1:fresh"
    converted = cast(Any, mammoth).convert_to_html(io.BytesIO(data), style_map=styles, convert_image=_no_image)
    return _html(f"<main>{converted.value}</main>")


def _no_image(_: object) -> list[object]:
    return []


def _table(data: bytes, _: int) -> Document:
    return Document([(None, f"## {question}\n\n{answer}") for question, answer in answers_in(as_text(data))])


_PARSERS: dict[str, Callable[[bytes, int], Document]] = {
    **dict.fromkeys([".md", ".markdown", ".mdx", ".txt"], _markdown),
    **dict.fromkeys([".html", ".htm"], _html),
    **dict.fromkeys([".csv", ".tsv"], _table),
    ".pdf": _pdf,
    ".docx": _docx,
}


def parser_for(suffix: str) -> Callable[[bytes, int], Document]:
    """The parser takes the file's bytes and the limit on its size, and raises only UnreadableFile."""
    if (parser := _PARSERS.get(suffix.lower())) is None:
        raise UnreadableFile(f"is not a kind that sayso reads. Save it as one of {', '.join(_PARSERS)}.")

    def parse(data: bytes, limit: int) -> Document:
        try:
            document = parser(data, limit)
        except UnreadableFile:
            raise
        except Exception as error:  # each library has its own for a damaged file
            raise UnreadableFile(f"cannot be read as {suffix} ({describe(error)[:100]}). Save it again.") from error
        if not any(text.strip() for _, text in document.parts):
            raise UnreadableFile("is empty.")
        return document

    return parse
