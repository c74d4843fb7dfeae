"""One execution of a flow, and what it needs from outside."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...config.schema import Limits
from ...memory.messages import Message, User, new_id
from ...memory.runs import Checkpoint
from .context import Context, Scope
from .errors import FlowError
from .hooks import Hook, Hooks, around
from .journal import Journal
from .state import State, check_size, decode, encode

if TYPE_CHECKING:
    from ...memory.knowledge.embedder import Embedder
    from ...memory.knowledge.index import Index
    from ..models.model import Model
    from ..tools.tool import Tool
    from .graph import Flow


@dataclass
class Services:
    """What a Bot lends to each of its runs. The defaults are those of a plain script."""

    model: "Model | None" = None
    index: "Index | None" = None
    embedder: "Embedder | None" = None
    tools: Mapping[str, "Tool"] = field(default_factory=dict[str, "Tool"])
    hooks: Hooks = field(default_factory=dict[str, tuple[Hook, ...]])
    limits: Limits = field(default_factory=Limits)
    window: int = 10
    serves_customers: bool = False
    """Then an agent whose model fails apologises and alerts staff. In a script it raises."""
    admit_model_turn: Callable[[User], None] = lambda _: None

    def embedder_in_use(self) -> "Embedder":
        from ...memory.knowledge.embedder import LocalEmbedder

        return self.embedder or LocalEmbedder()


async def _keep_nothing(steps: list[Checkpoint]) -> list[Checkpoint]:
    for step in steps:
        if step.kind in ("approval", "ask"):
            raise FlowError("it waits for a person, which needs a Bot. Use Bot(flow), and Chat in tests.")
    return []


@dataclass
class Run:
    state: State
    services: Services = field(default_factory=Services)
    user: User = field(default_factory=lambda: User(id="local:user", name="user"))
    id: str = field(default_factory=new_id)
    journal: Journal = field(default_factory=lambda: Journal(_keep_nothing))
    turns: Sequence[Sequence[Message]] = ()
    """The conversation's earlier turns, oldest first."""
    awaiting: Sequence[str] = ()
    """The asker's other requests in this conversation that wait for approval."""
    latest_state: State = field(default_factory=State)
    """As it stood when the run ended or paused."""
    has_called_model: bool = False

    async def execute(self, flow: "Flow") -> State:
        """The final state. Raises Paused or NodeFailed, and may then be called again."""
        given = encode(self.state)
        check_size(given, self.services.limits.state_bytes)
        scope = Scope(tools=self.services.tools, hooks=self.services.hooks, outputs=flow.all_outputs())
        ctx = Context(self, scope.inside(flow), "", given)
        self.latest_state = ctx.state
        await around(ctx, "turn", "", lambda _: ctx.guarded(flow.walk(ctx)))
        return decode(encode(ctx.state))

    def window(self, turns: int) -> list[Message]:
        return [message for turn in (self.turns[-turns:] if turns else ()) for message in turn]

    def sources_of(self, text: str) -> list[str]:
        """The sources of each agent's answer that the text holds. A replaced answer leaves none behind."""
        cited = [answer for answer in self.journal.values("citation") if answer["text"] in text]
        return list(dict.fromkeys(source for answer in cited for source in answer["sources"]))
