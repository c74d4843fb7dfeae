"""Decides when the bot fetches a person, or offers one: on request, by a rule, or after answers have failed."""

import time

from sqlalchemy import Connection

from ...agents import triage
from ...agents.flow.reply import recorded_replies
from ...agents.intents import NOT_SOLVED, SMALLTALK
from ...config.schema.settings import Settings
from ...memory import checkpoints
from ...memory.checkpoints import Escalation
from ...memory.history import transcript
from ...memory.messages import Button, ButtonId, Outgoing
from ...memory.queues import outbox
from ...memory.queues.inbox import Event
from ...memory.records import asks, flags, handovers, runs
from ...memory.records.handovers import Handover
from ...memory.records.runs import StoredRun
from ...memory.records.usage import DAY
from ..approvals import questions
from ..handovers import lifecycle as handover_lifecycle
from .intake import WholeMessage

REOPENS_FOR = 7 * DAY
LOOKED_BACK = 5  # runs
LOOKED_BACK_LINES = 20
FAILED = ("declined", "unavailable", "failed", "retracted")
"""The outcomes of a run that gave no answer."""

_CAUSES = {
    "outage": "the customer reports an outage",
    "security": "the customer reports a security problem",
    "cancellation": "the customer threatens to cancel",
    "not_helpful": "an answer did not help",
    "second_failure": "a second answer has failed",
}


def wants_person(connection: Connection, event: Event, whole: WholeMessage) -> bool:
    """Whether the message asks for a person, is an outburst, or accepts the offer of a person.

    An answer to an open question does not count. Only a plain request for a person overrides a free-text question.
    """
    message = whole.message
    if whole.intent in ("person", "department", "upset"):
        question = questions.question_answered_by(connection, message, event.created)
        return question is None or (whole.intent == "person" and not question.choices)
    if whole.intent != "yes" or asks.unanswered(connection, message.conversation):
        return False
    return _has_just_offered_a_person(connection, message.conversation)


def _has_just_offered_a_person(connection: Connection, conversation: str) -> bool:
    """Whether the conversation's last message is a reply that offered a person, or was followed by such an offer."""
    said = transcript.latest(connection, conversation, LOOKED_BACK_LINES)
    in_turns = [row for row in said if row.run_id or row.role != "user"]  # an edit does not end the offer
    for last in in_turns[-1:]:
        steps = runs.saved_steps(connection, last.run_id)
        if checkpoints.PERSON_OFFERED.is_set(checkpoints.current_steps(steps)):
            return True
        return any(
            reply.outcome in ("declined", "offered") and reply.text == last.text for reply in recorded_replies(steps)
        )
    return False


def of_rule(settings: Settings, name: str) -> Escalation | None:
    """Return the hand-over that the rule of this name calls for, if it calls for one."""
    rule = settings.staff.rules.get(name)
    if rule is None or rule.action not in ("urgent", "hand_over") or not settings.staff.channel:
        return None
    cause = _CAUSES.get(name, f'the rule "{name}" applies')
    return {"cause": cause, "priority": "urgent" if rule.action == "urgent" else "normal"}


def for_message(
    connection: Connection, settings: Settings, event: Event, whole: WholeMessage, latest: Handover | None
) -> Escalation | None:
    """Return the hand-over that a message calls for without asking for one. `latest` is the conversation's latest."""
    rule = whole.triaged.rule
    if rule == "outage" and _gets_the_notice(connection, whole.message.conversation):
        rule = ""  # staff know, and would get a card from every customer
    by_rule = of_rule(settings, rule)
    if by_rule or latest is None or not _reopens(connection, latest, event, whole):
        return by_rule
    return {"cause": "the customer has written again, after it was closed", "priority": latest.priority}


def _gets_the_notice(connection: Connection, conversation: str) -> bool:
    notices = flags.of_kind(connection, "notice").values()
    return any(
        triage.fits("outage_notice", notice) and not transcript.has_said(connection, conversation, notice)
        for notice in notices
    )


def _reopens(connection: Connection, closed: Handover, event: Event, whole: WholeMessage) -> bool:
    """Whether a message is more of a hand-over that has been closed."""
    if closed.is_open or time.time() > closed.closed + REOPENS_FOR or whole.intent in SMALLTALK:
        return False
    message = whole.message
    if min(message.sent or event.created, event.created) < closed.closed:  # it has crossed with the closing
        return True
    past = runs.latest_of(connection, message.conversation, message.user.id, event.id, LOOKED_BACK)
    if any(run.created > closed.closed and run.outcome not in ("smalltalk", "chatter") for run in past):
        return False  # they have gone on to something else
    is_more_of_the_thread = closed.audience is not None and whole.triaged.topic == "problem"
    is_objection = whole.intent in (*NOT_SOLVED, "status") or triage.fits("objection", message.text)
    return closed.ending == "no reply" or is_more_of_the_thread or is_objection


def is_second_failure(connection: Connection, run: StoredRun, has_failed: bool) -> bool:
    """Whether two answers in a row have failed or not helped the asker. `has_failed` says so of this run's."""
    past = runs.latest_of(connection, run.conversation, run.user.id, run.turn, LOOKED_BACK)
    earlier = [one.outcome in FAILED or one.is_helpful is False for one in past if one.outcome != "smalltalk"]
    latest = [True, *earlier] if has_failed else earlier
    return latest[:2] == [True, True]


def apply_rule(connection: Connection, settings: Settings, name: str, run: StoredRun, turn: int) -> None:
    """Hand over or offer a person, as the rule of this name says."""
    escalation = of_rule(settings, name)
    if escalation:
        handover_lifecycle.request(connection, settings, run, turn, escalation)
    elif settings.staff.rules[name].action == "offer":
        offer_person(connection, settings, run, turn)


def offer_person(connection: Connection, settings: Settings, run: StoredRun, turn: int) -> None:
    """Ask whether the customer wants a person: once for a run, and not if staff have the conversation."""
    if not settings.staff.channel or run.is_muted or handovers.open_in(connection, run.conversation):
        return
    if not checkpoints.PERSON_OFFERED.is_set(checkpoints.current_steps(runs.saved_steps(connection, run.id))):
        runs.append(connection, run.id, [checkpoints.PERSON_OFFERED.at()])
        wording = settings.wording.to(run.user)
        button = Button(label=wording.person_label, id=str(ButtonId(run.id, "person")))
        outbox.post(connection, run.place, Outgoing(text=wording.ask_person, buttons=(button,)), run.owner, turn)
