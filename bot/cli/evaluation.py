"""Scores retrieval on a team's labelled questions."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...config.schema.fields import Many
from ...memory.knowledge.search.hybrid import SearchResult
from .jsonl import SearchQuestion


class Labelled(SearchQuestion):
    """`gold` are the sources that answer it, and none if it should be declined."""

    gold: Many[str]


class QuestionResult(BaseModel):
    question: str
    gold: list[str]
    found: list[str]
    declined: bool

    @classmethod
    def of(cls, asked: Labelled, found: SearchResult) -> "QuestionResult":
        return cls(
            question=asked.question, gold=asked.gold, found=[hit.source for hit in found.hits], declined=found.declined
        )

    @property
    def is_right(self) -> bool:
        if self.gold:
            return not self.declined and self.found[0] in self.gold
        return self.declined

    def __str__(self) -> str:
        got = "declined" if self.declined else f"got {self.found[0]}"
        return f"{self.question!r}: {got}, wanted {' or '.join(self.gold) or 'a decline'}"


class Evaluation(BaseModel):
    outcomes: dict[str, QuestionResult]

    def scores(self) -> dict[str, float]:
        answerable = [outcome for outcome in self.outcomes.values() if outcome.gold]
        tests = {
            "hit@1 (the first result is right)": [
                outcome.found[:1] and outcome.found[0] in outcome.gold for outcome in answerable
            ],
            "recall (some result is right)": [
                not set(outcome.found).isdisjoint(outcome.gold) for outcome in answerable
            ],
            "answerable, and not declined": [not outcome.declined for outcome in answerable],
            "unanswerable, and declined": [outcome.declined for outcome in self.outcomes.values() if not outcome.gold],
        }
        return {name: sum(map(bool, passed)) / len(passed) for name, passed in tests.items() if passed}

    def report(self, earlier: "Evaluation | None") -> list[str]:
        before = earlier.scores() if earlier else {}
        lines = _section(
            "Misses", [f"{id}: {outcome}" for id, outcome in self.outcomes.items() if not outcome.is_right]
        )
        if earlier:
            changed = {
                id: o
                for id, o in self.outcomes.items()
                if id in earlier.outcomes and earlier.outcomes[id].is_right != o.is_right
            }
            lines += _section(
                "Newly wrong", [f"{id}: {outcome}" for id, outcome in changed.items() if not outcome.is_right]
            )
            lines += _section(
                "Newly right", [f"{id}: {outcome.question!r}" for id, outcome in changed.items() if outcome.is_right]
            )
        lines.append(f"{len(self.outcomes)} questions" + (", compared with the earlier result" if earlier else ""))
        for name, score in self.scores().items():
            lines.append(f"  {name:<36}{score:.3f}" + (f"  ({score - before[name]:+.3f})" if name in before else ""))
        return lines


def _section(title: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    return [f"{title} ({len(lines)}):", *(f"  {line}" for line in lines), ""]
