"""Scores retrieval on a team's labelled questions."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...config.schema.fields import Many
from ...memory.knowledge.search.hybrid import SearchResult
from .jsonl import SearchQuestion


class Labelled(SearchQuestion):
    """A question with its right answer. `gold` lists the sources that answer it, and none if it should be declined."""

    gold: Many[str]


class QuestionResult(BaseModel):
    """The sources that a search found for a labelled question, best first."""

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
        """Whether the first source is a right one or, for a question with no answer, the search declined."""
        if self.gold:
            return not self.declined and self.found[0] in self.gold
        return self.declined

    def __str__(self) -> str:
        got = "declined" if self.declined else f"got {self.found[0]}"
        return f"{self.question!r}: {got}, wanted {' or '.join(self.gold) or 'a decline'}"


class Evaluation(BaseModel):
    """The results of one `sayso eval`, by question id. It is saved, so that a later one can be compared with it."""

    outcomes: dict[str, QuestionResult]

    def scores(self) -> dict[str, float]:
        """Return the share of questions that pass each measure. A measure with no questions is left out."""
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
        """Return the lines to print: the misses, what has changed since `earlier`, and the scores."""
        before = earlier.scores() if earlier else {}
        misses = [f"{id}: {outcome}" for id, outcome in self.outcomes.items() if not outcome.is_right]
        lines = _section("Misses", misses)
        heading = f"{len(self.outcomes)} questions"
        if earlier:
            changed = {
                id: outcome
                for id, outcome in self.outcomes.items()
                if id in earlier.outcomes and earlier.outcomes[id].is_right != outcome.is_right
            }
            newly_wrong = [f"{id}: {outcome}" for id, outcome in changed.items() if not outcome.is_right]
            newly_right = [f"{id}: {outcome.question!r}" for id, outcome in changed.items() if outcome.is_right]
            lines += _section("Newly wrong", newly_wrong)
            lines += _section("Newly right", newly_right)
            heading += ", compared with the earlier result"
        lines.append(heading)
        for name, score in self.scores().items():
            change = f"  ({score - before[name]:+.3f})" if name in before else ""
            lines.append(f"  {name:<36}{score:.3f}{change}")
        return lines


def _section(title: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    return [f"{title} ({len(lines)}):", *(f"  {line}" for line in lines), ""]
