"""Screens a message before the flow runs, and handles those that must not reach the flow."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from sqlalchemy import Connection

from ...agents import intents
from ...agents.intents import NOT_SOLVED, SMALLTALK
from ...config.addresses import channel_of
from ...config.schema.settings import Settings
from ...config.wording import Wording, filled
from ...memory import attachments, checkpoints
from ...memory.checkpoints import AttachedFile, Checkpoint, Escalation, Sorted
from ...memory.history import transcript
from ...memory.messages import STAFF, Incoming, Message, Outgoing, User
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import asks, flags, handovers, runs, usage
from ...memory.records.handovers import Handover
from ...memory.records.runs import StoredRun
from ..approvals import questions
from ..handovers import lifecycle as handover_lifecycle
from . import escalation, overheard
from .intake import WholeMessage, is_left_out

MOST_FILES_NAMED = 10
BLOCKED = "this person is blocked"

_CAUSES = {
    "handed over": handover_lifecycle.ASKS_FOR_A_PERSON["cause"],
    "paused": "the bot is paused",
    "status": "the customer asks for news",
    "attachment": "the customer has sent a file",
}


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
    return BLOCKED


def is_takeover(connection: Connection, settings: Settings, message: Incoming, turn: int) -> bool:
    """Whether this message is from staff to a customer. If so, record the takeover and finish the event.

    A message that mentions the bot is not one, because staff are then asking the bot.
    """
    staff = settings.staff
    members = settings.support_staff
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


def screen(
    connection: Connection, settings: Settings, event: Event, whole: WholeMessage, quoted: int | None
) -> list[Checkpoint] | None:
    """Handle a message that must not reach the flow, and return None. Otherwise return the run's first steps.

    The flow does not get a takeover, a conversation that staff have, a message to someone else, talk in a channel, a
    message during a pause, a request for a person, or one that is only files that cannot be used.
    """
    message = whole.message
    if is_takeover(connection, settings, message, event.id):
        return None
    latest = handovers.latest_in(connection, message.conversation)
    handover = latest if latest and latest.is_open else None
    is_for_others = _is_for_others(connection, event, message)
    why = None if is_for_others else escalation.for_message(connection, settings, event, whole, latest)
    passed_to = "" if handover else overheard.pass_on(connection, settings, whole, event.id)
    if is_for_others and handover is None:
        overheard.ignore(connection, whole, event.id, "it speaks to someone else, and not to the bot", bool(passed_to))
        return None
    is_uninvited = not (handover or why) and overheard.is_uninvited(connection, settings, message)
    if is_for_others or (handover and handover.silences_bot):
        outcome = "with staff"
    elif is_uninvited and not overheard.is_for_support(settings, whole):
        if message.opens or not transcript.latest(connection, message.conversation, 1):
            overheard.ignore(connection, whole, event.id, "it is neither a question nor a problem", bool(passed_to))
            return None
        outcome = "chatter"  # it is kept, in case the thread goes to staff
    else:
        outcome = _outcome(connection, settings, event, whole, handover, is_uninvited)
    if outcome:
        run = _record(connection, settings, event, whole, quoted, outcome, handover)
        if run and not is_for_others:
            _respond(connection, settings, run, whole, outcome, why, handover)
        return None
    if not (handover or is_uninvited):  # staff get the file itself
        unread = [file for file in whole.files if "problem" in file]
        tell_of_unread(connection, settings.wording.to(message.user), message, event.id, unread)
    return _first_steps(settings, event.id, whole, why, is_uninvited, passed_to == "own")


def _first_steps(
    settings: Settings, turn: int, whole: WholeMessage, why: Escalation | None, is_uninvited: bool, is_passed_on: bool
) -> list[Checkpoint]:
    """Return the steps that record what is known of a message, and hand it over if a rule says so."""
    rule = settings.staff.rules.get(whole.triaged.rule)
    facts = {
        "is_uninvited": is_uninvited,
        "is_problem": is_uninvited and overheard.is_problem(settings, whole),
        "is_chatter": whole.triaged.is_chatter(is_uninvited) and not whole.message.is_forum_post,
        "is_remark": whole.intent in (*NOT_SOLVED, "yes", "status", "person"),
        "is_passed_on": is_passed_on,
        "is_not_solved": whole.intent in NOT_SOLVED,
        "is_smalltalk": whole.intent in SMALLTALK and not whole.files,
        "offers_person": bool(rule and rule.action == "offer"),
    }
    found = cast(Sorted, {name: True for name, holds in facts.items() if holds})
    steps = [checkpoints.SORTED.at(str(turn), found)] if found else []
    return [*steps, checkpoints.ESCALATION.at(str(turn), why)] if why else steps


def _record(
    connection: Connection,
    settings: Settings,
    event: Event,
    whole: WholeMessage,
    quoted: int | None,
    outcome: str,
    handover: Handover | None,
) -> StoredRun | None:
    """Store a message as a finished run, and forward it. Returns None if its author is over the rate limit."""
    message = whole.message
    run = runs.create(connection, event.id, message, {"input": whole.input}, quoted)
    limit = None if handover or outcome == "chatter" else _exceeded_rate(connection, settings, run)
    if limit:
        _say(connection, message, event.id, filled(settings.wording.to(message.user).too_fast, limit=limit))
    runs.note(connection, run.id, status="done", outcome="failed" if limit else outcome)
    add_to_history(connection, settings, run, event.id, whole, quoted)
    inbox.finish(connection, event.id)
    return None if limit else run


def _respond(
    connection: Connection,
    settings: Settings,
    run: StoredRun,
    whole: WholeMessage,
    outcome: str,
    why: Escalation | None,
    handover: Handover | None,
) -> None:
    """Do what is left to do for a message that the flow does not get."""
    wording = settings.wording.to(run.user)
    if outcome == "with staff":
        asks.drop_free_text_question(connection, run.conversation)
    elif outcome in ("chatter", "smalltalk"):
        if whole.intent == "solved":
            runs.clear_staff_due(connection, run.conversation)
    elif outcome == "attachment" and handover is None:
        tell_of_unread(connection, wording, run, run.turn, whole.files)
    elif outcome == "paused" and not settings.staff.channel:
        _say(connection, run, run.turn, wording.paused)
    elif outcome != "paused" or handover is None or handover.status == "handed back":
        why = why or {"cause": _cause(outcome, whole), "priority": "normal"}
    if why:
        handover_lifecycle.request(connection, settings, run, run.turn, why)


def _cause(outcome: str, whole: WholeMessage) -> str:
    if outcome == "handed over" and whole.intent == "upset":
        return "the customer is upset"
    return _CAUSES[outcome]


def _is_for_others(connection: Connection, event: Event, message: Incoming) -> bool:
    """Whether the asker is speaking to someone else. A name may also be the answer to the bot's question."""
    if message.addressed or not message.is_for_others:
        return False
    question = questions.question_answered_by(connection, message, event.created)
    return question is None or intents.is_question(message.text)


def add_to_history(
    connection: Connection, settings: Settings, run: StoredRun, turn: int, whole: WholeMessage, quoted: int | None
) -> None:
    """Add the asker's message to the history, and its files to the run. If staff have the conversation, they get it.

    A message that is `quoted` is in the history already, under its author.
    """
    if quoted is None:
        text = attachments.with_files(whole.message.text, whole.files)
        transcript.add(connection, run, turn, Message(role="user", text=text), whole.files_to_keep(settings))
    handover_lifecycle.customer_wrote(connection, settings, run.conversation, whole.needs_answer)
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
    connection: Connection,
    settings: Settings,
    event: Event,
    whole: WholeMessage,
    handover: Handover | None,
    is_uninvited: bool,
) -> str | None:
    """The outcome to record for a message that is handled without the flow. None if the flow is to run."""
    message = whole.message
    if flags.is_paused(connection, message.place):
        if not whole.needs_answer and handover is None:
            return "smalltalk"
        return "chatter" if is_uninvited and whole.triaged.is_chatter(True) else "paused"
    if settings.staff.channel and escalation.wants_person(connection, event, whole):
        return "handed over"
    if handover and whole.intent == "status" and not questions.question_answered_by(connection, message, event.created):
        return "status"
    if is_uninvited:
        return None
    if whole.files and not message.text:
        is_of_use = any("problem" not in file for file in whole.files)
        if not is_of_use or questions.question_answered_by(connection, message, event.created):
            return "attachment"
    return None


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
        fields |= transcript.files_column(WholeMessage(line).files_to_keep(settings))
        fields["role"] = "user"
        is_staff = line.user.is_among(settings.support_staff)
        if is_staff and line.user.id != message.user.id:
            fields |= {"role": "assistant", "author": STAFF, "author_id": line.user.id, "staff_name": line.user.name}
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
