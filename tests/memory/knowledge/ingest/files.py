"""Makes small PDF and Office files."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def _named(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*pages, title=None, fields=()):
    """A page is its lines, or drawing commands as bytes. A field is its name, its value and its height on page 1."""
    writer, font = PdfWriter(), _named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        drawn = text if isinstance(text, bytes) else " ".join(f"({line}) Tj T*" for line in text.split("\n")).encode()
        stream.set_data(b"BT /F1 12 Tf 20 TL 50 700 Td " + drawn + b" ET")
        page[NameObject("/Resources")] = _named(Font=_named(F1=font))
        page.replace_contents(stream)
    for name, value, y in fields:
        box = ArrayObject(map(NumberObject, [200, y - 4, 400, y + 12]))
        texts = {"T": TextStringObject(name), "V": TextStringObject(value)}
        writer.add_annotation(0, _named(Subtype=NameObject("/Widget"), FT=NameObject("/Tx"), Rect=box, **texts))
    if title:
        writer.add_metadata({"/Title": title})
    return saved(writer.write)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def heading(text):
    return paragraph(text, '<w:pStyle w:val="Heading1"/>')


def item(text, number=1, depth=0):
    return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')


def docx(*blocks, numbering="", styles=""):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {WORD}><w:body>{''.join(blocks)}</w:body></w:document>")
        archive.writestr("word/numbering.xml", f"<w:numbering {WORD}>{numbering}</w:numbering>")
        archive.writestr("word/styles.xml", f"<w:styles {WORD}>{styles}</w:styles>")
    return file.getvalue()
