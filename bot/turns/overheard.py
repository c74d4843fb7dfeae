"""Handles what is written near the bot, and not to it: talk in a channel, and messages to someone else."""

from sqlalchemy import Connection

from ...agents import intents
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...memory import attachments
from ...memory.history import transcript
from ...memory.messages import Incoming
from ...memory.queues import inbox
from ...memory.records import handovers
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
