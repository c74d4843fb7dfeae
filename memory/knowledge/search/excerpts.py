"""Passages are ranked small, and returned with the text around them."""

from collections import Counter
from dataclasses import dataclass

from ..ingest.chunking import cut_at_boundaries
from ..passages import Passage
from .corpus import Corpus
from .ranking import SAME_DOCUMENT, Scores, best_first

SHORTEST_PIECE = 120  # less of a neighbour than this says nothing
CONTENDERS = 10  # for each result


@dataclass(frozen=True)
class Hit:
    """`quote` is the passage that matched, and `text` is that with what stands around it, from `first_heading`."""

    source: str
    heading: str
    quote: str
    text: str
    score: float
    page: int | None = None
    link: str = ""
    first_heading: str = ""


def best_hits(corpus: Corpus, scores: Scores, count: int, size: int) -> list[Hit]:
    hits: list[Hit] = []
    left = best_first(scores)[: count * CONTENDERS]
    taken = Counter[str]()
    used = set[str]()

    def worth(key: str) -> float:
        return scores[key] * SAME_DOCUMENT ** taken[corpus.sources[key]]

    while len(hits) < count and (left := [key for key in left if key not in used]):
        core = corpus.passages[corpus.numbers[max(left, key=worth)]]
        (text, first), score = _widened(corpus, core, scores, size, used), round(worth(core.key), 4)
        above = "" if first.heading == core.heading else first.heading
        hits.append(Hit(core.source, core.heading, core.text, text, score, core.page, core.link, above))
        taken[core.source] += 1
    return hits


def _widened(corpus: Corpus, core: Passage, scores: Scores, size: int, used: set[str]) -> tuple[str, Passage]:
    """Whole neighbours while they fit, the better first, and then a part of the better one that does not."""
    ends = {1: core, -1: core}
    text = core.text
    used.add(core.key)
    while True:
        sides = [(step, side) for step in ends if (side := corpus.neighbour(ends[step], step)) and side.key not in used]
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
            piece = (
                cut_at_boundaries(side.text, room)[0]
                if step > 0
                else "…" + cut_at_boundaries(side.text[::-1], room - 1)[0][::-1]
            )
            text = _joined(text, ends[step], side, piece, step)
            ends[step] = side
    return text, ends[-1]


def _joined(text: str, end: Passage, side: Passage, piece: str, step: int) -> str:
    """A new section keeps its heading, so that its facts are not read as the previous one's."""
    if end.heading == side.heading:
        return f"{text}\n\n{piece}" if step > 0 else f"{piece}\n\n{text}"
    joint = f"\n\n## {(side if step > 0 else end).heading.rpartition(' > ')[2]}\n"
    return text + joint + piece if step > 0 else piece + joint + text
