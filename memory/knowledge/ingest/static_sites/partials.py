"""Finds the files that a page includes, in each generator's syntax."""

import re

PAGE_SUFFIXES = (".md", ".markdown", ".mdx")
TEXT_SUFFIXES = (*PAGE_SUFFIXES, ".rst", ".txt", ".inc")
DEEPEST = 8  # partials inside partials

INCLUDE = re.compile(
    r"""<!--\s*+@include:\s*+(?P<vitepress>[^\s>]+?)\s*+-->
    | -+8<-+[ \t]++["'](?P<snippet>[^"'\n]++)["']
    | -+8<-+[ \t]*+\n(?P<snippets>(?:[^\n]*+\n){1,20}?)[ \t]*+-+8<-+(?=[ \t]*+(?:\n|\Z))
    | \{%-?\s*+include(?:-markdown|_relative)?\s++["']?(?P<liquid>[^"'\s%]++)["']?(?P<options>[^%]{0,300}+)%\}
    | \{!\s*+(?P<bang>[^\s!{}]++)\s*+!\}
    | <Snippet\s++file=["'](?P<mintlify>[^"'\n]++)["']\s*+/>""",
    re.VERBOSE,
)
IMPORT = re.compile(r"""^import\s++(?P<names>[\w\s{},*$]{1,500}?)\sfrom\s++["'](?P<file>[^"'\n]++)["']""", re.MULTILINE)
RST_INCLUDE = re.compile(r"^(?P<indent>[ \t]*+)\.\. include::[ \t]++(?P<file>\S++)(?P<options>(?:\n[ \t]+:.*)*+)", re.M)

_TARGET = re.compile(
    r"(?P<file>.*?\.\w+)(?:[#:](?P<region>[a-zA-Z][\w-]*))?(?:[{:](?P<first>\d*)(?:[,:](?P<last>\d*))?\}?)?"
)
_REGION_MARK = re.compile(r".*(?:-8<-+\s*\[(?P<edge>start|end):|#(?P<end>end)?region\b\s*)(?P<name>[\w-]*)")


def targets(include: re.Match[str]) -> list[str]:
    """Return what a match of INCLUDE names: files, each perhaps with a region or a range of lines."""
    if include["snippets"]:
        return [line.strip() for line in include["snippets"].splitlines() if line.strip()[:1] not in ("", ";")]
    if include["mintlify"]:
        return [f"/snippets/{include['mintlify']}"]
    return [include["vitepress"] or include["snippet"] or include["liquid"] or include["bang"]]


def file_of(target: str) -> str:
    found = _TARGET.fullmatch(target)
    return found["file"] if found else target


def files_named_in(text: str) -> list[str]:
    """Return every file that a page may include, even in code or a comment."""
    named = [file_of(target) for include in INCLUDE.finditer(text) for target in targets(include)]
    named += [found["file"] for pattern in (IMPORT, RST_INCLUDE) for found in pattern.finditer(text)]
    return [name for name in named if name.endswith(TEXT_SUFFIXES)]


def selected(text: str, target: str) -> str:
    """Return the part of a file's text that a target names. It is empty if the file has no such region."""
    found = _TARGET.fullmatch(target)
    lines = text.split("\n")
    if found and found["region"]:
        marks = [_REGION_MARK.match(line) for line in lines]
        edges = [at for at, mark in enumerate(marks) if mark and mark["name"] == found["region"]]
        ends = [at for at, mark in enumerate(marks) if mark and mark["end"] and edges and at > edges[0]]
        edges += ends
        lines = lines[edges[0] + 1 : edges[1]] if len(edges) > 1 else []
    if found:
        lines = lines[max(int(found["first"] or 1), 1) - 1 : int(found["last"] or len(lines))]
    return "\n".join(lines)
