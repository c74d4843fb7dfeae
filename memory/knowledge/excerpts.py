"""Passages are ranked small, and returned with the text around them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from . import passages
from .chunks import cut
from .passages import Passage
from .ranking import SAME_DOCUMENT, Scores, best_first

NEIGHBOURS = 4
SHORTEST_PIECE = 120  # less of a neighbour than this says nothing


@dataclass(frozen=True)
class Hit:
    """`quote` is the passage that matched, and `text` is that with what stands around it."""

    source: str
    heading: str
    quote: str
    text: str
    score: float


def best_hits(connection: Connection, scores: Scores, sources: Mapping[str, str], count: int, size: int) -> list[Hit]:
    hits: list[Hit] = []
    left, taken, used = best_first(scores), Counter[str](), set[str]()

    def worth(key: str) -> float:
        return scores[key] * SAME_DOCUMENT ** taken[sources[key]]

    while left and len(hits) < count:
        key = max(left, key=worth)
        left.remove(key)
        if key in used or not (nearby := passages.around(connection, key, NEIGHBOURS)):
            continue
        core = next(passage for passage in nearby if passage.key == key)
        free = {passage.position: passage for passage in nearby if passage.key not in used}
        text = _widened(core, free, scores, size, used)
        hits.append(Hit(core.source, core.heading, core.text, text, round(worth(key), 4)))
        taken[core.source] += 1
    return hits


def _widened(core: Passage, free: Mapping[int, Passage], scores: Scores, size: int, used: set[str]) -> str:
    first = last = core
    text = core.text
    used.add(core.key)
    while sides := [free[at] for at in (last.position + 1, first.position - 1) if at in free]:
        options = [
            (
                side,
                text + _joint(last, side) + side.text
                if side.position > last.position
                else side.text + _joint(side, first) + text,
            )
            for side in sides
        ]
        if not (fitting := [(side, wider) for side, wider in options if len(wider) <= size]):
            break
        side, text = max(fitting, key=lambda option: scores.get(option[0].key, 0))
        first, last = (first, side) if side.position > last.position else (side, last)
        used.add(side.key)
    if following := free.get(last.position + 1):
        joint = _joint(last, following)
        if (room := size - len(text + joint)) >= SHORTEST_PIECE:
            text += joint + cut(following.text, room)[0]
    return text


def _joint(before: Passage, after: Passage) -> str:
    """A new section keeps its heading, so that its facts are not read as the previous one's."""
    return "\n\n" if before.heading == after.heading else f"\n\n## {after.heading.rpartition(' > ')[2]}\n"
