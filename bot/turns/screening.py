"""Screens a message before the flow runs, and handles those that must not reach the flow."""

from collections.abc import Sequence

from sqlalchemy import Connection

from ...agents import intents
from ...agents.flow.reply import recorded_replies
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...config.wording import filled
from ...memory.history import transcript
from ...memory.messages import Incoming, Message, Outgoing, User
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import asks, flags, handovers, runs, tombstones, usage
from ...memory.records.runs import StoredRun
from ..approvals import questions
from ..handovers import lifecycle as handover_lifecycle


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
    connection: Connection, settings: Settings, event: Event, message: Incoming, quoted: int | None
) -> bool:
    """Handle a message that must not reach the flow. Returns True if it did, and the flow is not to run.

    The cases are a takeover, a conversation that staff have, a pause, a request for a person, and an attachment with no
    text.
    """
    if is_takeover(connection, settings, message, event.id):
        return True
    handover = handovers.open_in(connection, message.conversation)
    is_silenced = bool(handover and handover.silences_bot)
    outcome = _outcome(connection, settings, event, message, is_silenced)
    if outcome is None:
        if message.has_attachments:
            _say(connection, message, event.id, settings.wording.attachment)
        return False
    run = runs.create(connection, event.id, message, {"input": message.text}, quoted)
    if handover is None:
        limit = _exceeded_rate(connection, settings, run)
        if limit:
            outcome = "failed"
            _say(connection, message, event.id, filled(settings.wording.too_fast, limit=limit))
    runs.note(connection, run.id, status="done", outcome=outcome)
    add_to_history(connection, run, event.id, message, quoted)
    inbox.finish(connection, event.id)
    if outcome == "with staff":
        asks.drop_free_text_question(connection, message.conversation)
    elif outcome == "attachment":
        _say(connection, message, event.id, settings.wording.attachment)
    elif outcome == "paused" and not settings.staff.channel:
        _say(connection, message, event.id, settings.wording.paused)
    elif outcome == "handed over" or (outcome == "paused" and (not handover or handover.status == "handed back")):
        reason = "the bot is paused" if outcome == "paused" else "the customer asks for a person"
        handover_lifecycle.request(connection, settings, run, event.id, reason)
    handover_lifecycle.customer_wrote(connection, settings, message)
    return True


def add_to_history(connection: Connection, run: StoredRun, turn: int, message: Incoming, quoted: int | None) -> None:
    """Add the asker's message to the history, unless it is `quoted`, and so is there already under its author."""
    if quoted is None:
        transcript.add(connection, run, turn, Message(role="user", text=message.text))


def _exceeded_rate(connection: Connection, settings: Settings, run: StoredRun) -> int | None:
    """Count a message towards the rate limit. Returns the limit if it is exceeded, and otherwise None.

    The `rate_limiting` middleware wraps the flow, so it cannot count the messages that never reach the flow.
    """
    layer = settings.enabled_middleware("rate_limiting")
    if layer is None or usage.admit(connection, "messages", run.user.id, run.id, layer.rpm):
        return None
    return layer.rpm


def _outcome(
    connection: Connection, settings: Settings, event: Event, message: Incoming, is_silenced: bool
) -> str | None:
    """The outcome to record for a message that is handled without the flow. None if the flow is to run."""
    if is_silenced:
        return "with staff"
    if flags.is_paused(connection, message.place):
        return "paused"
    if settings.staff.channel and _wants_person(connection, settings, event, message):
        return "handed over"
    return "attachment" if message.has_attachments and not message.text else None


def _wants_person(connection: Connection, settings: Settings, event: Event, message: Incoming) -> bool:
    """Whether the message asks for a person, or accepts the offer of one, and does not answer an open question."""
    if intents.asks_for_person(message.text, settings.wording.person_label):
        question = questions.question_answered_by(connection, message, event.created)
        return not (question and (question.choices or intents.could_name_a_department(message.text)))
    if not intents.agrees(message.text) or asks.unanswered(connection, message.conversation):
        return False
    return _has_just_declined(connection, message.conversation)


def _has_just_declined(connection: Connection, conversation: str) -> bool:
    """Whether the conversation's last message is a reply that declined, and so offered a person."""
    for last in transcript.latest(connection, conversation, 1):
        replies = recorded_replies(runs.saved_steps(connection, last.run_id))
        return any(reply.outcome == "declined" and reply.text == last.text for reply in replies)
    return False


def _say(connection: Connection, message: Incoming, turn: int, text: str) -> None:
    outbox.post(connection, message.place, Outgoing(text=text), Owner(message.user.id), turn)


def with_thread(connection: Connection, message: Incoming, earlier: Sequence[Incoming]) -> tuple[Incoming, int | None]:
    """Add a thread's earlier messages to the history, each under its author. Returns the message and a line's id.

    A bare mention stands for the message before it, so it is returned with that text, and with the id of that line in
    the history. For any other message the id is None.
    """
    quoted = None
    text = message.text
    for line in earlier:
        if is_erased(connection, line) or flags.is_blocked(connection, line.user.id):
            continue
        fields = {"user_id": line.user.id, "author": line.user.name, "text": line.text, "external_id": line.id}
        line_id = transcript.add_outside_runs(
            connection, message.conversation, message.audience, turn=0, role="user", **fields
        )
        if not message.text:
            quoted = line_id
            text = line.text
    if quoted:
        message = message.model_copy(update={"text": text})
    return message, quoted


def is_erased(connection: Connection, message: Incoming, clock_offset: float = 0) -> bool:
    """Whether a message that comes late was written before its author was forgotten."""
    erased = tombstones.time_of(connection, "person", message.user.id)
    return erased is not None and message.sent is not None and message.sent - clock_offset < erased
