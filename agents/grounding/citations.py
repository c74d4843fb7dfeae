"""Takes the citation marks out of an answer, and works out which passages it has used."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...memory.knowledge.terms import terms
from . import references
from .figures import figures_in
from .known_figures import KnownFigures
from .references import KnownReferences

Passage = Mapping[str, Any]

MOST_FACTS = 5
SHARED_RUN = 4  # terms in a row, without stop words, that show that a passage was used
SHARED_RUN_UNSPACED = 16  # the same in a script without spaces, where each character makes a term or two

_NUMBERS = r"\d{1,3}(?: ?(?:,|;|-|–|and|&) ?\^?\d{1,3}){0,20}"
_MARK = (
    rf"\[\[?(?:\^|(?:sources?|passages?|docs?|refs?|quelle|fuente|fonte|出典):? ?)?{_NUMBERS}\]\]?"
    r"(?:\([^)/\s]*\.\w{2,4}\)|(?!\())"
    rf"|[【［]{_NUMBERS}(?:[†:][^】\n]{{0,40}})?[】］]"
    rf"|<sup>\[?{_NUMBERS}\]?</sup>|\((?:sources?|passages?):? \[?{_NUMBERS}\]?\)"
)
_CODE = r"```.*?(?:```|\Z)|`[^`\n]*`"
_HEADING = r"[ \t#*]*(?:sources?|references?|quellen?)\**:\**"
_MARKUP = re.compile(
    rf"(?P<code>{_CODE})"
    rf"|(?P<note>^[ \t]*\[\^?\d{{1,3}}\]:[^\n]*|^{_HEADING}(?:[ ,]*(?:{_MARK}))+\.?[ \t]*$"
    rf"|^{_HEADING}(?:\s*?\n[ \t*-]*(?:{_MARK})[^\n]*)+)"
    rf"|(?P<lead>\b(?:according to|as per|per|as stated in) (?:passage )?(?:{_MARK}),? (?P<next>\w))"
    rf"|(?P<marks> ?(?:{_MARK})(?:[ ,]{{0,2}}(?:{_MARK}))*)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_LINE_BREAK = re.compile(rf"({_CODE})|<br ?/?>", re.DOTALL | re.IGNORECASE)
_NAME_BEFORE = re.compile(r"[A-Za-z_][\w.]*\Z", re.ASCII)


def without_html_breaks(answer: str) -> str:
    """Replace `<br>` by a line break, or inside a table's row by a space. Code is left alone."""

    def replaced(match: re.Match[str]) -> str:
        line = answer[answer.rfind("\n", 0, match.start()) + 1 : match.start()]
        return match[1] or (" " if line.lstrip().startswith("|") else "\n")

    return _LINE_BREAK.sub(replaced, answer)


def take_citations(answer: str, passages: Sequence[Passage], question: str = "") -> tuple[str, list[Passage]]:
    """Return the answer without its citation marks, and the passages that they name. One that names none goes too."""
    cited: list[Passage] = []

    def take(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        marks = " ".join(re.sub(r"†.*|\]\(.*", "", mark[0]) for mark in re.finditer(_MARK, match[0], re.IGNORECASE))
        named = [passages[number - 1] for number in _numbers(marks) if 1 <= number <= len(passages)]
        if match["marks"] and _is_an_index(match, named, passages, question):
            return match[0]
        cited.extend(named)
        if match["lead"]:  # "According to [1], it takes" becomes "It takes"
            return match["next"].upper() if match[0][0].isupper() else match["next"]
        return ""

    text = _MARKUP.sub(take, answer).strip()
    return text, [passage for at, passage in enumerate(cited) if passage not in cited[:at]]


def _numbers(marks: str) -> list[int]:
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", marks):
        numbers += range(int(first), int(last or first) + 1)
    return numbers


def _is_an_index(match: re.Match[str], named: Sequence[Passage], passages: Sequence[Passage], question: str) -> bool:
    """Whether brackets right after a word are an index, as in `items[1]`, and not a mark, as in "30 days[1]"."""
    answer = match.string
    before = answer[max(match.start() - 100, 0) : match.start()]
    if before.endswith(("=", "()")):
        return True
    name = _NAME_BEFORE.search(before)
    if not name or name[0].endswith(".") or not re.fullmatch(r"(?:\[\d+\])+", match[0]):
        return False
    is_code = not name[0].isalpha() or re.match(r"\.\w|\[| ?=", answer[match.end() : match.end() + 2])
    if is_code or any(f"{name[0]}[" in text for text in [question, *(passage["text"] for passage in passages)]):
        return True
    # A mark ends a clause that says what its passage says.
    ends_a_clause = re.match(r"[.,;:!?)]|\s*\Z|\n| (?:and|but|or)\b", answer[match.end() : match.end() + 5])
    clause = terms(re.split(r"[.!?]\s|\n", before)[-1])[-4:]
    held = {term for passage in named for term in terms(passage["text"])}
    return not (ends_a_clause and sum(term in held for term in clause) > len(clause) / 2)


def used_without_citing(answer: str, passages: Sequence[Passage], elsewhere: Sequence[str]) -> list[Passage]:
    """Return the best passage that an answer demonstrably draws on, if there is one.

    The answer must repeat a run of its words, or a link, a code or a figure with a unit that only its page has.
    What also stands `elsewhere`, as in the question or a tool's result, shows nothing.
    """
    own_runs = _runs(answer) - {run for text in elsewhere for run in _runs(text)}
    for passage in passages:
        if not own_runs.isdisjoint(_runs(passage["text"])):
            return [passage]
    for fact in _facts(answer, KnownFigures(elsewhere)):
        if fact(elsewhere):
            continue
        holding = [passage for passage in passages if fact([passage["text"]])]
        if len({passage["source"] for passage in holding}) == 1:
            return holding[:1]
    return []


def _runs(text: str) -> set[tuple[str, ...]]:
    found = terms(text)
    is_unspaced = len(found) > 2 * len(text.split())
    length = SHARED_RUN_UNSPACED if is_unspaced else SHARED_RUN
    return {tuple(found[at : at + length]) for at in range(len(found) - length + 1)}


def _facts(answer: str, known: KnownFigures) -> list[Callable[[Sequence[str]], bool]]:
    """Return, for each link, code and figure with a unit in the answer, a test of whether some texts have it.

    A figure that is `known` from elsewhere is left out.
    """
    facts: list[Callable[[Sequence[str]], bool]] = []
    for link in references.links_in(answer)[:MOST_FACTS]:
        facts.append(lambda texts, link=link: KnownReferences(texts).has_link(link))
    for code in references.codes_in(answer)[:MOST_FACTS]:
        facts.append(lambda texts, code=code: KnownReferences(texts).has_code(code))
    for figure in [figure for figure in figures_in(answer) if figure.unit and not known.has(figure)][:MOST_FACTS]:
        facts.append(lambda texts, figure=figure: KnownFigures(pages=texts).has(figure))
    return facts
