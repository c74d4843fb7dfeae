"""Builds the output of the commands `pending`, `runs` and `stats`."""

import time
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection

from ...memory.queues import inbox
from ...memory.records import approvals, daily_stats, flags, handovers, runs, usage
from ..approvals import cards as approval_cards
from ..formatting import clock, duration, shortened, visible
from ..handovers import cards as handover_cards

LISTED = 50


@dataclass(frozen=True, order=True)
class Waiting:
    """An approval, a hand-over or a held run that is waiting. Instances sort oldest first."""

    since: float
    kind: str
    customer: str
    about: str
    conversation: str
    link: str

    @property
    def age(self) -> str:
        return duration(time.time() - self.since)


def waiting(connection: Connection, count: int, with_handovers: bool = True) -> list[Waiting]:
    """Return up to `count` of the approvals, hand-overs and held runs that are waiting, oldest first."""
    rows: list[Waiting] = []
    for approval in approvals.longest_pending(connection, count):
        about = approval_cards.summary(approval)
        if approval.request.unknown:
            about += " (outcome unknown)"
        customer = visible(approval.asker.label)
        rows.append(Waiting(approval.created, "approval", customer, about, approval.conversation, approval.link))
    for handover in handovers.all_open(connection, count) if with_handovers else ():
        about = f"{shortened(handover.question or handover.reason, 80)} ({handover_cards.status_text(handover)})"
        if handover.priority == "urgent":
            about = f"URGENT: {about}"
        customer = visible(" of ".join(filter(None, [handover.customer.label, handover.account])))
        rows.append(Waiting(handover.created, "hand-over", customer, about, handover.conversation, handover.link))
    for run in runs.waiting_for_staff(connection, count):
        about = f"goes to staff soon: {shortened(runs.question_of(connection, run), 80)}"
        rows.append(Waiting(run.created, "unanswered", visible(run.user.label), about, run.conversation, run.link))
    for event in inbox.held(connection, count):
        if event.kind == "outside":
            rows.append(Waiting(event.created, "paused", "an application", "goes on at resume", event.lane, ""))
            continue
        run = runs.get(connection, event.body["run"])
        command = "unblock" if flags.is_blocked(connection, run.user.id) else "resume"
        about = f"goes on at {command}: {shortened(str(run.state.get('input', '')), 80)}"
        rows.append(Waiting(event.created, "paused", visible(run.user.label), about, run.conversation, run.link))
    return sorted(rows)[:count]


def pending(connection: Connection) -> str:
    """Return the answer to `/sayso pending`."""
    rows = waiting(connection, LISTED + 1)
    lines = [f"{row.age:>7}  {row.kind:<10}  {row.customer}: {row.about}  {row.link}".rstrip() for row in rows[:LISTED]]
    if len(rows) > LISTED:
        lines.append("… and newer ones")
    return "\n".join(lines) or "Nothing is waiting."


def listed_runs(connection: Connection, with_finished: bool) -> str:
    """List the newest runs, one on a line, each with its status, tokens and error."""
    lines: list[str] = []
    for run in runs.newest(connection, LISTED, with_finished):
        about = f"{run.id}  {run.status:<8} {clock(run.created)}  {visible(run.user.label)}"
        tokens_in, tokens_out = usage.tokens_of(connection, run.id)
        lines.append(f"{about}  {tokens_in}+{tokens_out} tokens  {run.error or ''}")
    return "\n".join(lines)


def answer_seconds(counts: Counter[str]) -> float:
    """Return the mean time to a reply, from daily counts."""
    return counts["milliseconds"] / 1000 / (counts["timed"] or 1)


def decision_seconds(counts: Counter[str]) -> float:
    """Return the mean time to a decision on an approval, from daily counts."""
    return counts["decision milliseconds"] / 1000 / (counts["decisions"] or 1)


def stats(connection: Connection, days: int) -> str:
    """Return the answer to `/sayso stats`, for the last `days` days."""
    counts = sum(daily_stats.by_day(connection, days).values(), Counter[str]())
    figures = {
        "Messages": counts["messages"],
        "Answered": counts["answered"],
        "Offered the closest passage": counts["offered"],
        "  confirmed helpful": counts["helpful"],
        "  not helpful": counts["not helpful"],
        "  no word either way": counts["answered"] + counts["offered"] - counts["helpful"] - counts["not helpful"],
        "Declined": counts["declined"] + counts["unanswered"],
        "Greetings and chatter": counts["smalltalk"] + counts["chatter"],
        "Other replies": counts["replied"] + counts["status"],
        "Escalated to staff": counts["escalated"],
        "Failed": counts["failed"] + counts["unavailable"],
        "Mean time to reply": duration(answer_seconds(counts)),
        "Approvals decided": counts["decisions"],
        "  mean time to decide": duration(decision_seconds(counts)),
        "Tokens": f"{counts['tokens']:,}",
    }
    return "\n".join(
        [
            f"The last {days} days (UTC), by message. `report` counts conversations.",
            *(f"{name}: {value}" for name, value in figures.items()),
        ]
    )
