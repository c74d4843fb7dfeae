"""Divides a document's Markdown into sections, each under the path of its headings."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import accumulate
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt

from .markup import ANCHOR, END, LABEL, RESERVED, SECTION, one_line
from .static_sites.anchors import Anchors

_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "html_block", "reference"])
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_MARK = re.compile(f"([{SECTION}{LABEL}{END}])(.*)")
_SCOPE_LEVEL = 0  # no heading ends a scope. Only its END does.


@dataclass(frozen=True)
class Span:
    """A table or a tab in a section's text. A passage that starts inside it must begin with `lead`."""

    start: int
    end: int
    lead: str
    is_table: bool = False


@dataclass(frozen=True)
class Section:
    titles: list[str]
    anchor: str
    text: str
    spans: list[Span]


@dataclass
class _Title:
    """A heading, or the start of a scope. It takes the lines from `first` up to `after`."""

    first: int
    after: int
    level: int
    name: str
    anchor: str = ""
    is_label: bool = False
    end: int | None = None


@dataclass
class Outline:
    """The sections of a document. `title` is its first top-level heading."""

    title: str = ""
    sections: list[Section] = field(default_factory=list[Section])


def outline_of(text: str, anchors: Anchors) -> Outline:
    lines, scopes = _without_marks(text)
    headings, spans = _headings_and_tables(lines, anchors)
    titles = _with_text(headings, lines)
    firsts = sorted([title.first for title in titles] + [scope.first for scope in scopes if not scope.is_label])
    for scope in scopes:
        end = min(scope.end or len(lines), len(lines))
        holds_a_title = bisect_left(firsts, scope.first) < bisect_left(firsts, end)
        if scope.is_label and not holds_a_title:
            spans.append(Span(scope.first + 1, end, f"**{scope.name}**\n\n"))
        else:
            scope.name = plain(scope.name)
            titles += [scope, _Title(end, end, -1, "")]
    for at, line in enumerate(lines):
        if ANCHOR in line:
            lines[at] = re.sub(rf"{ANCHOR}\S*", "", line)
    title = next((each.name for each in headings if each.level == 1), "")
    return Outline(title, _sections(lines, sorted(titles, key=lambda each: (each.first, each.level >= 0)), spans))


def plain(markdown: str) -> str:
    """Return a title without its emphasis, links and backticks."""
    if not re.search(r"[*_`\[\\&~]", markdown):
        return one_line(markdown)
    tokens = _INLINE.parseInline(markdown[:2000])[0].children or []
    return one_line("".join(" " if token.type.endswith("break") else token.content for token in tokens))


def _without_marks(text: str) -> tuple[list[str], list[_Title]]:
    """Return the lines in plain Markdown, and the scopes that were marked. One inside a list is only a label."""
    lines: list[str] = []
    scopes: list[_Title] = []
    open_scopes: list[_Title] = []
    follows_an_end = False
    for line in text.split("\n"):
        mark = _MARK.search(line)
        if mark is None:
            follows_an_end = follows_an_end and not line.strip()
            if not follows_an_end:
                lines.append(line)
            continue
        before = line[: mark.start()]
        name, _, anchor = mark[2].partition(ANCHOR)
        name = RESERVED.sub("", name).replace("**", "").strip()
        follows_an_end = mark[1] == END
        if follows_an_end and open_scopes:
            open_scopes.pop().end = len(lines)
        elif not follows_an_end:
            is_label = mark[1] == LABEL or bool(before)
            scopes.append(_Title(len(lines), len(lines) + 1, _SCOPE_LEVEL, name, anchor, is_label))
            open_scopes.append(scopes[-1])
            lines.append(f"{before}**{name}**")
    return lines, scopes


def _headings_and_tables(lines: list[str], anchors: Anchors) -> tuple[list[_Title], list[Span]]:
    """Find the headings, and the tables, whose rows lose their padding. These spans count in lines."""
    tokens = _BLOCKS.parse("\n".join(lines))
    headings: list[_Title] = []
    spans: list[Span] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            name, _, anchor = tokens[index + 1].content.partition(ANCHOR)
            anchor = anchor or anchors.next(plain(name))
            level = int(token.tag[1])
            if token.level == 0:
                is_page_title = level == 1 and not headings
                headings.append(_Title(token.map[0], token.map[1], level, plain(name), "" if is_page_title else anchor))
        elif token.type == "table_open" and token.map:
            spans += _table(lines, *token.map)
    return headings, spans


def _table(lines: list[str], first: int, after: int) -> list[Span]:
    """Return a span for each group of rows. A row with text only in its first cell names the group under it."""
    for at in range(first, after):
        lines[at] = re.sub(r"(?<=\S) {2,}+(?=\|)|(?<=\|) {2,}+", " ", lines[at])
    lines[first + 1] = re.sub(r"-{4,}", "---", lines[first + 1])
    header = f"{lines[first].strip()}\n{lines[first + 1].strip()}\n"
    groups = [at for at in range(first + 2, after) if re.fullmatch(r"\s*\|[^|]+(?:\|\s*){3,}", lines[at])]
    spans = [Span(first, after, header, is_table=True)]
    spans += [
        Span(at + 1, end, f"{lines[at].strip()}\n") for at, end in zip(groups, [*groups[1:], after], strict=False)
    ]
    return spans


def _with_text(headings: list[_Title], lines: list[str]) -> list[_Title]:
    """Return the headings that have something under them. Any other stays in the text, so that it is not lost."""
    kept: list[_Title] = []
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        below = lines[heading.after : following.first if following else len(lines)]
        if any(map(str.strip, below)) or (following and following.level > heading.level):
            kept.append(heading)
    return kept


def _sections(lines: list[str], titles: list[_Title], spans: list[Span]) -> list[Section]:
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    spans = sorted(spans, key=lambda span: (span.start, -span.end))
    starts = [span.start for span in spans]
    sections: list[Section] = []
    trail: list[_Title] = []
    start = 0
    for title in [*titles, _Title(len(lines), len(lines), 1, "")]:
        text = "\n".join(lines[start : title.first])
        if text.strip():
            inside = spans[bisect_left(starts, start) : bisect_left(starts, title.first)]
            base = offsets[start]
            own = [Span(offsets[s.start] - base, offsets[s.end] - base, s.lead, s.is_table) for s in inside]
            anchor = next((each.anchor for each in reversed(trail) if each.anchor), "")
            sections.append(Section(_names(trail), quote(unquote(anchor), safe="/:"), text, own))
        _follow(trail, title)
        start = min(title.after, len(lines))
    return sections


def _follow(trail: list[_Title], title: _Title) -> None:
    """Change the path of titles for the text after this one. A level below 0 ends a scope."""
    if title.level < 0:
        while trail and trail.pop().level != _SCOPE_LEVEL:
            pass
        return
    while trail and title.level != _SCOPE_LEVEL and trail[-1].level >= title.level:
        trail.pop()
    trail.append(title)


def _names(trail: list[_Title]) -> list[str]:
    """Return the titles. A question that unfolds is not part of a question whose heading it follows."""
    names: list[str] = []
    for at, title in enumerate(trail):
        follows_a_heading = at and title.level == _SCOPE_LEVEL and trail[at - 1].level > 1
        if follows_a_heading and title.name.endswith("?") and names[-1].endswith("?"):
            names.pop()
        names.append(title.name)
    return names
