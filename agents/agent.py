"""Agent: answers from the conversation, the documents and its tools."""

from collections.abc import Sequence
from typing import Any

from ..config.graph_schema import AgentSettings
from ..config.validation import validated
from ..memory.messages import Source
from ..memory.runs import Checkpoint
from .answering import ACTED_WITHOUT_MODEL, Answering, Reply, report_failure
from .flow.context import Context
from .flow.graph import Flow
from .flow.node import Node
from .judge import Judge
from .models.factory import as_model
from .models.model import Model, ModelError
from .tools.tool import as_tools

GROUNDED = (
    "Every fact in the output is supported by the sources or the conversation, and it answers the message. "
    "A greeting, a question back, or saying that it does not know scores 1."
)


class Agent(Node):
    """With no model, here or on the bot, it quotes the best passage and writes nothing of its own."""

    kind = "agent"
    replays = True
    answers = True

    def __init__(self, llm: Any = None, *, model: Any = None, tools: Sequence[Any] = (), **settings: Any) -> None:
        self.model = as_model(llm or model)
        self.settings = validated(AgentSettings, settings)
        self.tools = as_tools(tools)
        self.actions = frozenset([None, *self.settings.actions])
        self._judge = None
        if self.settings.judge:
            self._judge = Judge(Agent(self.model, tools=tools, **settings | {"judge": False}), GROUNDED, attempts=2)

    def outputs(self, name: str) -> list[str]:
        return [name]

    async def ask(self, text: str) -> str:
        """One question, with no bot, documents or history."""
        return (await Flow.of(self).run({"input": text}))["response"]

    async def __call__(self, ctx: Context) -> str | None:
        model = self.model or ctx.run.services.model
        if self._judge and model:
            reply = await self._judged(ctx, self._judge, model)
        else:
            reply = await Answering(ctx, self.settings, self.tools).reply(model)
        sources = [{key: hit[key] for key in Source.model_fields if hit.get(key)} for hit in reply.sources]
        said = {"text": reply.text, "sources": sources, "outcome": reply.outcome}
        ctx.run.journal.note(Checkpoint(f"{ctx.path}!citation", "citation", said))
        ctx.state["response"] = ctx.state[ctx.scope.names[-1]] = reply.text
        return reply.action

    async def _judged(self, ctx: Context, judge: Judge, model: Model) -> Reply:
        """An answer that fails, or cannot be checked, gives way to what the agent would say with no model."""
        try:
            best = await judge.best_draft(ctx, model)
        except ModelError as error:
            await report_failure(ctx, error)
        else:
            ctx.state[judge.settings.into] = best.verdict.score
            if best.verdict.score >= judge.settings.threshold:
                said = [step.value for step in ctx.run.journal.below(best.path) if step.kind == "citation"]
                outcome = said[-1].get("outcome", "answered") if said else "answered"
                return Reply(best.state["response"], action=best.ended.action, outcome=outcome)
        if any(step.key.endswith("!call") for step in ctx.run.journal.below(ctx.path)):
            return ACTED_WITHOUT_MODEL
        return await Answering(ctx, self.settings, self.tools).reply(None)
