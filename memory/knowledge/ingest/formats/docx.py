"""Reads a Word file, through HTML."""

import importlib
import io
import zipfile
from itertools import product
from typing import Any, cast

import mammoth  # pyright: ignore[reportMissingTypeStubs]

from ..document import Document, Part, Reading
from ..markup import in_font
from .docx_numbering import Numbering, Styles, W, Xml, is_on
from .html import fragment_to_markdown

_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name^='toc '] => !
p[style-name='TOC Heading'] => !
"""
_MATHS = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_etree = importlib.import_module("lxml.etree")  # it has no types
_mammoth = cast(Any, mammoth)


def read(data: bytes, reading: Reading) -> Document:
    with reading.archive(data) as archive:
        prepared = _prepared(archive, reading)
    converted = _mammoth.convert_to_html(prepared, style_map=_STYLE_MAP, convert_image=_description)
    for message in converted.messages:
        if "unrecognised element" in message.message and not message.message.endswith(("Pr", "Ex", "Start", "End")):
            reading.note(f"has a part that cannot be read ({message.message.rpartition(' ')[2].rpartition('}')[2]}).")
    html = converted.value.replace(">↑</a>", "></a>")  # the link from a footnote back to its mark
    html = html.replace('<ol><li id="footnote-', '<p>Notes:</p><ol><li id="footnote-')
    return Document([Part(fragment_to_markdown(html, reading))])


def _description(image: Any) -> list[Any]:
    return [_mammoth.html.element("img", {"alt": image.alt_text or ""})]


def _prepared(archive: zipfile.ZipFile, reading: Reading) -> io.BytesIO:
    """Return a copy whose text is what Word shows: with its numbers written out, and without what is hidden."""
    names = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]

    def xml(name: str) -> Xml:
        parser = _etree.XMLParser(resolve_entities=False, huge_tree=True)
        return _etree.fromstring(archive.read(name) if name in names else b"<none/>", parser)

    styles = Styles(xml("word/styles.xml"))
    numbering = Numbering(xml("word/numbering.xml"), styles)
    if any(name.startswith(("word/diagrams/", "word/charts/")) for name in names):
        reading.note("has a chart or a diagram, whose text was left out.")
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as written:
        for name in names:
            content = archive.read(name)
            if name.startswith(("word/document", "word/footnotes", "word/endnotes")):
                root = xml(name)
                _as_shown(root, styles, numbering, reading)
                content = _etree.tostring(root)
            written.writestr(name, content)
    return copy


def _as_shown(root: Xml, styles: Styles, numbering: Numbering, reading: Reading) -> None:
    for run in root.iter(f"{W}r"):
        paragraph = next(run.iterancestors(f"{W}p"), run)
        settings = [run, *styles.of(run, "rPr/rStyle"), *styles.of(paragraph, "pPr/pStyle")]
        if is_on(styles.setting(settings, "rPr/vanish")):
            if run.findtext(f"{W}t"):
                reading.note("has hidden text, which was left out.")
            run.clear()
        elif _is_raised(settings, styles):
            _set(run, "rPr", "vertAlign", "superscript")
        for font, text in product(run.findall(f"{W}rPr/{W}rFonts"), run.findall(f"{W}t")):
            text.text = in_font(text.text or "", font.get(f"{W}ascii", ""))
    for formula in list(root.iter(f"{_MATHS}oMathPara", f"{_MATHS}oMath")):
        reading.note("has a formula, which was left out.")
        formula.clear()
        formula.tag = f"{W}r"
    for simple_field in root.iter(f"{W}fldSimple"):
        simple_field.tag = f"{W}smartTag"  # mammoth reads what is inside one of these
    for paragraph in root.iter(f"{W}p"):
        _write_number(paragraph, numbering)
        level = styles.setting([paragraph, *styles.of(paragraph, "pPr/pStyle")], "pPr/outlineLvl")
        if level is not None and level.get(f"{W}val") in tuple("012345"):
            _set(paragraph, "pPr", "pStyle", f"Heading{int(level.get(f'{W}val')) + 1}")
    for row in root.iter(f"{W}tr"):
        skipped = row.find(f"{W}trPr/{W}gridBefore")
        for _ in range(0 if skipped is None else min(int(skipped.get(f"{W}val")), 100)):
            row.insert(1, row.makeelement(f"{W}tc"))


def _is_raised(settings: list[Xml], styles: Styles) -> bool:
    alignment = styles.setting(settings, "rPr/vertAlign")
    position = styles.setting(settings, "rPr/position")
    if settings[0].find(f"{W}t") is None:  # a footnote's mark is raised as it is
        return False
    if position is not None and position.get(f"{W}val", "").isdigit() and int(position.get(f"{W}val")) > 3:
        return len(settings[0].findtext(f"{W}t")) < 5
    return alignment is not None and alignment.get(f"{W}val") == "superscript"


def _child(parent: Xml, name: str) -> Xml:
    """Return the child of this name, which is made if there is none."""
    if parent.find(W + name) is None:
        parent.insert(0, parent.makeelement(W + name))
    return parent.find(W + name)


def _set(element: Xml, group: str, name: str, value: str) -> None:
    _child(_child(element, group), name).set(f"{W}val", value)


def _write_number(paragraph: Xml, numbering: Numbering) -> None:
    """Turn a paragraph's number into text. mammoth would start again at 1 after anything between two items."""
    label = numbering.next_label(paragraph)
    if label is None:
        return
    list_settings = _child(_child(paragraph, "pPr"), "numPr")
    _child(list_settings, "numId").set(f"{W}val", "0")
    _child(list_settings, "ilvl").set(f"{W}val", "0")
    if label and any(text.text for text in paragraph.iter(f"{W}t")):
        run = paragraph.makeelement(f"{W}r")
        _child(run, "t").text = f"{label} "
        paragraph.insert(1, run)
