"""Prepares a page's source: sets its code aside, removes its comments, and puts its partials and variables in place.

Each line of code is replaced by a placeholder, so that no later step can change it.
"""

import re
import textwrap
from pathlib import Path

from markdown_it import MarkdownIt

from ......config.textfiles import UnreadableFile, read_bytes
from ... import markup
from ...document import Reading
from ...static_sites import front_matter, partials
from ...static_sites.front_matter import FrontMatter
from ..html import elements
from . import syntax

PLACEHOLDER = re.compile("\ufde0(\\d+)\ufde1")
LONGEST_STATEMENT = 50_000  # characters of one `export`

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_HAS_JSX = re.compile(r"^import .*from [\"']|^export const |^[ \t]*</[A-Z]\w*>|\{/\*", re.MULTILINE)
_OPENS_A_CONTAINER = re.compile(r"\s*(?:!!!|\?\?\?|===|:::|///|<|\{%|: |\[\^)")
_TOKEN = re.compile(
    rf"""^(?P<before>[ \t>]*+(?:(?:[-*+]|\d++[.)])[ ]++)?)(?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)(?P<info>[^\n]*+)
    | ^(?P<statement>import\s++(?:[\w\s{{}},*$]{{1,500}}?\sfrom\s++)?["'][^\n]*+
        | export[ ](?:const|let|var|default|function|async|\{{))
    | \{{`(?P<template>[^`]*\n[^`]*+)`\}}
    | (?P<code>\\[!-/:-@\[-`{{-~]
        | (?P<ticks>`++)(?:[^`\n]|\n(?![ \t]*+\n)|(?!(?P=ticks)(?!`))`++){{1,2000}}+(?P=ticks))
    | <(?P<code_tag>pre|code)(?P<code_attributes>\s[^<>]*+)?>(?P<tagged>[\s\S]{{0,20000}}?)</(?P=code_tag)>
    | \{{%[ ]raw[ ]%\}}(?P<raw>[^\n]{{1,2000}}?)\{{%[ ]endraw[ ]%\}}
    | (?P<include>{partials.INCLUDE.pattern})
    | (?P<comment><!--|\{{\s*+/[*/]|\{{%-?\s*+comment\s*+-?%\}}|\{{\#(?=\s)|\{{>>|<(?:script|style)(?=[\s>]))
    | ^[ ]{{0,3}}(?P<hidden_line>\[(?://|comment|_?metadata_?[^\]\n]*)?\]:\s*+(?:\#|<>).*+|;?[ \t]*-+8<-+[ ]\[.*+)
    | ^(?P<code_file><<<[ ]\S.*+)
    | (?P<ticks_alone>`++)""",
    re.MULTILINE | re.VERBOSE,
)
_COMMENT_ENDS = {
    "<!": r"-->",
    "{/*": r"\*/\s*+\}",
    "{//": r"\n\s*+\}",
    "{%": r"\{%-?\s*+endcomment\s*+-?%\}",
    "{#": r"#\}",
    "{>>": r"<<\}",
    "<sc": r"</script>",
    "<st": r"</style>",
}
_CONSTANT = re.compile(r"(?:export )?(?:const|let|var) (\w+)\s*=([^\n]*)")
_VARIABLE = re.compile(r"(=?)(?:\{\{\s*+([\w$.-]++)\s*+\}\}|\{\s*+([\w$.]++)\s*+\})")


class Source:
    """The source of one page, with the partials that it includes."""

    def __init__(self, reading: Reading, metadata: FrontMatter) -> None:
        self.reading = reading
        self.has_jsx = reading.suffix == ".mdx"
        self._code: list[str] = []
        self._included_bytes = 0
        self._variables = dict(reading.site.variables if reading.site else {})
        for prefix in ("frontMatter.", "$frontmatter.", "page.meta.", "page.", "page.vars."):
            self._variables |= {prefix + name: value for name, value in metadata.values.items()}

    def prepared(self, text: str) -> str:
        return self._expanded(text, (self.reading.path,) if self.reading.path else (), {})

    def with_code(self, text: str) -> str:
        """Put the code back."""

        def code(found: re.Match[str]) -> str:
            line = self._code[int(found[2])]
            return line and found[1] + self.with_code(line)

        return re.sub(f"(?<! )( *+){PLACEHOLDER.pattern}", code, text)

    def _set_aside(self, code: str, indent: int = 0) -> str:
        """Return placeholders for the lines of some code. The indentation of what contains it stays outside them."""
        lines: list[str] = []
        for line in code.split("\n"):
            kept = min(indent, len(line) - len(line.lstrip(" \t"))) if line.strip() else indent
            self._code.append(line[kept:])
            lines.append(f"{line[:kept].ljust(kept)}\ufde0{len(self._code) - 1}\ufde1")
        return "\n".join(lines)

    def _expanded(self, text: str, files: tuple[Path, ...], properties: dict[str, str]) -> str:
        """`files` are the page and the partials that have led to this text, which is that of the last."""
        self.has_jsx = self.has_jsx or bool(_HAS_JSX.search(text))
        if not self.has_jsx:
            text = self._without_indented_code(text)
        imports: dict[str, str] = {}
        pieces: list[str] = []
        position = 0
        while token := _TOKEN.search(text, position):
            pieces.append(text[position : token.start()])
            replacement, position = self._replace(token, files, imports)
            pieces.append(replacement)
        # After a no-break space, as pasted from a web page, "##" would be no heading.
        text = "".join([*pieces, text[position:]]).replace("\u00a0", " ")
        return self._with_components(self._with_variables(text, properties), imports, files)

    def _without_indented_code(self, text: str) -> str:
        if not re.search(r"\n\n+(?: {4}|\t)", f"\n\n{text}"):
            return text
        lines = text.split("\n")
        for token in _BLOCKS.parse(text):
            if token.type == "code_block" and token.map:
                first, after = token.map
                above = (lines[at] for at in range(first - 1, max(first - 200, -1), -1))
                indent = len(lines[first]) - len(lines[first].lstrip())
                outer = next((line for line in above if line[:indent].strip()), "")
                if not _OPENS_A_CONTAINER.match(outer):
                    lines[first:after] = self._set_aside("\n".join(lines[first:after]), 4).split("\n")
        return "\n".join(lines)

    def _replace(self, token: re.Match[str], files: tuple[Path, ...], imports: dict[str, str]) -> tuple[str, int]:
        """Return what stands for the construct that starts with this token, and where that construct ends."""
        if token["fence"]:
            return self._fence(token, files)
        if token["statement"]:
            return "", self._statement(token, files, imports)
        if token["comment"]:
            return self._comment(token)
        replacement = token["ticks_alone"] or ""
        indent = syntax.indent_at(token.string, token.start())
        if token["code"] or token["raw"]:
            replacement = self._set_aside(token["code"] or token["raw"])
        elif token["template"]:
            replacement = self._code_block(textwrap.dedent(token["template"]), indent)
        elif token["code_tag"]:
            replacement = self._tagged_code(token, indent)
        elif token["include"]:
            texts = [self._included(target, files, {}, token["options"] or "") for target in partials.targets(token)]
            replacement = "\n\n".join(texts).replace("\n", f"\n{indent}")
        elif token["code_file"]:
            self.reading.note("shows code from another file, which was left out.")
        return replacement, token.end()

    def _code_block(self, code: str, indent: str) -> str:
        return f"\n{self._set_aside(markup.code_block(code).strip())}\n".replace("\n", f"\n{indent}")

    def _tagged_code(self, token: re.Match[str], indent: str) -> str:
        code = elements.parsed(f"<pre>{token['tagged']}</pre>").text_content()
        if token["code_tag"] == "pre":
            return self._code_block(code, indent)
        if "expression" in (token["code_attributes"] or ""):  # a variable in GitBook
            return self._with_variables(f"{{{{{code}}}}}", {})
        return self._set_aside(f"`{markup.one_line(code)}`") if code.strip() else ""

    def _fence(self, token: re.Match[str], files: tuple[Path, ...]) -> tuple[str, int]:
        fence = token["fence"]
        deepest = len(token["before"]) + 3
        closing = re.compile(rf"^[ \t>]{{0,{deepest}}}{fence}{fence[0]}*+[ \t]*+$", re.MULTILINE)
        found = closing.search(token.string, token.end())
        end = found.end() if found else len(token.string)
        if found and token["info"].strip() == "mdx-code-block":  # Docusaurus runs what is inside
            return self._expanded(token.string[token.end() : found.start()], files, {}), end
        first, _, rest = token.string[token.start("fence") : end].partition("\n")
        lines = [token["before"] + self._set_aside(first), rest and self._set_aside(rest, len(token["before"]))]
        return "\n".join(filter(None, lines)), end

    def _statement(self, token: re.Match[str], files: tuple[Path, ...], imports: dict[str, str]) -> int:
        """Note what an `import` or an `export` defines, and return where it ends."""
        text = token.string
        imported = partials.IMPORT.match(text, token.start())
        if imported and imported["file"].endswith(partials.PAGE_SUFFIXES):
            imports.update(dict.fromkeys(re.findall(r"\b[A-Z]\w*", imported["names"]), imported["file"]))
            if "{" in imported["names"]:
                self._note_constants(self._read(imported["file"], files)[1])
                renamed = re.findall(r"(\w+) as (\w+)", imported["names"])
                self._variables |= {new: self._variables[old] for old, new in renamed if old in self._variables}
        if token["statement"].startswith("import"):
            return token.end()
        depth = 0
        ends: list[int] = []
        for found in re.compile(r"[(\[{]|[)\]}]|\n[ \t]*+(?=\n)|\Z").finditer(text, token.start()):
            if found[0].strip():
                depth += 1 if found[0] in "([{" else -1
                continue
            ends.append(found.start())
            if depth <= 0 or found.start() - token.start() > LONGEST_STATEMENT:
                break
        end = ends[-1] if depth <= 0 else ends[0]
        following = re.compile(r"^import ", re.MULTILINE).search(text, token.end(), end)
        end = following.start() if following else end
        self._note_constants(text[token.start() : end])
        return end

    def _note_constants(self, script: str) -> None:
        for name, value in _CONSTANT.findall(script):
            literal = syntax.LITERAL.fullmatch(value)
            if literal:
                self._variables[name] = "".join(literal.groups(""))

    def _comment(self, token: re.Match[str]) -> tuple[str, int]:
        text = token.string
        opening = "".join(token["comment"].split())
        ending = next(pattern for start, pattern in _COMMENT_ENDS.items() if opening.startswith(start))
        found = re.compile(ending).search(text, token.end(), len(text) if opening != "{//" else token.end() + 5000)
        if found is None:
            is_a_block = not text[text.rfind("\n", 0, token.start()) + 1 : token.start()].strip()
            if not (is_a_block and opening in ("<!--", "{/*")):
                return token[0], token.end()
            self.reading.note("has a comment that is never closed, so all after it was left out. Close it.")
            return "", len(text)
        inside = text[token.end() : found.start()]
        if re.fullmatch(r"\s*#[\w-]+\s*", inside):  # a heading's id in Docusaurus
            return f"{{{inside.strip()}}}", found.end()
        if opening.startswith("<s"):
            self._note_constants(inside)
        elif len(inside.split()) > 1:
            self.reading.note("has comments, which were left out.")
        has_own_line = text[token.start() - 1 : token.start()] in ("", "\n") and text.startswith("\n", found.end())
        return "", found.end() + has_own_line  # or it would leave a blank line inside a table or a list

    def _with_variables(self, text: str, properties: dict[str, str]) -> str:
        known = self._variables | properties | {f"props.{name}": value for name, value in properties.items()}

        def value(found: re.Match[str]) -> str:
            name = found[2] or found[3]
            if name in known and (found[2] or self.has_jsx):
                return f'="{known[name]}"' if found[1] and found[3] else found[1] + known[name]
            if not found[1] and (found[2] or self.has_jsx) and not name[0].isdigit():
                self.reading.note(f"shows {found[0]}, whose value is not known.")
            return found[0]

        return _VARIABLE.sub(value, text)

    def _with_components(self, text: str, imports: dict[str, str], files: tuple[Path, ...]) -> str:
        """Replace each component that is an imported page by that page's text."""

        def partial(tag: re.Match[str]) -> str:
            if tag["name"] not in imports:
                return tag[0]
            if tag["closes"]:
                return ""
            included = self._included(imports[tag["name"]], files, syntax.attributes_in(tag["attributes"]))
            return included.replace("\n", f"\n{syntax.indent_at(text, tag.start())}")

        return re.sub(syntax.TAG, partial, text) if imports else text

    def _included(self, target: str, files: tuple[Path, ...], properties: dict[str, str], options: str = "") -> str:
        file, text = self._read(partials.file_of(target), files)
        if file is None:
            return ""
        metadata, text = front_matter.split(partials.selected(text, target))
        edges = syntax.attributes_in(options)
        if "start" in edges:
            text = text.partition(edges["start"])[2]
        if "end" in edges:
            text = text.partition(edges["end"])[0]
        if metadata.is_draft or not text.strip():
            self.reading.note(f"includes {target}, which is a draft or has no such text.")
            return ""
        return self._expanded(text, (*files, file), properties).strip("\n")

    def _read(self, name: str, files: tuple[Path, ...]) -> tuple[Path | None, str]:
        site = self.reading.site
        file = site.partial(files[-1], name) if site and files else None
        if file is None or file in files or len(files) > partials.DEEPEST:
            self.reading.note(f"includes {name}, which is missing, is outside the site, or includes itself.")
            return None, ""
        try:
            data = read_bytes(file, self.reading.limit, "limits.document_bytes")
        except UnreadableFile as error:
            raise UnreadableFile(f"includes {name}, which {error}") from None
        self._included_bytes += len(data)
        if self._included_bytes > self.reading.limit:
            raise UnreadableFile("includes more than the limit allows. Split it, or raise limits.document_bytes.")
        return file, self.reading.text(data)
