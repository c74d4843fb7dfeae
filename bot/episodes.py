"""Sums up each of a person's earlier conversations in a line: what they asked, and how it ended."""

import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from sqlalchemy import Connection

from ..agents.flow.run import PastEpisode
from ..agents.flow.templates import as_text
from ..agents.grounding.deeds import Deed
from ..memory import attachments, checkpoints
from ..memory.history import episodes
from ..memory.history.episodes import Episode, PastTurn
from ..memory.history.lines import HistoryLine
from ..memory.records import approvals
from ..memory.records.facts import Reader
from ..memory.records.handovers import Handover
from . import actions
from .formatting import clock, shortened
from .substance import has_substance

LATEST = 3
RELATED = 2  # those in which recall has found something
ENDS_AFTER = 30 * 60  # of silence, where nothing else shows that a conversation has ended
LONGEST_QUESTION = 160
MOST_ACTIONS = 3

_OUTCOMES = {
    "answered": "answered",
    "offered": "given the closest passage",
    "declined": "not answered",
    "unanswered": "not answered",
    "unavailable": "not answered",
    "failed": "not answered",
    "retracted": "given an answer that was retracted",
}
_REQUESTS = {"pending": "waiting for approval", "reject": "rejected", "timeout": "expired", "withdraw": "withdrawn"}


def before(
    connection: Connection,
    reader: Reader,
    conversation: str,
    found: Sequence[HistoryLine] = (),
    period: tuple[float, float] = (-math.inf, math.inf),
) -> list[PastEpisode]:
    """Return a person's latest episodes, and those of the messages that recall has `found`, oldest first.

    The latest episode of `conversation` is the one at hand, and is left out.
    """
    turns = set(episodes.latest_turns(connection, reader.user_id, reader.audience))
    at_hand = max((turn for turn in turns if turn.conversation == conversation), key=lambda t: t.turn, default=None)
    hits = list({line.conversation: line.turn for line in reversed(found) if line.turn}.items())[::-1][:RELATED]
    for there, number in hits:
        if not any(turn.turn == number for turn in turns):
            turns.update(episodes.turns_around(connection, reader.user_id, reader.audience, there, number))
    since, until = period
    earlier = [
        episode
        for episode in episodes.grouped(connection, reader.user_id, turns)
        if at_hand not in episode.turns and episode.turns[-1].created >= since and episode.turns[0].created < until
    ]
    if not earlier:
        return []
    done = _done_in(connection, [turn.id for episode in earlier for turn in episode.turns])
    related = [one for one in earlier if any((turn.conversation, turn.turn) in hits for turn in one.turns)]
    chosen = dict([*islice(_summed_up(earlier, done), LATEST), *_summed_up(related, done)])
    return [chosen[turn] for turn in sorted(chosen)]


def _summed_up(earlier: Sequence[Episode], done: Mapping[str, list[str]]) -> Iterator[tuple[int, PastEpisode]]:
    """Yield the episodes that have ended and were about something, each after its last turn's number."""
    for episode in earlier:
        deeds = [text for turn in episode.turns for text in done.get(turn.id, ())][-MOST_ACTIONS:]
        last = episode.turns[-1]
        is_eventful = bool(deeds or episode.case)
        if is_eventful or last.is_helpful or last.created < time.time() - ENDS_AFTER:
            asked = next((turn for turn in episode.turns if has_substance(turn.text)), None)
            if asked or is_eventful:
                asked = asked or episode.turns[0]
                endings = [*deeds, _case_ending(episode.case) if episode.case else _ending(episode.turns)]
                question = shortened(" ".join(attachments.for_staff(asked.text).split()), LONGEST_QUESTION)
                yield (
                    last.turn,
                    PastEpisode(clock(asked.created), question, "; ".join(filter(None, endings)) or "ended"),
                )


def _done_in(connection: Connection, run_ids: Collection[str]) -> dict[str, list[str]]:
    """Describe what these runs have done or asked approval for, by run. Look-ups are left out."""
    done: dict[str, list[str]] = {}
    for run_id, steps in episodes.action_steps(connection, run_ids).items():
        for action in actions.of_steps(steps):
            deed = Deed(action.name, as_text(action.result), is_gated=action.is_gated or action.is_confirmed)
            state = "outcome unknown" if action.state != "done" else "refused" if deed.reports_failure else "done"
            if not deed.only_reads:
                done.setdefault(run_id, []).append(f"{action} {state}")
    for approval in approvals.of_runs(connection, run_ids):
        is_an_action = not (approval.step.endswith(checkpoints.DRAFT.suffix) or approval.request.unknown)
        if is_an_action and approval.status in _REQUESTS:
            name = approval.request.action.partition(":")[2].rpartition("/")[2]
            asked_for = actions.Action("", name, approval.request.arguments, True, "unknown")
            done.setdefault(approval.run_id, []).append(f"{asked_for} {_REQUESTS[approval.status]}")
    return done


def _ending(turns: Sequence[PastTurn]) -> str:
    """Describe how the last question of an episode went."""
    last = next((turn for turn in reversed(turns) if turn.outcome in _OUTCOMES), None)
    if last is None:
        return ""
    if last.is_helpful:
        return "solved"
    return _OUTCOMES[last.outcome or ""] + (", which did not help" if last.is_helpful is False else "")


def _case_ending(case: Handover) -> str:
    if case.is_open:
        return "handed over to staff, and still open"
    return "handed over to staff, and " + ("closed unresolved" if case.ending else "resolved")
