"""Rewrites what is inside a line: links, images, heading ids, footnotes, icons and entities."""

import html
import re
from collections.abc import Callable
from urllib.parse import urljoin

from ... import markup
from ...document import Reading

_DEFINITION = re.compile(
    r"""^[ ]{0,3}\[(?!\^)([^\[\]\n]++)\]:[ \t]*+<?((?=[^\s>]*[/.#])[^\s>]++)>?(?:[ \t]++["'(].*["')])?[ \t]*+$\n?""",
    re.MULTILINE,
)
_LINK = re.compile(
    r"""(?P<is_image>!?)\[(?P<text>(?:[^\[\]]++|\[[^\[\]]*+\]){0,50}+)\]
    (?: \(\s*+(?:<(?P<enclosed>[^<>\n]*+)>|(?P<address>(?:[^\s()]++|\([^\s()]*+\))*+))
            (?:\s++(?:"[^"\n]*+"|'[^'\n]*+'|=\w++))?\s*+\)(?:\{[^{}\n]*+\})?
        | \[(?P<reference>[^\[\]]*+)\] )?""",
    re.VERBOSE,
)
_ATTRIBUTES = r"\{:?[ ]*+(?:(?:[#.][\w.:-]++|[\w-]++=(?:\"[^\"\n]*+\"|[^\s{}]++))[ ]*+)++\}"
_HEADING_ID = re.compile(rf"\{{:?[ ]*+(?:\.[\w-]++[ ]++)*#([\w.:-]++)[^{{}}\n]*+\}}|{_ATTRIBUTES}")
_ESCAPED_ID = re.compile("(?m)^(#.*)\ufde0\\d+\ufde1(#[\\w-]+\\})[ ]*$")  # MDX may need it written as \{#id}
_HEADING = re.compile(r"^[ ]{0,3}#{1,6}[ ].*|^.+(?=\n(?:=+|-+)[ ]*$)", re.MULTILINE)
_HIDDEN_PARAGRAPH = re.compile(r"(?m)(?:\A|(?<=\n\n))(?:(?!\{).+\n){1,30}+\{:? ?[^{}\n]*\bhidden\b[^{}\n]*\}$")
_ENTITY = re.compile(r"&(?:#x?[\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")

Replacement = str | Callable[[re.Match[str]], str]
_REWRITES: list[tuple[re.Pattern[str], Replacement]] = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in list[tuple[str, Replacement]](
        [
            (r"^(?:\[\[toc\]\]|\[TOC\])[ ]*$", ""),
            (r"^([ ]*+>[ ]*+)\[!(\w+)\][+-]?", lambda found: f"{found[1]}**{found[2].capitalize()}**"),
            (r"^\*\[([^\]\n]++)\]:", r"\1:"),
            (r"(?<=\w)\^([\w,]{1,6})\^", lambda found: markup.superscript(found[1])),
            (r"( ?):(?:material|fontawesome|octicons|simple|lucide)-([\w-]++):", lambda found: _icon(found)),
            (r":(white_check_mark|heavy_check_mark|x):", lambda found: markup.icon([found[1]])),
            (r"\{~~([^{}]{1,500})~>([^{}]{1,500})~~\}", r"~~\1~~ \2"),
            (r"(?<![\w+{])\+\+(\w++(?:[+-]\w++)*+)\+\+", lambda found: found[1].title()),
            (r"\{--([^{}]{1,500})--\}", r"~~\1~~ "),
            (r"\{(\+\+|==)([^{}]{1,500})\1\}", r"\2"),
            (r"(?<![\w=^])(==|\^\^)(\w[^=^\n]{0,200}?)(?<=\S)\1(?![\w=^])", r"\2"),
            (rf"\{{(?=[: ]|[#.][a-z])(?:{_ATTRIBUTES[2:]})", ""),
            (r"\\$", ""),
        ]
    )
]


def converted(text: str, reading: Reading) -> str:
    text = _HEADING.sub(_with_id, _ESCAPED_ID.sub(r"\1{\2", text))
    text = _with_footnote_numbers(_HIDDEN_PARAGRAPH.sub("", text))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    definitions = {markup.one_line(name).lower(): address for name, address in _DEFINITION.findall(text)}

    def link(found: re.Match[str]) -> str:
        words = _LINK.sub(link, found["text"])
        address = found["enclosed"] if found["address"] is None else found["address"]
        if address is None:
            address = definitions.get(markup.one_line(found["reference"] or found["text"]).lower())
        if address is None:
            return f"{found['is_image']}[{words}]{found.string[found.end('text') + 1 : found.end()]}"
        if found["is_image"]:
            return markup.picture(words)
        return markup.link(words, _resolved(html.unescape(address), reading))

    text = _ENTITY.sub(_character, _LINK.sub(link, _DEFINITION.sub("", text)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip(" \t") for line in text.split("\n")))


def _with_footnote_numbers(text: str) -> str:
    numbers: dict[str, int] = {}

    def mark(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return markup.superscript(name if name.isdigit() else str(numbers.setdefault(name, len(numbers) + 1)))

    return re.sub(r"(?m)^\[\^([^\]\s]++)\]:|\[\^([^\]\s]++)\]", mark, text)


def _icon(found: re.Match[str]) -> str:
    sign = markup.icon([found[2]])
    is_before_a_word = found.string[found.end() : found.end() + 1].isalnum()
    return found[1] + sign if sign or is_before_a_word else ""


def _with_id(heading: re.Match[str]) -> str:
    ids = [name for name in _HEADING_ID.findall(heading[0]) if name]
    title = _HEADING_ID.sub("", heading[0]).rstrip()
    return f"{title}{markup.ANCHOR}{ids[0]}" if ids else title


def _resolved(href: str, reading: Reading) -> str:
    try:
        if reading.site and reading.path:
            return reading.site.resolve(reading.path, href)
        return urljoin(reading.address, href)
    except ValueError:
        return ""


def _character(entity: re.Match[str]) -> str:
    character = markup.RESERVED.sub("", html.unescape(entity[0]))
    return f"\\{character}" if character in set("|*_`#[]") else character.replace("\u00a0", " ")
