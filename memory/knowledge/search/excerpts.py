"""Picks the best passages, which are kept small for ranking, and widens each with the text around it."""

import heapq
import re
from collections import Counter
from dataclasses import dataclass

from ..ingest.chunking import first_piece
from ..passages import Passage, fingerprint
from .corpus import Corpus
from .ranking import SAME_DOCUMENT, Scores, best_first

SHORTEST_PIECE = 120  # characters: a shorter part of a neighbour is of no use
CONTENDERS = 10  # passages that are considered for each result

# How far a hit is widened, as a share of `chunk_size`. The answer is most often in or beside one of the first two.
WIDE_HITS = 2
WIDE, NARROW = 1.6, 0.6
LONGEST_QUOTE = 2.5
LONGEST_SECTION = 100  # passages that are read back to see whether a code block is open

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n(?=\s*(?:[-*+|>]|\d+[.)]))")


@dataclass(frozen=True)
class Hit:
    """One search result. `quote` is the passage that matched, and `text` is that with the text around it.

    `first_heading` is the heading under which `text` starts, if that is not `heading`.
    """

    source: str
    heading: str
    quote: str
    text: str
    score: float
    page: int | None = None
    link: str = ""
    first_heading: str = ""
    fingerprint: str = ""
    """Names the passage that matched, for as long as its text stays the same."""
    is_same_question: bool = False
    """Whether it is a saved answer to this very question."""
    is_distant: bool = False
    """Whether it is too far from the question to be offered, so that only a model can judge it."""


def best_hits(corpus: Corpus, scores: Scores, count: int, size: int) -> list[Hit]:
    """Return up to `count` hits, from passages of up to `size` characters. Each lowers the rest of its document."""
    hits: list[Hit] = []
    taken = Counter[str]()
    used = set[str]()

    def worth(key: str) -> float:
        return scores[key] * SAME_DOCUMENT ** taken[corpus.sources[key]]

    # A heap, by the worth that each had when it was last looked at. That can only have fallen since.
    left = [(-scores[key], rank, key) for rank, key in enumerate(best_first(scores)[: count * CONTENDERS])]
    while left and len(hits) < count:
        last_worth, rank, key = heapq.heappop(left)
        if key in used:
            continue
        if worth(key) < -last_worth:
            heapq.heappush(left, (-worth(key), rank, key))
            continue
        core = corpus.passages[corpus.numbers[key]]
        share = WIDE if len(hits) < WIDE_HITS else NARROW
        text, first = _widened(corpus, core, scores, int(size * share), used)
        score = round(worth(core.key), 4)
        above = "" if first.heading == core.heading else first.heading
        if key not in corpus.quotes:
            corpus.quotes[key] = _quote(corpus, core, int(size * LONGEST_QUOTE)), fingerprint(core.source, core.text)
        quote, name = corpus.quotes[key]
        hits.append(Hit(core.source, core.heading, quote, text, score, core.page, core.link, above, name))
        taken[core.source] += 1
    return hits


def _quote(corpus: Corpus, core: Passage, size: int) -> str:
    """Return a passage as it can be shown by itself: in whole sentences and code blocks, with what it announces."""
    text = core.text
    earlier = _in_same_section(corpus, core, -1)
    if _starts_in_code(corpus, core):
        text = f"```\n{text}"
    elif earlier and _continues_sentence(earlier.text, text):
        text = f"{_SENTENCE_BREAK.split(earlier.text)[-1]} {text}"
    following = _in_same_section(corpus, core, 1)
    while following and len(text) + len(following.text) < size:
        if _is_in_code(text):
            text += f"\n{following.text}"
        elif text.endswith((":", "：")) or _FENCE.match(following.text):
            text += f"\n\n{following.text}"
        else:
            if _continues_sentence(text, following.text):
                text += f" {_SENTENCE_BREAK.split(following.text)[0]}"
            break
        following = _in_same_section(corpus, following, 1)
    return f"{text}\n…\n```" if _is_in_code(text) else text


def _continues_sentence(before: str, after: str) -> bool:
    """Whether a cut fell inside a sentence, as it does at the end of a line in text that is wrapped by hand."""
    return after[:1].islower() and bool(re.search(r" [\w']+[,;]?\Z", before))


def _is_in_code(text: str) -> bool:
    """Whether the text ends inside a code block."""
    return ("```" in text or "~~~" in text) and len(_FENCE.findall(text)) % 2 == 1


def _starts_in_code(corpus: Corpus, passage: Passage) -> bool:
    is_open = False
    earlier = _in_same_section(corpus, passage, -1)
    for _ in range(LONGEST_SECTION):
        if earlier is None:
            return is_open
        is_open ^= _is_in_code(earlier.text)
        earlier = _in_same_section(corpus, earlier, -1)
    return False


def _in_same_section(corpus: Corpus, passage: Passage, step: int) -> Passage | None:
    other = corpus.neighbour(passage, step)
    return other if other and other.heading == passage.heading else None


def _widened(corpus: Corpus, core: Passage, scores: Scores, size: int, used: set[str]) -> tuple[str, Passage]:
    """Widen a passage with its neighbours, and return the text and the passage with which it starts.

    Whole neighbours are added while they fit, the better first, and then a part of the better one that does not.
    """
    ends = {1: core, -1: core}
    text = core.text
    used.add(core.key)
    while True:
        sides: list[tuple[int, Passage]] = []
        for step in ends:
            side = corpus.neighbour(ends[step], step)
            if side and side.key not in used:
                sides.append((step, side))
        sides.sort(key=lambda option: -scores.get(option[1].key, 0))
        for step, side in sides:
            wider = _joined(text, ends[step], side, side.text, step)
            if len(wider) <= size:
                text = wider
                ends[step] = side
                used.add(side.key)
                break
        else:
            break
    for step, side in sides[:1]:
        room = size - len(_joined(text, ends[step], side, "", step))
        if room >= SHORTEST_PIECE:
            if step > 0:
                piece = first_piece(side.text, room)
            else:  # the end of the text is wanted, so it is cut in reverse
                reversed_end = first_piece(side.text[::-1], room - 1)
                piece = "…" + reversed_end[::-1]
            text = _joined(text, ends[step], side, piece, step)
            ends[step] = side
    return text, ends[-1]


def _joined(text: str, end: Passage, side: Passage, piece: str, step: int) -> str:
    """Add `piece` after the text, or before it if `step` is negative.

    A new section keeps its heading, so that its facts are not read as the previous one's.
    """
    if end.heading == side.heading:
        return f"{text}\n\n{piece}" if step > 0 else f"{piece}\n\n{text}"
    later = side if step > 0 else end
    section_name = later.heading.rpartition(" > ")[2]
    joint = f"\n\n## {section_name}\n"
    return text + joint + piece if step > 0 else piece + joint + text
