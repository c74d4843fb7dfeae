"""Agent: answers from the conversation, the documents and its tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

from ..config.errors import LimitExceeded
from ..config.graph_schema import AgentSettings
from ..config.validation import validated
from ..memory.messages import Message, ToolCall
from ..memory.runs import Checkpoint
from . import prompts, smalltalk, wording
from .flow.context import Context
from .flow.graph import Flow
from .flow.node import Node
from .models.calls import ModelCalls
from .models.factory import as_model
from .models.model import Model, ModelError, ToolSpec
from .templates import as_text
from .toolbox import Toolbox
from .tools.tool import as_tools

HAND_OVER = "hand_over"


@dataclass(frozen=True)
class _Reply:
    text: str
    sources: Sequence[str] = ()
    action: str | None = None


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

    def outputs(self, name: str) -> list[str]:
        return [name]

    async def ask(self, text: str) -> str:
        """One question, with no bot, documents or history."""
        return (await Flow.of(self).run({"input": text}))["response"]

    async def __call__(self, ctx: Context) -> str | None:
        question = as_text(ctx.state.get("input", ""))
        history = self._history(ctx)
        passages: prompts.Passages | None = None
        if ctx.knowledge.is_available and ctx.scope.agents_retrieve:
            sought = as_text(ctx.state.get("item", question))
            passages = [] if smalltalk.reply_to(sought) else await ctx.knowledge.relevant(sought, history)
        if model := self.model or ctx.run.services.model:
            reply = await self._write(ctx, model, question, history, passages)
        elif ctx.run.awaiting and smalltalk.asks_for_status(question):
            reply = _Reply(wording.STILL_WAITING)
        else:
            reply = _quote(passages) or _Reply(smalltalk.reply_to(question) or wording.NOT_COVERED)
        if reply.sources:
            citation = {"text": reply.text, "sources": list(reply.sources)}
            ctx.run.journal.note(Checkpoint(f"{ctx.path}!citation", "citation", citation))
        ctx.state["response"] = ctx.state[ctx.scope.names[-1]] = reply.text
        return reply.action

    def _history(self, ctx: Context) -> list[Message]:
        turns = self.settings.memory_steps
        window = ctx.history if turns is None else ctx.run.window(turns)
        # This run's own lines come from its saved steps, and providers want a person to speak first.
        earlier = [message for message in window if message.run != ctx.run.id]
        return list(dropwhile(lambda message: message.role != "user", earlier))

    async def _write(
        self,
        ctx: Context,
        model: Model,
        question: str,
        history: list[Message],
        passages: prompts.Passages | None,
    ) -> _Reply:
        tools = {**ctx.scope.tools, **self.tools}
        specs = [tool.spec for tool in tools.values()] + self._hand_over_specs()
        handed_over = {key: value for key, value in ctx.state.items() if key in ctx.scope.outputs}
        has_nothing_to_go_on = passages == [] and not (specs or history or handed_over)
        if has_nothing_to_go_on and smalltalk.is_question(question) and not smalltalk.reply_to(question):
            return _Reply(wording.NOT_COVERED)

        system = prompts.system_message(self.settings.instructions, passages, ctx.run.awaiting)
        prompt = [system, *history, prompts.user_message(question, handed_over)]
        toolbox, limit = Toolbox(ctx, tools), ctx.run.services.limits.tool_rounds
        for rounds in range(limit + 1):
            try:
                answer = await ModelCalls(ctx, model).chat(prompt + toolbox.exchange, specs)
            except ModelError as error:
                return await _without_model(ctx, error, toolbox, passages)
            hand_over = next(filter(self._is_hand_over, answer.tool_calls), None)
            calls = [call for call in answer.tool_calls if not self._is_hand_over(call)]
            if calls and rounds == limit:
                break
            for call in calls:
                await toolbox.carry_out(call)
            if hand_over and isinstance(hand_over.arguments, dict):
                text = answer.text or as_text(hand_over.arguments.get("message", ""))
                return _Reply(*prompts.take_citations(text, passages or []), hand_over.arguments["to"])
            if not calls:
                return _cited(answer.text, passages, used_tools=bool(toolbox.exchange))
        raise LimitExceeded(f"This needs more than the limit of {limit} rounds of tool calls (limits.tool_rounds).")

    def _hand_over_specs(self) -> list[ToolSpec]:
        properties = {
            "to": {"type": "string", "enum": self.settings.actions},
            "message": {"type": "string", "description": "Your answer so far, for whoever goes on."},
        }
        schema = {"type": "object", "properties": properties, "required": ["to", "message"]}
        return [ToolSpec(HAND_OVER, "Pass the work on.", schema)] if self.settings.actions else []

    def _is_hand_over(self, call: ToolCall) -> bool:
        return (
            call.name == HAND_OVER
            and isinstance(call.arguments, dict)
            and call.arguments.get("to") in self.settings.actions
        )


def _quote(passages: prompts.Passages | None) -> _Reply | None:
    return _Reply(prompts.quotation(passages[0]), [passages[0]["source"]]) if passages else None


def _cited(answer: str, passages: prompts.Passages | None, used_tools: bool) -> _Reply:
    if passages is not None and prompts.NO_ANSWER in answer:
        return _Reply(wording.NOT_COVERED)
    text, sources = prompts.take_citations(answer, passages or [])
    if passages and not sources and not used_tools:  # small models forget to cite
        sources = [passages[0]["source"]]
    return _Reply(text, sources)


async def _without_model(
    ctx: Context, error: ModelError, toolbox: Toolbox, passages: prompts.Passages | None
) -> _Reply:
    if not ctx.run.services.serves_customers:
        raise error
    await ctx.run.journal.save(Checkpoint(f"{ctx.path}!alert", "alert", f"The model is failing: {error}"))
    if toolbox.has_acted:  # "try again" could make it happen twice
        return _Reply(wording.DONE_WITHOUT_MODEL)
    return _quote(passages) or _Reply(wording.MODEL_DOWN)
