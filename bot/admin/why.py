"""The commands `why` and `retract`, which explain and withdraw the answer to one message."""

from sqlalchemy import Connection

from ...agents.flow.reply import passages_used
from ...config.errors import SaysoError
from ...config.platforms import LinkedMessage, all_platforms
from ...config.schema.settings import Settings
from ...config.wording import Wording
from ...memory.history import transcript
from ...memory.messages import Outgoing
from ...memory.queues import inbox, outbox
from ...memory.records import facts, runs, usage
from ...memory.records.runs import StoredRun
from .. import webhooks
from ..formatting import as_shown, clock, shortened, visible
from ..handovers import known
from . import run_trace

_NEVER_SEEN = (
    "I have no record of that message. I take mentions, direct messages and an asker's later messages in their thread; "
    "never other bots. If it was one of those, `sayso doctor` checks that I can read there."
)
_REASONS = {
    "with staff": "Not answered, because staff had taken over the conversation.",
    "paused": "Not answered, because the bot was paused.",
    "handed over": "It was handed over to staff.",
    "unanswered": "Not answered: the bot was not mentioned, and had nothing to offer. Staff get it, if there are any.",
    "chatter": "Taken as talk that is no business of support.",
    "smalltalk": "Taken as a greeting or a thank-you.",
    "attachment": "It held only files that could not be used.",
    "status": "It asked for news while staff had the conversation, and was told so.",
    "offered": "The closest passage was offered, with no claim that it answers the question.",
    "declined": "Declined: nothing that it found answers the question.",
}


def _parse_link(link: str) -> LinkedMessage:
    for platform in all_platforms():
        linked = platform.parse_link(link) if platform.parse_link else None
        if linked:
            return linked
    raise SaysoError("Give the message's link (Copy link in its menu), or a run's id from `sayso runs --all`.")


def _run_of(connection: Connection, link: str) -> StoredRun:
    """Find the run for the link of a question or of its answer, or for a run's id.

    If there is none, raises SaysoError with the reason.
    """
    run = runs.find(connection, id=link)
    if run:
        return run
    linked = _parse_link(link)
    event = inbox.find(connection, linked.incoming_id)
    if event and "ignored" in event.body:
        raise SaysoError(f"It was ignored, because {event.body['ignored']}.")
    # A question has an event, which debounce may have joined to another turn. An answer is found in the outbox.
    turn = event.body.get("joined", event.id) if event else outbox.turn_of_post(connection, linked.posted_id)
    run = runs.find(connection, turn=turn) or runs.find(connection, id=transcript.run_of_turn(connection, turn))
    if run:
        return run
    if event:
        is_waiting = inbox.is_pending(connection, event.id)
        raise SaysoError("It is waiting for its turn." if is_waiting else "It was too long, or has been erased.")
    raise SaysoError(_NEVER_SEEN)


def why(connection: Connection, link: str) -> str:
    """Explain how the linked message was answered: the path, the passages, the tool calls and the model."""
    run = _run_of(connection, link)
    trace = run_trace.of(connection, run)
    path = [f"{step.name} ({step.action})" if step.action else step.name for step in trace.steps]
    waiting = [f"{name} (waiting)" for name in trace.waits_at if name]
    lines = [
        f"Run {run.id}, {run.status}. Asked by {visible(run.user.label)} at {clock(run.created)}:",
        f"  {shortened(str(run.state.get('input', '')), 300)}",
        _REASONS.get(trace.outcome or "", ""),
        *(f"Asked for a person: {cause}" for cause in trace.escalations),
        run.error and f"Error: {run.error}",
        f"Path: {' → '.join(path + waiting)}" if path else "",
        *(
            f"Passage {hit['score']:.2f}  {visible(hit['source'])}  {shortened(hit['quote'], 100)}"
            for hit in trace.passages
        ),
        *(f"Searched again for: {shortened(query, 200)}" for query in trace.searches),
        *(f"File not read: {file['name']}. It {file['problem']}" for file in trace.files if "problem" in file),
        *(
            f"Held back: {shortened(held['text'], 600)}\n  Unfounded: {shortened('; '.join(held['unfounded']), 600)}"
            for held in trace.held_back
        ),
        *(f"Tool: {call['name']} {shortened(as_shown(call['arguments']), 200)}" for call in trace.calls),
        *(f"{'Kept' if fact['text'] else 'Removed'} a fact on: {visible(fact['topic'])}" for fact in trace.facts),
        f"Model: {', '.join(trace.models) or 'none'}. Tokens: {trace.tokens[0]} in, {trace.tokens[1]} out.",
        f"Time: {trace.seconds:.2f} s" if trace.seconds else "",
    ]
    return "\n".join(line for line in lines if line)


def retract(connection: Connection, settings: Settings, link: str) -> str:
    """Replace the linked answer by a retraction, in the chat and in the history, and count its question as a gap."""
    from ...memory.knowledge import retractions

    run = _run_of(connection, link)
    turn = transcript.last_turn_with_message(connection, run)
    if turn is None:
        raise SaysoError("I said nothing to that message.")
    wording = settings.wording.to(run.user)
    for entry in outbox.of_turn(connection, turn):
        if entry.lane == run.place and entry.kind in ("post", "replace") and not entry.message.verbatim:
            outbox.edit(connection, run.place, entry.target or entry.key, Outgoing(text=wording.retracted), run.owner)
    retractions.add(connection, run.id, passages_used(runs.saved_steps(connection, run.id)))
    topics = retract_in_history(connection, wording, run)
    webhooks.gap_found(connection, settings, run, "retracted")
    return (
        "Retracted. The message now says so, and the question is among the gaps. Mend its source too. "
        "Until that changes, its passages are not used for such a question."
    ) + (f" Facts removed with it: {len(topics)}." if topics else "")


def retract_in_history(connection: Connection, wording: Wording, run: StoredRun) -> list[str]:
    """Replace a run's answer by a retraction wherever the bot remembers it. Returns the topics of the facts removed."""
    turn = transcript.last_turn_with_message(connection, run)
    if turn is None:
        return []
    transcript.retract(connection, run.conversation, turn, wording.to(run.user).retracted)
    usage.drop_cached(connection, run.user.id)
    runs.note(connection, run.id, outcome="retracted", is_gap=True, is_helpful=None)
    topics = facts.drop_of_run(connection, run.id)
    known.drop_what_is_gone(connection)
    return topics
