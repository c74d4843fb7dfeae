"""Plays the conversations of `sayso eval` with the real bot and model, as a dry run in a database of its own."""

import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import Connection

from ...adapters.local import PlaygroundAdapter
from ...agents.flow.run import Services
from ...agents.nodes import document_search, talk_to_person
from ...agents.nodes.model_rounds import REWRITES
from ...config.addresses import PLAYGROUND
from ...config.schema.observability import ObservabilitySettings
from ...memory import checkpoints
from ...memory.knowledge.search.hybrid import Searchable, SearchResult
from ...memory.messages import Message, User
from ...memory.queues import outbox
from ...memory.queues.outbox import OutboxEntry
from ...memory.records import handovers, runs
from ..admin import run_trace
from ..local.session import LocalSession
from ..profile import Profile
from ..runtime.runtime import Runtime, open_runtime
from .expectations import Conversation, Observed, Turn

MOST_ENTRIES = 1000


@dataclass
class _AsInChannel:
    """An index that answers each search as if it came from one channel."""

    index: Searchable
    channel: str
    languages: Sequence[str] = ()

    async def search(
        self, text: str, top_k: int | None = None, history: Sequence[Message] = (), place: str = ""
    ) -> SearchResult:
        found = await self.index.search(text, top_k, history, self.channel)
        self.languages = self.index.languages
        return found

    async def check(self) -> str:
        return await self.index.check()


@asynccontextmanager
async def rehearsing(profile: Profile, knowledge: Services, channel: str, count: int) -> AsyncGenerator[Runtime]:
    """Run the bot on the playground, for `count` conversations that are numbered from 1.

    It searches the real bot's `knowledge`. It stores nothing there, connects to no platform, and exports no trace.
    """
    settings = profile.settings
    in_channel = settings.for_place(channel).model_copy(update={"draft": False, "answer": "mention"})
    with tempfile.TemporaryDirectory(prefix="sayso-eval-") as folder:
        changes = {
            "data_dir": Path(folder),
            "database": None,
            "http": None,
            "observability": ObservabilitySettings(),
            "rag": settings.rag.model_copy(update={"enabled": False}),
            "channels": {f"{PLAYGROUND}:{number}": in_channel for number in range(1, count + 1)},
        }
        services = replace(
            profile.services,
            index=knowledge.index and _AsInChannel(knowledge.index, channel),
            saved_answers=knowledge.saved_answers,
            retractions=knowledge.retractions,
        )
        rehearsed = replace(profile, settings=settings.model_copy(update=changes), services=services)
        async with open_runtime(rehearsed, [PlaygroundAdapter()], 0, is_service=False, is_demo=False) as runtime:
            await runtime.start()
            yield runtime


@dataclass
class _Seen:
    """What a conversation had come to before its current turn."""

    entries: set[int] = field(default_factory=set[int])
    steps: set[tuple[str, str]] = field(default_factory=set[tuple[str, str]])


async def play(runtime: Runtime, number: int, conversation: Conversation) -> list[Observed]:
    """Play one conversation as a new customer, and return what came of each turn."""
    session = runtime.session(PLAYGROUND)
    customer = User(id=f"{PLAYGROUND}:customer{number}", name="customer")
    seen = _Seen()
    observed: list[Observed] = []
    for turn in conversation.turns:
        problem = await _take(session, turn, customer, str(number))
        await session.settle()
        result = await runtime.database.read(_observe, f"{PLAYGROUND}:{number}", customer, seen)
        observed.append(replace(result, problem=problem or result.problem))
    return observed


async def _take(session: LocalSession, turn: Turn, customer: User, name: str) -> str:
    """Send the turn's message, or press its button. Returns what went wrong, if anything."""
    if turn.say is not None:
        await session.send(turn.say, customer, name)
        return ""
    found = await session.find_button(turn.press or "", name)
    if found is None:
        return f'there is no button "{turn.press}"'
    entry, button = found
    await session.press(entry, button, await session.stand_in(entry, customer))
    return ""


def _observe(connection: Connection, place: str, customer: User, seen: _Seen) -> Observed:
    """Return what has happened in a conversation since `seen`, and bring that up to date."""
    posted = [entry for entry in outbox.latest_in(connection, place, MOST_ENTRIES) if entry.id not in seen.entries]
    seen.entries.update(entry.id for entry in posted)
    to_customer = sorted(filter(_is_for_the_customer, posted), key=lambda entry: entry.id)
    tools: list[str] = []
    problem = ""
    for past in runs.latest_of(connection, place, customer.id, 2**31 - 1, MOST_ENTRIES):
        steps = [step for step in runs.saved_steps(connection, past.id) if (past.id, step.key) not in seen.steps]
        seen.steps.update((past.id, step.key) for step in steps)
        tools += [step.value["name"] for step in steps if step.kind in ("tool", "tool error")]
        tools += [request["title"] for request in checkpoints.TOOL_APPROVAL.values(steps)]
        tools += [document_search.NAME for _ in run_trace.searches_in(steps)]
        calls = [call for answer in checkpoints.MODEL.values(steps) for call in answer["tool_calls"]]
        tools += [call["name"] for call in calls if call["name"] == talk_to_person.NAME]
        errors = [*checkpoints.ALERT.values(steps), runs.get(connection, past.id).error if steps else None]
        if len(checkpoints.HELD_BACK.values(steps)) > REWRITES:  # the passage that is then offered might pass
            unfounded = "; ".join(checkpoints.HELD_BACK.values(steps)[-1]["unfounded"])
            errors.append(f"failed the check twice, last for {unfounded}")
        problem = problem or next(filter(None, errors), "")
    return Observed(
        text="\n".join(entry.message.text for entry in to_customer),
        sources=[source.source for entry in to_customer for source in entry.message.sources],
        tools=tools,
        is_handed_over=handovers.open_in(connection, place) is not None,
        problem=problem,
    )


def _is_for_the_customer(entry: OutboxEntry) -> bool:
    return entry.kind in ("post", "replace") and not entry.message.verbatim
