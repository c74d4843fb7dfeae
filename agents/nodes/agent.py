"""Agent: answers from the conversation, the documents and its tools."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...config.schema.graph import AgentSettings
from ...config.schema.validation import validated
from ...memory import checkpoints
from ..flow.context import Context
from ..flow.graph import Flow
from ..flow.node import Node
from ..flow.reply import Reply, recorded_replies
from ..models.factory import as_model
from ..models.model import Model, ModelError
from ..tools.tool import as_tools
from .agent_loop import AgentLoop
from .judge import Candidate, Judge
from .model_rounds import AgentResult, report_failure

GROUNDED = (
    "Every fact in the output is supported by the sources or the conversation, and it answers the message. "
    "A greeting, a question back, or saying that it does not know scores 1."
)


class Agent(Node):
    """Answers the asker's message with a model, from the conversation, the documents and its tools.

    With no model, here or on the bot, it offers the closest passage and writes nothing of its own.
    """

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
        """Answer one question, with no bot, documents or history."""
        return (await Flow.of(self).run({"input": text}))["response"]

    async def __call__(self, ctx: Context) -> str | None:
        model = self.model or ctx.run.services.model
        if self._judge and model:
            result = await self._judged(ctx, self._judge, model)
        else:
            result = await AgentLoop(ctx, self.settings, self.tools).run(model)
        ctx.run.journal.note(result.reply.saved_at(ctx.path))
        ctx.state["response"] = ctx.state[ctx.scope.names[-1]] = result.reply.text
        return result.action

    async def _judged(self, ctx: Context, judge: Judge, model: Model) -> AgentResult:
        """Answer under the judge. If the answer fails, or cannot be checked, answer as if there were no model."""
        is_outage = False
        try:
            best = await judge.best_candidate(ctx, model)
        except ModelError as error:
            await report_failure(ctx, error)
            is_outage = True
        else:
            ctx.state[judge.settings.into] = best.verdict.score
            if best.verdict.score >= judge.settings.threshold:
                return AgentResult(_reply_of(ctx, best), best.ended.action)
        if checkpoints.TOOL_BINDING.values(ctx.run.journal.below(ctx.path)):
            return AgentResult(Reply.fixed(ctx.wording.done_without_model))
        introduction = ctx.wording.closest_in_outage if is_outage else ctx.wording.closest
        result = await AgentLoop(ctx, self.settings, self.tools).run(None, introduction)
        return AgentResult(replace(result.reply, is_gap=not is_outage))


def _reply_of(ctx: Context, best: Candidate) -> Reply:
    """Return the reply that the inner agent recorded for the candidate that passed."""
    text = best.state["response"]
    recorded = recorded_replies(ctx.run.journal.below(best.path))
    if not recorded:
        return Reply.answer(text, "model")
    return replace(recorded[-1], text=text)
