"""Reads each kind of document into Markdown."""

import csv
import io
import logging
import re
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from ruamel.yaml import YAML, YAMLError

from ....config.errors import describe
from ....config.textfiles import UnreadableFile, decode_text
from .chunking import Chunk, chunk_document

_FRONT_MATTER = re.compile(r"\A\s*+(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_BOILERPLATE = (
    "script, style, noscript, template, svg, iframe, nav, footer, button, select, [hidden], [aria-hidden=true], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog]"
)
_BOILERPLATE_NAME = re.compile(
    r"(site-|main-|top-|page-)?(nav|navbar|navigation|menu|footer|sidebar|breadcrumbs?|cookie.*)", re.I
)

logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of every flaw that it recovers from


@dataclass(frozen=True)
class Document:
    """A parsed document. `parts` are Markdown, each with its page number if the format has pages."""

    parts: list[tuple[int | None, str]]
    title: str = ""
    link: str = ""


def _web_link(value: object) -> str:
    if isinstance(value, str) and re.fullmatch(r"https?://\S+", value):
        return value
    return ""


def _front_matter(text: str) -> dict[str, str]:
    """Parse front matter. Only plain values are read, since nested aliases can expand without bound."""
    try:
        parsed = cast(Any, YAML(typ="base")).load(text)
    except YAMLError:
        parsed = None
    if isinstance(parsed, dict):
        return {key: value if isinstance(value, str) else "" for key, value in cast(dict[str, Any], parsed).items()}
    # Line by line, it also reads TOML, and the unquoted colons that site generators let through.
    lines = re.findall(r"^(\w+)[ \t]*[:=](.*)", text, re.MULTILINE)
    return {key: re.sub(r"^[\"']|[\"']$", "", value.strip()) for key, value in lines}


def _without_comments(text: str) -> str:
    """Remove HTML comments. One that is never closed stays, with the text after it."""
    end = text.rfind("-->") + len("-->")
    return re.sub(r"<!--.*?-->", "", text[:end], flags=re.DOTALL) + text[end:]


def _markdown(data: bytes, _: int) -> Document:
    # After a no-break space, as pasted from a web page, "##" would be no heading.
    text = decode_text(data).replace("\u00a0", " ")
    metadata = dict[str, str]()
    front = _FRONT_MATTER.match(text)
    if front:
        metadata = _front_matter(front[2])
        if metadata:
            text = text[front.end() :]
    if metadata.get("draft", "").lower() == "true":
        raise UnreadableFile("is marked as a draft.")
    link = _web_link(metadata.get("url") or metadata.get("link"))
    return Document([(None, _without_comments(text))], metadata.get("title", ""), link)


def _html(data: bytes | str, _: int = 0) -> Document:
    """Convert a page's main content to Markdown, without navigation and other boilerplate."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "lxml")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    canonical = page.select_one("link[rel=canonical]")
    articles = page.select("article")
    body = page.select_one("main, [role=main]")
    if not body and len(articles) == 1:
        body = articles[0]
    if not body:
        body = page.body or page
    for tag in body.select(f"head, title, header, aside, div, ul, section, {_BOILERPLATE}"):
        if tag.decomposed:  # it was inside a tag that has been removed
            continue
        names = [str(tag.get("id")), *tag.get_attribute_list("class")]
        is_frame = (
            tag.name in ("header", "aside") and body.name not in ("main", "article") and not tag.find_parent("article")
        )
        has_boilerplate_name = any(_BOILERPLATE_NAME.fullmatch(name or "") for name in names) and not tag.h1
        if tag.name == "button" and tag.find_parent(["h2", "h3", "h4", "summary", "dt"]):  # a question that unfolds
            tag.unwrap()
        elif (
            tag.name in ("head", "title")
            or (is_frame and not tag.h1)
            or has_boilerplate_name
            or tag.css.match(_BOILERPLATE)
        ):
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
    address = _web_link(canonical and canonical.get("href"))
    return Document([(None, text)], "" if body.h1 else title, address)


def _pdf(data: bytes, _: int) -> Document:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFile("is locked with a password. Save a copy without one.")
    pages = [(number, page.extract_text().replace("\0", "")) for number, page in enumerate(reader.pages, 1)]
    if not any(text.strip() for _, text in pages):
        raise UnreadableFile("has no text, as a scan has none. Run it through OCR.")
    title = reader.metadata and reader.metadata.title
    return Document([(number, text) for number, text in pages], str(title or ""))


def _docx(data: bytes, limit: int) -> Document:
    import mammoth  # pyright: ignore[reportMissingTypeStubs]

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml_files = [item for item in archive.infolist() if item.filename.endswith((".xml", ".rels"))]
        if sum(item.file_size for item in xml_files) > limit:
            raise UnreadableFile(
                f"unpacks to over the limit of {limit:,} bytes. Split it, or raise limits.document_bytes."
            )
    styles = "p[style-name='Title'] => h1:fresh"
    converted = cast(Any, mammoth).convert_to_html(io.BytesIO(data), style_map=styles, convert_image=_no_image)
    return _html(f"<main>{converted.value}</main>")


def _no_image(_: object) -> list[object]:
    return []


def _table(data: bytes, _: int) -> Document:
    return Document([(None, f"## {question}\n\n{answer}") for question, answer in answers_in(decode_text(data))])


_PARSERS: dict[str, Callable[[bytes, int], Document]] = {
    **dict.fromkeys([".md", ".markdown", ".mdx", ".txt"], _markdown),
    **dict.fromkeys([".html", ".htm"], _html),
    **dict.fromkeys([".csv", ".tsv"], _table),
    ".pdf": _pdf,
    ".docx": _docx,
}


def require_known(suffix: str) -> None:
    """Raise UnreadableFile unless there is a parser for this file suffix."""
    if suffix.lower() not in _PARSERS:
        raise UnreadableFile(f"is not a kind that sayso reads. Save it as one of {', '.join(_PARSERS)}.")


def parse(suffix: str, data: bytes, limit: int) -> Document:
    """Read a file's bytes. `limit` is for what an archive unpacks to. Call it through a ParserProcess."""
    require_known(suffix)
    try:
        document = _PARSERS[suffix.lower()](data, limit)
    except (UnreadableFile, MemoryError, RecursionError):
        raise
    except Exception as error:  # each library has its own exception for a damaged file
        raise UnreadableFile(f"cannot be read as {suffix} ({describe(error)[:100]}). Save it again.") from error
    if not any(text.strip() for _, text in document.parts):
        raise UnreadableFile("is empty.")
    return document


def chunks_of(document: Document, fallback_title: str, size: int) -> tuple[str, list[tuple[int | None, Chunk]]]:
    """The document's title, and its passages with their pages. Call it through a ParserProcess."""
    title = document.title
    found = list[tuple[int | None, Chunk]]()
    for page, text in document.parts:
        title, chunks = chunk_document(text, title, fallback_title, size)
        found += [(page, chunk) for chunk in chunks]
    return title, found


_QUESTION = re.compile(r"(customer )?(questions?|q|faq|frage|pregunta|query)( text)?")
_ANSWER = re.compile(r"(answers?|a|response|reply|solution|antwort|réponse|respuesta)( text)?")
_ROWS_ABOVE_HEADER = 20


def answers_in(text: str) -> list[tuple[str, str]]:
    """Return the questions and answers in CSV text.

    The separator is found from the header row, which may have other rows, such as a title, above it.
    """
    csv.field_size_limit(sys.maxsize >> 32)
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for _, header in zip(range(_ROWS_ABOVE_HEADER), rows, strict=False):
            names = [" ".join(re.findall(r"[^\W_]+", name.casefold())) for name in header]
            question_columns = [at for at, name in enumerate(names) if _QUESTION.fullmatch(name)]
            answer_columns = [at for at, name in enumerate(names) if _ANSWER.fullmatch(name)]
            if question_columns and answer_columns:
                question_at, answer_at = question_columns[0], answer_columns[0]
                pairs = [_pair(row, header, question_at, answer_at, rows.line_num) for row in rows if row != header]
                return [(" ".join(question.split()), answer.strip()) for question, answer in pairs if answer.strip()]
    raise UnreadableFile('has no row of headings with "question" and "answer". Add one.')


def _pair(row: list[str], header: list[str], question: int, answer: int, line: int) -> tuple[str, str]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise UnreadableFile(
            f"has more cells on line {line} than headings. Put text that holds the separator in quotes."
        )
    cells = row + [""] * len(header)
    return cells[question], cells[answer]
