"""Scores a bot on a team's labelled questions and conversations, and compares that with an earlier result."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...config.schema.fields import Many
from ...memory.knowledge.search.hybrid import SearchResult
from .input_files import SearchQuestion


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


class ConversationResult(BaseModel):
    """How a rehearsed conversation went. `question` is its first message."""

    question: str
    misses: list[str]

    @property
    def is_right(self) -> bool:
        return not self.misses

    def __str__(self) -> str:
        return f"{self.question!r}: {'; '.join(self.misses)}"


Result = QuestionResult | ConversationResult


class Evaluation(BaseModel):
    """The results of one `sayso eval`, by id. It is saved, so that a later one can be compared with it."""

    outcomes: dict[str, QuestionResult]
    conversations: dict[str, ConversationResult] = {}

    @property
    def results(self) -> dict[str, Result]:
        return {**self.outcomes, **self.conversations}

    def changed_since(self, earlier: "Evaluation | None", is_right: bool) -> dict[str, Result]:
        """Return what has become right, or wrong.

        A line with no id is known by its number, which a new line shifts. So it is compared with the earlier result
        for the same question.
        """
        before = earlier.results if earlier else {}
        by_question = {result.question: result for result in before.values()}
        changed: dict[str, Result] = {}
        for id, result in self.results.items():
            is_same = id in before and before[id].question == result.question
            then = before.get(id) if is_same or not id.isdigit() else by_question.get(result.question)
            if then and then.is_right != result.is_right == is_right:
                changed[id] = result
        return changed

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
            "conversations as expected": [result.is_right for result in self.conversations.values()],
        }
        return {name: sum(map(bool, passed)) / len(passed) for name, passed in tests.items() if passed}

    def report(self, earlier: "Evaluation | None") -> list[str]:
        """Return the lines to print: the misses, what has changed since `earlier`, and the scores."""
        before = earlier.scores() if earlier else {}
        misses = [f"{id}: {result}" for id, result in self.results.items() if not result.is_right]
        lines = _section("Misses", misses)
        counts = {"questions": len(self.outcomes), "conversations": len(self.conversations)}
        heading = " and ".join(f"{count} {what}" for what, count in counts.items() if count)
        if earlier:
            newly_wrong = [f"{id}: {result}" for id, result in self.changed_since(earlier, is_right=False).items()]
            newly_right = [
                f"{id}: {each.question!r}" for id, each in self.changed_since(earlier, is_right=True).items()
            ]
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
