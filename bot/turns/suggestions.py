"""Writes a draft of staff's reply to a customer. It uses the documents and the model, and no tool."""

import logging
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from ...agents import Agent, Flow, FlowError
from ...agents.flow.journal import Journal
from ...agents.flow.reply import final_reply
from ...agents.flow.run import Conversation, Run
from ...config.errors import SaysoError, describe
from ...memory import checkpoints
from ...memory.checkpoints import Checkpoint
from ...memory.database import Database
from ...memory.history import transcript
from ...memory.messages import Message, Outgoing
from ...memory.records import facts, usage
from ...memory.records.facts import KnownFact
from ...memory.records.handovers import Handover
from ..handovers import briefing, known, saving
from ..profile import Profile

AS_STAFF = (
    "You are drafting the next reply of a member of our support staff, who will edit and send it. "
    "Write only that reply, and do not offer to fetch a person."
)

log = logging.getLogger(__name__)


async def suggest(database: Database, profile: Profile, handover: Handover) -> Outgoing | None:
    """Return a draft with its sources, or None if nothing covers the customer's question.

    With no model, the draft is the closest passage.
    """
    question, turns, shown = await database.read(_conversation, handover, profile.widest_window)
    if not question:
        return None
    settings = profile.settings
    first = next(iter(profile.agents), None)
    agent = Agent(first.model, instructions=first.settings.instructions) if first else Agent()
    conversation = Conversation(
        place=handover.place,
        account=settings.account_of(handover.place),
        scopes=saving.scopes_for(settings, handover.customer, handover.place, handover.audience),
        turns=turns,
        instructions=list(filter(None, [settings.for_place(handover.place).instructions, AS_STAFF])),
    )
    # Hooks that guard what is searched or sent to the model still apply. The others are about the customer's turns.
    hooks = {on: own for on, own in profile.services.hooks.items() if on in ("model", "retrieval")}
    services = replace(profile.services, tools={}, hooks=hooks, outer_hooks={}, inner_hooks={}, keeps_facts=False)
    journal = Journal(partial(database.write, _count_tokens))
    run = Run({"input": question}, services, handover.customer, journal=journal, conversation=conversation)
    if settings.memory.facts:
        run.facts = {fact.topic: fact for fact in shown}
    try:
        state = await run.execute(Flow.of(agent))
    except SaysoError as error:
        log.warning("No reply could be suggested: %s", describe(error))
        return None
    reply = final_reply(journal, state["response"])
    if reply.outcome == "answered":
        return Outgoing(text=reply.text, sources=reply.sources)
    if reply.outcome != "offered":
        return None
    hits = [hit for found in checkpoints.LOOKUP.values(journal) for hit in found]
    quoted = next(hit for hit in hits if hit["quote"] in reply.text)
    return Outgoing(text=quoted["quote"], sources=reply.sources)


def _conversation(
    connection: Connection, handover: Handover, window: int
) -> tuple[str, list[list[Message]], list[KnownFact]]:
    """Return the customer's latest question, the conversation so far, and the facts that may be shown in it."""
    asked = briefing.latest_question(connection, handover.conversation)
    turns = transcript.window(connection, handover.conversation, briefing.ANY_TURN, window, handover.customer.id)
    shown = facts.shown_to(connection, known.reader_of(connection, handover))
    return asked.text if asked else handover.question, turns, shown


def _count_tokens(connection: Connection, steps: list[Checkpoint]) -> list[Checkpoint]:
    if any(step.kind in ("approval", "ask") for step in steps):
        raise FlowError("a hook waits for a person, which a suggestion cannot do.")
    for used in checkpoints.USAGE.values(steps):
        usage.record_tokens(connection, 0, "", used["model"], used["tokens"])
    return []
