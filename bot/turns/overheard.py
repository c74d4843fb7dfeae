"""Handles what is written near the bot, and not to it: talk in a channel, and messages to someone else."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Connection

from ...agents import intents, triage
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...memory import attachments
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ...memory.records import handovers, runs
from ...memory.records.runs import StoredRun
from ..handovers import forwarding
from ..handovers import lifecycle as handover_lifecycle
from .intake import WholeMessage


def is_uninvited(connection: Connection, settings: Settings, message: Incoming) -> bool:
    """Whether a message was taken for `answer: questions` alone, in a thread where the bot has said nothing."""
    if message.addressed or settings.for_place(message.place).answer != "questions":
        return False
    return not transcript.has_bot_spoken(connection, message.conversation)


def is_problem(settings: Settings, whole: WholeMessage) -> bool:
    """Whether a message reports a problem. Each forum post counts, as does a file in an account's channel."""
    message = whole.message
    if message.is_forum_post or whole.triaged.topic == "problem" or whole.intent in ("not_solved", "status"):
        return True
    return bool(message.attachments) and settings.account_of(message.place) is not None


def is_for_support(settings: Settings, whole: WholeMessage) -> bool:
    """Whether an uninvited message is a question or a problem, or needs a person."""
    if is_problem(settings, whole) or whole.triaged.rule or whole.intent == "person":
        return True
    text = whole.message.text
    return whole.intent is None and (whole.is_documented or intents.is_question(text) or triage.fits("inquiry", text))


def take_bystander(
    connection: Connection, settings: Settings, team: Collection[str], event: Event, message: Incoming
) -> None:
    """Give a turn to what someone other than the asker has written, if anyone may need it. Otherwise ignore it.

    Staff need it while they have the conversation. In an account's channel it is the customer's, and may be answered.
    """
    is_account = settings.account_of(message.place) is not None
    # A turn that is still waiting may be about to open a hand-over.
    may_be_with_staff = handovers.open_in(connection, event.lane) or inbox.waiting_in(connection, event.lane, 1)
    is_needed = is_account or may_be_with_staff or has_open_matter(connection, message)
    if message.user.is_among(settings.support_staff) or not is_needed:
        inbox.ignore_unaddressed(connection, event.id, "it is not from the asker, and does not mention the bot")
        return
    takes_questions = settings.for_place(message.place).answer == "questions"
    is_listening = takes_questions or inbox.first_asker(connection, message.place) is not None
    if not (is_account and is_listening) or message.user.is_among(team):
        message = message.model_copy(update={"is_for_others": True})
    inbox.move_to_turns(connection, event, message)


def leave_thread(connection: Connection, run: StoredRun) -> None:
    """Stop following a thread that began with talk, so that a reply from staff is no takeover."""
    if len(transcript.latest(connection, run.conversation, 2)) == 1:
        inbox.drop_askers(connection, run.place)


def ignore(connection: Connection, whole: WholeMessage, turn: int, reason: str, was_passed_on: bool) -> None:
    """Leave a message unanswered, and keep the reason for `why`."""
    if whole.message.opens:
        inbox.drop_askers(connection, whole.message.place)
    if was_passed_on:
        reason += ". It was added to an earlier thread, which staff have or will get"
    inbox.ignore_unaddressed(connection, turn, reason)


def has_open_matter(connection: Connection, message: Incoming) -> bool:
    """Whether the author has a thread in this channel that is with staff, or is about to be."""
    return _own_thread(connection, message) is not None


def _own_thread(connection: Connection, message: Incoming) -> str | None:
    matters = [*handovers.open_of(connection, message.user.id), *runs.for_staff_of(connection, message.user.id)]
    nearby = [one for one in matters if one.audience == message.audience and one.conversation != message.conversation]
    return max(nearby, key=lambda one: one.created).conversation if nearby else None


def pass_on(connection: Connection, settings: Settings, whole: WholeMessage, turn: int) -> Literal["own", "other", ""]:
    """Add a message to an earlier thread of its channel that staff have or will get, since people miss the thread.

    That is the author's own, or in an account's channel a colleague's. Returns whose it was, if there is one.
    """
    message = whole.message
    if message.addressed or message.audience is None or not settings.staff.channel:
        return ""
    if not message.is_for_others and transcript.has_bot_spoken(connection, message.conversation):
        return ""  # it belongs to a conversation of its own with the bot
    own = conversation = _own_thread(connection, message)
    if own is None and settings.account_of(message.place):
        in_channel = handovers.open_in_channel(connection, channel_of(message.place))
        readable = [one for one in in_channel if one.audience == message.audience]
        readable.sort(key=lambda one: one.priority == "urgent")
        conversation = readable[-1].conversation if readable else None
    if conversation is None:
        return ""
    line = {"user_id": message.user.id, "author": message.user.name, "external_id": message.id, "role": "user"}
    line |= {"text": attachments.with_files(message.text, whole.files)}
    files = transcript.files_column(whole.files_to_keep(settings))
    transcript.add_outside_runs(connection, conversation, message.audience, turn=turn, **line, **files)
    if own is None:
        handover = handovers.open_in(connection, conversation)
        assert handover is not None
        forwarding.forward(connection, settings, handover)
        return "other"
    if whole.intent == "solved":
        runs.clear_staff_due(connection, own)
    needs_answer = whole.intent not in intents.SMALLTALK and not whole.triaged.is_chatter(is_uninvited=True)
    handover_lifecycle.customer_wrote(connection, settings, own, needs_answer)
    return "own"
