"""Handles what is written near the bot, and not to it: talk in a channel, and messages to someone else."""

from collections.abc import Collection

from sqlalchemy import Connection

from ...agents import intents
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...memory import attachments
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.queues.inbox import Event
from ...memory.records import handovers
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
    if message.is_forum_post or whole.triaged.topic == "problem" or whole.intent == "not_solved":
        return True
    return bool(message.attachments) and settings.account_of(message.place) is not None


def is_for_support(settings: Settings, whole: WholeMessage) -> bool:
    """Whether an uninvited message is a question or a problem, or needs a person."""
    if is_problem(settings, whole) or whole.triaged.rule or whole.intent == "person":
        return True
    return whole.intent is None and intents.is_question(whole.message.text)


def take_bystander(
    connection: Connection, settings: Settings, team: Collection[str], event: Event, message: Incoming
) -> None:
    """Give a turn to what someone other than the asker has written, if anyone may need it. Otherwise ignore it.

    Staff need it while they have the conversation. In an account's channel it is the customer's, and may be answered.
    """
    is_account = settings.account_of(message.place) is not None
    # A turn that is still waiting may be about to open a hand-over.
    may_be_with_staff = handovers.open_in(connection, event.lane) or inbox.waiting_in(connection, event.lane, 1)
    if message.user.is_among(settings.support_staff) or not (is_account or may_be_with_staff):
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


def ignore(connection: Connection, settings: Settings, whole: WholeMessage, turn: int, reason: str) -> None:
    """Leave a message unanswered. In an account's channel, it goes to staff if they have a hand-over there."""
    message = whole.message
    if message.opens:
        inbox.drop_askers(connection, message.place)
    if settings.account_of(message.place) and _forward_to_open_handover(connection, settings, whole, turn):
        reason += ". It was forwarded to the open hand-over of its channel"
    inbox.ignore_unaddressed(connection, turn, reason)


def _forward_to_open_handover(connection: Connection, settings: Settings, whole: WholeMessage, turn: int) -> bool:
    """Add a message to the author's own hand-over in the channel, or else the latest. False if there is none."""
    message = whole.message
    in_channel = handovers.open_in_channel(connection, channel_of(message.place))
    readable = [one for one in in_channel if one.audience == message.audience]
    own = [one for one in readable if one.customer.id == message.user.id]
    if not readable:
        return False
    handover = (own or readable)[-1]
    line = {"user_id": message.user.id, "author": message.user.name, "external_id": message.id, "role": "user"}
    text = attachments.with_files(message.text, whole.files)
    files = transcript.files_column(whole.files_to_keep(settings))
    transcript.add_outside_runs(
        connection, handover.conversation, message.audience, turn=turn, text=text, **line, **files
    )
    if own:
        needs_answer = whole.intent not in intents.SMALLTALK and not whole.triaged.is_chatter(is_uninvited=True)
        handover_lifecycle.customer_wrote(connection, settings, handover.conversation, needs_answer)
    else:
        forwarding.forward(connection, settings, handover)
    return True
