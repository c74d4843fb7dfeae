"""Counts how conversations ended and how staff did, for a period and the one before it."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.messages import User
from ...memory.records import report_facts
from ...memory.records.report_facts import DIRECT, Fact
from ...memory.records.usage import DAY

NEW_AFTER = 7 * DAY  # of silence, after which a thread counts as a new conversation
NEW_DIRECT_AFTER = DAY
LONGEST_CASE = 180 * DAY  # a closed hand-over that began longer ago than this is not read

Ending = Literal["confirmed", "assumed", "handed over", "unsolved", "waiting"]
Group = tuple[Literal["all", "channel", "account", "member"], str]
ALL: Group = ("all", "")

_NO_BUSINESS = ("smalltalk", "chatter")
_SOLVED = ("answered", "offered", "replied")


@dataclass
class Figures:
    """What happened in one period, for all conversations or for one group of them. Times are in seconds."""

    endings: Counter[Ending] = field(default_factory=Counter[Ending])
    first_responses: list[float] = field(default_factory=list[float])
    times_to_resolve: list[float] = field(default_factory=list[float])
    backlog: int = 0
    ratings: Counter[bool] = field(default_factory=Counter[bool])

    @property
    def conversations(self) -> int:
        return self.endings.total()


@dataclass(frozen=True)
class Report:
    """The figures of each group, for the period from `start` to `end` and for the one as long before it."""

    start: float
    end: float
    now: dict[Group, Figures]
    before: dict[Group, Figures]

    @property
    def is_empty(self) -> bool:
        return not self.now

    @property
    def groups(self) -> list[Group]:
        """The groups that have figures in either period, by kind, and the busiest first."""
        kinds = ["all", "channel", "account", "member"]
        known = {ALL, *self.now, *self.before}
        return sorted(known, key=lambda group: (kinds.index(group[0]), -self.of(group)[0].conversations, group))

    def of(self, group: Group) -> tuple[Figures, Figures]:
        return self.now.get(group, Figures()), self.before.get(group, Figures())


def median(values: Sequence[float]) -> float | None:
    return statistics.median(values) if values else None


def percentile_90(values: Sequence[float]) -> float | None:
    """Return the smallest of the values that nine tenths of them do not exceed."""
    return sorted(values)[math.ceil(len(values) * 9 / 10) - 1] if values else None


def report(connection: Connection, settings: Settings, end: float, days: int) -> Report:
    start = end - days * DAY
    earlier = start - days * DAY
    facts = report_facts.since(connection, earlier - NEW_AFTER, earlier - LONGEST_CASE)
    conversations = list(_conversations(facts))
    cases = [fact for fact in facts if fact.is_case]
    now = _count(settings, conversations, cases, start, end)
    return Report(start, end, now, _count(settings, conversations, cases, earlier, start))


def _conversations(facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Yield the facts of each conversation. A long silence with no open hand-over begins a new one."""
    by_place: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.outcome not in _NO_BUSINESS:
            by_place[fact.conversation].append(fact)
    for own in by_place.values():
        silence = NEW_DIRECT_AFTER if own[0].channel.endswith(f":{DIRECT}") else NEW_AFTER
        current: list[Fact] = []
        active_until = 0.0
        for fact in own:
            if current and fact.created > active_until + silence:
                yield current
                current = []
            current.append(fact)
            active_until = max(active_until, (fact.closed or math.inf) if fact.is_case else fact.created)
        yield current


def _ending(conversation: Sequence[Fact]) -> Ending:
    """Say how a conversation has ended so far. Without a hand-over, its last question decides."""
    if any(fact.is_case for fact in conversation):
        return "handed over"
    last = conversation[-1]
    if last.outcome == "waiting":
        return "waiting"
    if last.outcome not in _SOLVED or last.is_helpful is False:
        return "unsolved"
    return "confirmed" if last.is_helpful else "assumed"


def _count(
    settings: Settings, conversations: Sequence[Sequence[Fact]], cases: Sequence[Fact], start: float, end: float
) -> dict[Group, Figures]:
    """Count each conversation in the period in which it began, and each of staff's acts in the one in which it fell."""
    figures: dict[Group, Figures] = defaultdict(Figures)
    names = {fact.member["id"]: fact.member for fact in cases if fact.member and fact.member.get("name")}

    def groups_of(fact: Fact) -> Iterator[Figures]:
        yield figures[ALL]
        yield figures["channel", fact.channel]
        account = settings.account_of(fact.channel)
        if account:
            yield figures["account", account.name]
        if fact.is_case:
            member = fact.member and names.get(fact.member["id"], fact.member)
            yield figures["member", User.model_validate(member).label if member else "nobody"]

    for conversation in conversations:
        if start <= conversation[0].created < end:
            last_case = next((fact for fact in reversed(conversation) if fact.is_case), None)
            for group in groups_of(last_case or conversation[0]):
                group.endings[_ending(conversation)] += 1
    for case in cases:
        if case.responded and start <= case.responded < end:
            for group in groups_of(case):
                group.first_responses.append(case.responded - case.created)
        if case.closed and case.is_resolved and start <= case.closed < end:
            for group in groups_of(case):
                group.times_to_resolve.append(case.closed - case.created)
                if case.is_helpful is not None:
                    group.ratings[case.is_helpful] += 1
        if case.created < end <= (case.closed or math.inf):
            for group in groups_of(case):
                group.backlog += 1
    return dict(figures)
