"""One execution of a flow, and what it needs from outside."""

import asyncio
import itertools
import math
import re
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ...config.schema.rag import RagSettings
from ...config.schema.settings import Limits
from ...config.schema.staff import Account
from ...config.wording import Wording
from ...memory import checkpoints
from ...memory.checkpoints import (
    Checkpoint,
    Escalation,
)
from ...memory.messages import Image, Message, User, new_id
from ...memory.records.facts import KnownFact
from ..intents import Intents, Recognised
from .context import Context
from .deadlines import Deadlines
from .errors import FlowError
from .hooks import Hook, Hooks, around, hooks_for
from .in_flight import Attempt
from .journal import Journal
from .node import interpret
from .state import Encoded, State, check_size, decode, encode

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Embedder
    from ...memory.knowledge.retractions import Retractions
    from ...memory.knowledge.saved_answer_search import SavedAnswers
    from ...memory.knowledge.search.hybrid import Searchable, SearchResult
    from ..models.model import Model
    from ..tools.tool import Tool
    from .graph import Flow


@asynccontextmanager
async def _unwatched(attempt: Attempt) -> AsyncGenerator[None]:
    """Close the attempt as soon as its block ends. This is for scripts, where nothing awaits late results."""
    try:
        yield
    finally:
        attempt.close()


@dataclass(frozen=True, eq=False)
class Services:
    """The model, documents, tools and settings that a Bot gives its runs. The defaults suit a plain script."""

    model: "Model | None" = None
    index: "Searchable | None" = None
    saved_answers: "SavedAnswers | None" = None
    retractions: "Retractions | None" = None
    embedder: "Embedder | None" = None
    intents: Intents = field(default_factory=Intents)
    tools: Mapping[str, "Tool"] = field(default_factory=dict[str, "Tool"])
    hooks: Hooks = field(default_factory=dict[str, tuple[Hook, ...]])
    outer_hooks: Hooks = field(default_factory=dict[str, tuple[Hook, ...]])
    inner_hooks: Hooks = field(default_factory=dict[str, tuple[Hook, ...]])
    mcp_tools: Callable[[], Mapping[str, "Tool"]] = dict[str, "Tool"]
    deps: Any = None
    mask: Sequence[re.Pattern[str]] = ()
    limits: Limits = field(default_factory=Limits)
    wording: Wording = field(default_factory=Wording)
    rag: RagSettings = field(default_factory=RagSettings)
    window: int = 10
    """How many earlier turns `ctx.history` holds."""
    keeps_facts: bool = True
    fact_budget: int = 2000
    """How many characters of facts a prompt holds."""
    serves_customers: bool = False
    """If true, an agent whose model fails apologises and alerts staff. Otherwise, as in a script, it raises."""
    attempting: Callable[[Attempt], AbstractAsyncContextManager[object]] = _unwatched
    """Surrounds each attempt at a `once` step, and closes it when its work has ended."""
    admit_model_turn: Callable[["Run"], Awaitable[None]] = lambda _: asyncio.sleep(0)
    """Called before a turn's first model call. It raises if a limit on model use is reached."""

    async def search(
        self,
        text: str,
        top_k: int | None = None,
        history: Sequence[Message] = (),
        place: str = "",
        is_for_model: bool = False,
        scopes: Collection[str] = (),
    ) -> "SearchResult":
        """Search the documents and the saved answers, leaving out what has been retracted for such a question.

        A saved answer that matches comes first. A model also gets those that are only near. One that was saved for an
        account or a person is found only with that among `scopes`.
        """
        from ...memory.knowledge.search.hybrid import SearchResult

        if self.index:
            found = await self.index.search(text, top_k, history, place)
        else:
            found = SearchResult([], declined=True)
        if self.saved_answers:
            found = await self.saved_answers.before(found, text, top_k, is_for_model, scopes)
        if self.retractions:
            found = await self.retractions.without_retracted(found, text)
        return found

    async def recognise(self, text: str) -> Recognised:
        """Recognise a message's intent. A bot without documents loads no embedder for that."""
        return await self.intents.recognise(text, self.embedder if self.index else None)

    def embedder_in_use(self) -> "Embedder":
        """Return the bot's embedder, or else the default local one."""
        from ...memory.knowledge.embedder import LocalEmbedder

        return self.embedder or LocalEmbedder()


async def _keep_nothing(steps: list[Checkpoint]) -> list[Checkpoint]:
    """Stand in for the journal's store in a run with no Bot. Such a run cannot wait for a person."""
    for step in steps:
        if step.kind in ("approval", "ask"):
            raise FlowError("it waits for a person, which needs a Bot. Use Bot(flow), and Chat in tests.")
        if step.kind == "wait":
            raise FlowError("it waits until a time, which needs a Bot. Use Bot(flow), and Chat in tests.")
    return []


@dataclass(frozen=True)
class UnhelpfulAnswer:
    """An answer that did not help the asker: their question, and the fingerprints of the passages that it used."""

    question: str
    passages: Sequence[str]


class PastSearch(NamedTuple):
    """A search of the asker's past, between two Unix times. `shown` are the turns that the model has already."""

    question: str
    shown: Collection[int]
    since: float = -math.inf
    until: float = math.inf
    is_asked_for: bool = False
    """Whether the model has asked, and so gets more than what comes with each message."""


class PastLine(NamedTuple):
    """An older message of the asker's turns."""

    date: str
    by: str
    text: str
    is_customers: bool


class PastEpisode(NamedTuple):
    """An earlier conversation of the asker: what they asked, and how it ended."""

    date: str
    asked: str
    ending: str


class Recollection(NamedTuple):
    """What a search of the asker's past has found, oldest first."""

    lines: Sequence[PastLine] = ()
    episodes: Sequence[PastEpisode] = ()


@dataclass(frozen=True)
class Conversation:
    """What a run knows of the chat in which it takes place. The defaults are those of a plain script."""

    place: str = ""
    account: Account | None = None
    scopes: Sequence[str] = ()
    """The scopes of the saved answers that may be given here, besides those that are for everyone."""
    has_staff: bool = False
    """Whether there is a `staff.channel` to hand over to."""
    is_with_staff: bool = False
    """Whether a hand-over is open."""
    is_uninvited: bool = False
    """Whether the message was taken without a mention, so that the bot speaks only if it has something to offer."""
    turns: Sequence[Sequence[Message]] = ()
    """The earlier turns, oldest first."""
    summary: str = ""
    """A summary of the turns that have left the window."""
    awaiting: Sequence[str] = ()
    """The titles of the asker's other requests in this conversation that wait for approval."""
    instructions: Sequence[str] = ()
    """What each agent is also told: the channel's instructions, and the team's notice."""
    unhelpful: Sequence[UnhelpfulAnswer] = ()
    """The answers in a row, up to the latest, that did not help the asker. The oldest comes first."""
    turn: int = 0
    images: Sequence[Image] = ()
    """The images that came with this turn's message."""
    is_resumed: bool = False
    """Whether this turn continues a run that an earlier turn began."""
    is_unprompted: bool = False
    """Whether this turn comes from a start from outside or from a time that has come, and not from a person."""
    is_from_outside: bool = False
    """Whether an application started the run, so that its `input` is not the customer's."""
    is_dry_run: bool = False
    """In a dry run, each `once` step is skipped."""
    recall: Callable[[PastSearch], Awaitable[Recollection]] | None = None
    """Searches the asker's older messages and conversations."""
    preview: Callable[[str, str], None] | None = None
    """Shows the unfinished answer of the node at a path."""
    always_streams: bool = False
    """Whether `preview` is used even if the model is not set to `stream`."""
    review: Callable[["Run", str, str], Awaitable[str]] | None = None
    """Set in draft mode. Takes a step's key and a text, and returns what may be sent. Raises Paused or Refused."""


@dataclass
class Run:
    """One execution of a flow. `state` is the state that it starts from."""

    state: State
    services: Services = field(default_factory=Services)
    user: User = field(default_factory=lambda: User(id="local:user", name="user"))
    id: str = field(default_factory=new_id)
    journal: Journal = field(default_factory=lambda: Journal(_keep_nothing))
    conversation: Conversation = field(default_factory=Conversation)
    saves_its_end: bool = False
    """Whether its caller stores the journal's unwritten steps as soon as it has ended."""
    latest_state: State = field(default_factory=State)
    """The state as it stood when the run ended or paused."""
    session: Encoded = field(default_factory=Encoded)
    facts: dict[str, KnownFact] = field(default_factory=dict[str, KnownFact])
    """The facts that may be shown here, by topic, the newest first."""
    wake_at: float | None = None
    """The earliest time for which the paused run waits, if it waits for one."""
    _may_call_model: bool = False
    deadlines: Deadlines = field(default_factory=Deadlines)
    tool_calls: Counter[object] = field(default_factory=Counter[object])
    """The number of tool calls in this turn, counted separately for each batch item."""

    async def execute(self, flow: "Flow") -> State:
        """Run the flow inside its `turn` hooks, and return the final state.

        Raises Paused or NodeFailed, and may then be called again to continue.
        """
        given = encode(self.state)
        check_size(given, self.services.limits.state_bytes)
        scope = flow.outermost_scope(self.services)
        ctx = Context(self, scope, "", given, itertools.count(1))
        self.latest_state = ctx.state
        self.tool_calls.clear()

        if not hooks_for(ctx, "turn"):
            await ctx.guarded(flow.walk(ctx))
            return ctx.state
        seconds = self.services.limits.node_seconds

        async def walk(_: Context) -> None:
            with deadline.suspended():  # nodes have deadlines of their own
                await ctx.guarded(flow.walk(ctx))

        with self.deadlines.after(seconds, "a turn hook", is_default=True) as deadline:
            returned: Any = await around(ctx, "turn", "", walk)
        if isinstance(returned, str):
            returned = {"response": returned}
        interpret(ctx, returned)
        ctx.session_copy.close()
        return decode(encode(ctx.state))

    @property
    def wording(self) -> Wording:
        """The fixed sentences, in the asker's language."""
        return self.services.wording.to(self.user)

    async def admit_model_call(self) -> None:
        """Before the turn's first model call, check the limits on model use. Raises if one is reached."""
        if not self._may_call_model:
            await self.services.admit_model_turn(self)
            self._may_call_model = True

    async def hand_over(self, key: str, escalation: Escalation) -> bool:
        """Hand the conversation over to staff, as the step with this key. Returns whether they have it."""
        if not self.conversation.has_staff:
            raise FlowError("it hands over to a person, which needs a Bot with staff.channel.")
        step = checkpoints.ESCALATION.at(key, escalation)
        if self.journal.get(step.key) is None:
            await self.journal.save(step)
        return (checkpoints.DECISION.find(self.journal, step.key) or {}).get("action") == "approve"

    def note_model_text(self) -> None:
        """Record, for draft mode, that anything the run says from here on may contain a model's words."""
        if self.conversation.review and not checkpoints.MODEL_TEXT.is_set(self.journal):
            self.journal.note(checkpoints.MODEL_TEXT.at())

    def window(self, turns: int) -> list[Message]:
        """Return the messages of the conversation's last `turns` turns."""
        if not turns:
            return []
        return [message for turn in self.conversation.turns[-turns:] for message in turn]
