"""Screens a message before the flow runs, and handles those that must not reach the flow."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ...agents import intents
from ...agents.flow.reply import recorded_replies
from ...agents.intents import SMALLTALK
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...config.wording import Wording, filled
from ...memory import attachments, checkpoints
from ...memory.checkpoints import AttachedFile
from ...memory.history import transcript
from ...memory.messages import STAFF, Incoming, Message, Outgoing, User
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import asks, flags, handovers, runs, usage
from ...memory.records.runs import StoredRun
from ..approvals import questions
from ..handovers import lifecycle as handover_lifecycle
from .intake import WholeMessage, is_left_out

MOST_FILES_NAMED = 10


def refusal(connection: Connection, settings: Settings, message: Incoming) -> str | None:
    """The reason why the bot must ignore this message, or None if it may answer."""
    access = settings.access
    servers = [server.removeprefix("discord:") for server in access.discord_servers]
    people = access.direct_messages
    if settings.for_place(message.place).answer == "never":
        return "this channel is set to answer: never"
    if message.server and servers and message.server not in servers:
        return "this server is not in access.discord_servers"
    if message.audience is None:
        is_allowed = people if isinstance(people, bool) else message.user.is_among(people)
        if not is_allowed:
            return "this person is not in access.direct_messages"
    if not flags.is_blocked(connection, message.user.id):
        return None
    return "this person is blocked"


def is_takeover(connection: Connection, settings: Settings, message: Incoming, turn: int) -> bool:
    """Whether this message is from staff to a customer. If so, record the takeover and finish the event.

    A message that mentions the bot is not one, because staff are then asking the bot.
    """
    staff = settings.staff
    members = [*staff.members, *staff.escalate_to]
    is_internal = channel_of(message.place) in (staff.channel, settings.approvals.channel)
    is_to_bot = message.addressed and message.sent is not None
    if is_internal or is_to_bot or not message.user.is_among(members):
        return False
    asker = inbox.first_asker(connection, message.place)
    if asker in (None, message.user.id):
        return False
    latest = transcript.latest(connection, message.conversation, 20)
    asker_lines = [row for row in latest if row.user_id == asker and row.run_id]
    run = runs.find(connection, id=asker_lines[-1].run_id) if asker_lines else None
    origin = run or message.model_copy(update={"user": User(id=asker or "")})
    if origin.user.is_among(members):
        return False
    handover_lifecycle.staff_wrote(connection, settings, origin, message, turn)
    inbox.finish(connection, turn, ignored="it is from a member of staff to a customer")
    return True


def handle_before_flow(
    connection: Connection, settings: Settings, event: Event, whole: WholeMessage, quoted: int | None
) -> bool:
    """Handle a message that must not reach the flow. Returns True if it did, and the flow is not to run.

    The cases are a takeover, a conversation that staff have, a message to someone else, a pause, a request for a
    person, and one that is only files that cannot be used.
    """
    message = whole.message
    wording = settings.wording.to(message.user)
    if is_takeover(connection, settings, message, event.id):
        return True
    handover = handovers.open_in(connection, message.conversation)
    is_with_staff = bool(handover and handover.status != "handed back")
    is_for_others = _is_for_others(connection, event, message)
    if is_for_others and not is_with_staff:
        inbox.ignore_unaddressed(connection, event.id, "it speaks to someone else")
        return True
    if is_for_others or (handover and handover.silences_bot):
        outcome = "with staff"
    else:
        outcome = _outcome(connection, settings, event, whole, is_with_staff)
    if outcome is None:
        tell_of_unread(connection, wording, message, event.id, [file for file in whole.files if "problem" in file])
        return False
    run = runs.create(connection, event.id, message, {"input": whole.input}, quoted)
    if handover is None:
        limit = _exceeded_rate(connection, settings, run)
        if limit:
            outcome = "failed"
            _say(connection, message, event.id, filled(wording.too_fast, limit=limit))
    runs.note(connection, run.id, status="done", outcome=outcome)
    add_to_history(connection, run, event.id, whole, quoted)
    inbox.finish(connection, event.id)
    if outcome == "with staff" and not is_for_others:
        asks.drop_free_text_question(connection, message.conversation)
    elif outcome == "attachment":
        tell_of_unread(connection, wording, message, event.id, whole.files)
    elif outcome == "paused" and not settings.staff.channel:
        _say(connection, message, event.id, wording.paused)
    elif outcome in ("handed over", "status") or (outcome == "paused" and not is_with_staff):
        handover_lifecycle.request(connection, settings, run, event.id, _reason_for_handover(outcome, whole))
    handover_lifecycle.customer_wrote(connection, settings, message, whole.intent in SMALLTALK)
    return True


def _reason_for_handover(outcome: str, whole: WholeMessage) -> str:
    if outcome == "paused":
        return "the bot is paused"
    return "the customer is upset" if whole.intent == "upset" else "the customer asks for a person"


def _is_for_others(connection: Connection, event: Event, message: Incoming) -> bool:
    """Whether the asker is speaking to someone else. A name may also be the answer to the bot's question."""
    if message.addressed or not message.is_for_others:
        return False
    question = questions.question_answered_by(connection, message, event.created)
    return question is None or intents.is_question(message.text)


def add_to_history(connection: Connection, run: StoredRun, turn: int, whole: WholeMessage, quoted: int | None) -> None:
    """Add the asker's message to the history, and its files to the run.

    A message that is `quoted` is in the history already, under its author.
    """
    if quoted is None:
        text = attachments.with_files(whole.message.text, whole.files)
        transcript.add(connection, run, turn, Message(role="user", text=text))
    if whole.files:
        runs.append(connection, run.id, [checkpoints.ATTACHED.at(str(turn), list(whole.files))])


def tell_of_unread(
    connection: Connection, wording: Wording, origin: Incoming | StoredRun, turn: int, files: Sequence[AttachedFile]
) -> None:
    """Tell the customer which files the bot could not read, if there are any."""
    if files:
        names = ", ".join(f"`{file['name']}`" for file in files[:MOST_FILES_NAMED])
        more = ", …" if len(files) > MOST_FILES_NAMED else ""
        _say(connection, origin, turn, filled(wording.attachment, files=names + more))


def _exceeded_rate(connection: Connection, settings: Settings, run: StoredRun) -> int | None:
    """Count a message towards the rate limit. Returns the limit if it is exceeded, and otherwise None.

    The `rate_limiting` middleware wraps the flow, so it cannot count the messages that never reach the flow.
    """
    layer = settings.enabled_middleware("rate_limiting")
    if layer is None or usage.admit(connection, "messages", run.user.id, run.id, layer.rpm):
        return None
    return layer.rpm


def _outcome(
    connection: Connection, settings: Settings, event: Event, whole: WholeMessage, is_with_staff: bool
) -> str | None:
    """The outcome to record for a message that is handled without the flow. None if the flow is to run."""
    message = whole.message
    if flags.is_paused(connection, message.place):
        return "paused"
    if settings.staff.channel and _wants_person(connection, event, whole):
        return "handed over"
    if (
        is_with_staff
        and whole.intent == "status"
        and not questions.question_answered_by(connection, message, event.created)
    ):
        return "status"
    if whole.files and not message.text:
        is_of_use = any("problem" not in file for file in whole.files)
        if not is_of_use or questions.question_answered_by(connection, message, event.created):
            return "attachment"
    return None


def _wants_person(connection: Connection, event: Event, whole: WholeMessage) -> bool:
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
    """Whether the conversation's last message is a reply that offered a person."""
    for last in transcript.latest(connection, conversation, 1):
        replies = recorded_replies(runs.saved_steps(connection, last.run_id))
        return any(reply.outcome in ("declined", "offered") and reply.text == last.text for reply in replies)
    return False


def _say(connection: Connection, origin: Incoming | StoredRun, turn: int, text: str) -> None:
    outbox.post(connection, origin.place, Outgoing(text=text), Owner(origin.user.id), turn)


def with_thread(
    connection: Connection, settings: Settings, whole: WholeMessage, turn: int
) -> tuple[WholeMessage, int | None]:
    """Add the earlier messages to the history, each under its author. Returns the message and a line's id.

    A bare mention stands for the message before it, so it is returned with that text, and with the id of that line in
    the history. For any other message the id is None.
    """
    if not whole.earlier:
        return whole, None
    message = whole.message
    latest = transcript.latest(connection, message.conversation, 1)
    position = min(latest[0].turn, turn - 1) if latest else 0
    quoted = None
    text = message.text
    for line in whole.earlier:
        if is_left_out(connection, line):  # its author may have been erased while the files were read
            continue
        fields = {"user_id": line.user.id, "author": line.user.name, "text": line.text, "external_id": line.id}
        fields["role"] = "user"
        is_staff = line.user.is_among([*settings.staff.members, *settings.staff.escalate_to])
        if is_staff and line.user.id != message.user.id:
            fields |= {"role": "assistant", "author": STAFF, "author_id": line.user.id}
        line_id = transcript.add_outside_runs(
            connection, message.conversation, message.audience, turn=position, **fields
        )
        if not (message.text or message.attachments):
            quoted = line_id
            text = line.text
    return replace(whole, message=message.model_copy(update={"text": text})), quoted


def with_language(connection: Connection, whole: WholeMessage, turn: int, of_documents: Sequence[str]) -> WholeMessage:
    """Give a message whose language is not clear, such as "ok", that of its author's message before.

    Failing that, it gets the language of the documents, if they are all in one.
    """
    message = whole.message
    if message.user.language:
        return whole
    earlier = [run.language for run in runs.latest_of(connection, message.conversation, message.user.id, turn, 1)]
    language = next(filter(None, earlier), of_documents[0] if len(of_documents) == 1 else "")
    if not language:
        return whole
    user = message.user.model_copy(update={"language": language})
    return replace(whole, message=message.model_copy(update={"user": user}))
