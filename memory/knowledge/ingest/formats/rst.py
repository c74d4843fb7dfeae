"""Reads reStructuredText, through HTML. Sphinx's directives and roles, which docutils lacks, give their text."""

import re
import textwrap
from pathlib import Path
from typing import Any, cast

import docutils.core  # pyright: ignore[reportMissingModuleSource]
from docutils import nodes  # pyright: ignore[reportMissingModuleSource]
from docutils.parsers import rst  # pyright: ignore[reportMissingModuleSource]
from docutils.parsers.rst import directives, roles  # pyright: ignore[reportMissingModuleSource]
from docutils.parsers.rst.languages import en  # pyright: ignore[reportMissingModuleSource]

from .....config.textfiles import read_bytes
from ..document import Document, Part, Reading, Withheld
from ..static_sites import partials
from .html import conversion, elements, folds

_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "footnote_references": "superscript",
    "math_output": "LaTeX",
    "embed_stylesheet": False,
    "line_length_limit": 10**8,
    "_disable_config": True,
}
_CODE = ("code-block", "sourcecode", "code-tab", "doctest", "testcode", "productionlist")
_SILENT = ("toctree", "index", "highlight", "module", "currentmodule", "sectionauthor", "moduleauthor", "contents")
_NOT_FOR_ALL = ("todo", "only", "ifconfig", "internal", "testsetup")
_FROM_ELSEWHERE = re.compile(r"auto\w+|literalinclude|raw")
_FOLDED = ("dropdown", "collapse", "toggle", "details")
_LABELS = {
    "versionadded": "New in",
    "versionchanged": "Changed in",
    "deprecated": "Deprecated since",
    "seealso": "See also",
}
_AS_CODE = {"class", "func", "meth", "mod", "attr", "exc", "data", "obj", "file", "command", "envvar", "option", "samp"}
_DIRECTIVE = re.compile(r"^[ \t]*+\.\. (?:\|[^|\n]+\| )?([\w:.-]+?)::[ \t]*+(.*)", re.MULTILINE)


class _AnyDirective(rst.Directive):
    """Stands for a directive of Sphinx. Its content is read as text, under its argument."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        own = cast(Any, self)
        lines = own.content
        argument = own.block_text.partition("\n")[0].partition("::")[2].strip()
        start = 1 if argument else 0
        while start < len(lines) and re.match(r":[\w-]+:(?: |$)", lines[start]):
            start += 1
        name = own.name.lower()
        if name in _CODE:
            return [nodes.literal_block(text="\n".join(lines[start:]).strip("\n"))]
        if _is_left_out(name, argument) or name in _SILENT:
            return []
        box = nodes.container(classes=["sayso-section" if name in _FOLDED else "admonition"])
        title = " ".join(filter(None, [_LABELS.get(name), "" if name == "only" else argument]))
        box += nodes.paragraph("", "", *own.state.inline_text(title, own.lineno)[0], classes=["admonition-title"])
        own.state.nested_parse(lines[start:], own.content_offset, box)
        return [box]


def _is_left_out(name: str, argument: str) -> bool:
    return (name in _NOT_FOR_ALL and argument != "html") or bool(_FROM_ELSEWHERE.fullmatch(name))


def _any_role(name: str, raw: str, text: str, *_: Any, **_options: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    words = re.sub(r"(?s)(?<=\S)\s+<[^<>]*>$", "", text).replace("\0", "").lstrip("~!").replace("-->", "→")
    return [nodes.literal(raw, words) if name.rpartition(":")[2] in _AS_CODE else nodes.Text(words)], []


def read(data: bytes, reading: Reading) -> Document:
    text = _with_includes(reading.text(data), (reading.path,) if reading.path else (), reading)
    fields = re.match(r"\s*+(?::[\w-]+:.*\n)*+", text)
    assert fields
    if re.search(r"(?im)^:(?:draft:\s*(?:true|yes)?|status:\s*draft)\s*$", fields[0]):
        raise Withheld("is marked as a draft.")
    _register_what_is_used(text, reading)
    parts = cast(Any, docutils.core).publish_parts(text[fields.end() :], writer="html5", settings_overrides=_SETTINGS)
    page = elements.parsed(parts["html_body"])
    for box in page.find_class("sayso-section"):
        box.set(folds.SECTION, elements.text_of(box[0]))
        box.set(folds.ANCHOR, "")
        elements.remove(box[0])
    if page.find_class("problematic"):
        reading.note("has markup that cannot be read, which is shown as it was written.")
    return Document([Part(conversion.to_markdown(page, str, has_anchors=True))])


def _register_what_is_used(text: str, reading: Reading) -> None:
    for name, argument in _DIRECTIVE.findall(text):
        if name.lower() not in en.directives or name in (*_CODE, *_SILENT, "raw"):
            directives.register_directive(name.lower(), _AnyDirective)
        if _is_left_out(name, argument.strip()):
            reading.note(f"uses the directive {name}, whose text was left out.")
    for name in set(re.findall(r"(?<!\w):([\w:+.-]{1,40}):`", text)):
        if name.lower() not in en.roles:
            roles.register_local_role(name.lower(), cast(Any, _any_role))


def _with_includes(text: str, files: tuple[Path, ...], reading: Reading) -> str:
    def included(found: re.Match[str]) -> str:
        file = reading.site.partial(files[-1], found["file"]) if reading.site and files else None
        if file is None or file in files or len(files) > partials.DEEPEST:
            if not found["file"].startswith("<"):
                reading.note(f"includes {found['file']}, which is missing, is outside the site, or includes itself.")
            return ""
        inner = reading.text(read_bytes(file, reading.limit, "limits.document_bytes"))
        options = dict(re.findall(r":([\w-]+):[ \t]*(.*)", found["options"]))
        first, last = int(options.get("start-line", 0)), int(options.get("end-line", 10**9))
        inner = "\n".join(inner.split("\n")[first:last])
        if "start-after" in options:
            inner = inner.partition(options["start-after"])[2]
        if "end-before" in options:
            inner = inner.partition(options["end-before"])[0]
        return textwrap.indent(f"\n{_with_includes(inner, (*files, file), reading)}\n", found["indent"])

    return partials.RST_INCLUDE.sub(included, text)
