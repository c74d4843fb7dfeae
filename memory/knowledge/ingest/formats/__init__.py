"""Reads each kind of file into Markdown. A format is a module with `read(data, reading)`, and a line in `FORMATS`.

markdown/          Markdown and MDX, with the markup of site generators
html/              web pages, and the HTML that other formats are read through
text.py            plain text
pdf.py             PDF
pdf_ink.py         tells white text on a blank page
docx.py            Word
docx_numbering.py  the numbers that Word puts before paragraphs
numbering.py       the number of a list's item, as a letter or a Roman numeral
pptx.py            PowerPoint
xlsx.py            Excel
number_formats.py  shows a number as its cell does
articles.py        a table with an article in each row, as CSV or in a sheet
rst.py             reStructuredText
openapi.py         an API's description
"""

import importlib
from dataclasses import replace

from .....config.errors import describe
from .....config.textfiles import UnreadableFile
from ..document import Document, Reading
from ..markup import RESERVED

FORMATS = {
    **dict.fromkeys([".md", ".markdown", ".mdx"], "markdown"),
    ".txt": "text",
    ".rst": "rst",
    **dict.fromkeys([".html", ".htm"], "html"),
    **dict.fromkeys([".csv", ".tsv"], "articles"),
    ".pdf": "pdf",
    ".docx": "docx",
    ".xlsx": "xlsx",
    ".pptx": "pptx",
    **dict.fromkeys([".yaml", ".yml", ".json"], "openapi"),
}
"""The module for each suffix. It is imported on first use, with its libraries."""


def require_known(suffix: str) -> None:
    """Raise UnreadableFile unless there is a reader for this file suffix."""
    if suffix.lower() not in FORMATS:
        raise UnreadableFile(f"is not a kind that sayso reads. Save it as one of {', '.join(FORMATS)}.")


def parse(suffix: str, data: bytes, reading: Reading) -> Document:
    """Read a file's bytes. Call it through a ParserProcess."""
    require_known(suffix)
    reading.suffix = suffix.lower()
    reader = importlib.import_module(f".{FORMATS[suffix.lower()]}", __name__)
    try:
        document: Document = reader.read(data, reading)
    except (UnreadableFile, MemoryError, RecursionError):
        raise
    except Exception as error:  # each library has its own exception for a damaged file
        raise UnreadableFile(f"cannot be read as {suffix} ({describe(error)[:100]}). Save it again.") from error
    return completed(document, reading)


def completed(document: Document, reading: Reading) -> Document:
    """Give a document its address and its notes. Raises UnreadableFile if it has no text."""
    if not any(RESERVED.sub("", part.text).strip() for part in document.parts):
        raise UnreadableFile(" It ".join(["is empty.", *reading.notes]))
    return replace(document, link=document.link or reading.address, notes=tuple(reading.notes))
