"""One answer of an agent: from retrieval, through the model's rounds of tool calls, to the reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import dropwhile
from typing import Literal

from ..config import wording
from ..config.errors import LimitExceeded, describe
from ..config.graph_schema import AgentSettings
from ..memory.messages import ToolCall
from ..memory.runs import Checkpoint
from . import prompts, smalltalk
from .flow.context import Context
from .flow.errors import TooManyToolCalls
from .models.calls import ModelCalls
from .models.model import BudgetSpent, Model, ModelError, Request, ToolSpec
from .templates import as_text
from .toolbox import Toolbox
from .tools.tool import Tool

HAND_OVER = "hand_over"


@dataclass(frozen=True)
class Reply:
    """`outcome` is `answered` for what a model wrote or a document says. The others have a fixed sentence."""

    text: str
    sources: prompts.Passages = ()
    action: str | None = None
    outcome: Literal["answered", "declined", "unavailable", "replied"] = "answered"


DECLINED = Reply(wording.NOT_COVERED, outcome="declined")
ACTED_WITHOUT_MODEL = Reply(wording.DONE_WITHOUT_MODEL, outcome="replied")


class Answering:
    def __init__(self, ctx: Context, settings: AgentSettings, own_tools: Mapping[str, Tool]) -> None:
        self._ctx = ctx
        self._settings = settings
        self._tools = ctx.tools.available(own_tools)
        self._question = as_text(ctx.state.get("input", ""))
        self._passages: prompts.Passages | None = None
        turns = settings.memory_steps
        if turns is None:
            turns = ctx.run.services.window if settings.type == "conversational" else 0
        self._remembers = turns > 0
        # This run's own lines come from its saved steps, and providers want a person to speak first.
        earlier = [message for message in ctx.run.window(turns) if message.run != ctx.run.id]
        self._history = list(dropwhile(lambda message: message.role != "user", earlier))

    async def reply(self, model: Model | None) -> Reply:
        ctx = self._ctx
        if (ctx.knowledge.is_available or ctx.knowledge.has_only_saved_answers) and ctx.scope.agents_retrieve:
            sought = as_text(ctx.state.get("item", self._question))
            self._passages = [] if smalltalk.reply_to(sought) else await ctx.knowledge.relevant(sought, self._history)
            if ctx.knowledge.has_only_saved_answers:
                self._passages = self._passages or None
        if model:
            return await self._write(model)
        if ctx.run.awaiting and smalltalk.asks_for_status(self._question):
            return Reply(wording.STILL_WAITING, outcome="replied")
        return self._quote() or self._without_answer()

    async def _write(self, model: Model) -> Reply:
        ctx, question = self._ctx, self._question
        specs = [tool.spec for tool in self._tools.values()] + self._hand_over_specs()
        handed_over = {key: value for key, value in ctx.state.items() if key in ctx.scope.outputs}
        memory = await self._memory()
        has_nothing_to_go_on = self._passages == [] and not (
            specs or self._history or handed_over or memory or ctx.run.instructions
        )
        was_asked = ctx.run.journal.get(f"{ctx.path}/model#1")
        if (
            has_nothing_to_go_on
            and not was_asked
            and smalltalk.is_question(question)
            and not smalltalk.reply_to(question)
        ):
            return DECLINED

        system = prompts.system_message(
            self._settings, self._passages, ctx.run.awaiting, [*ctx.run.instructions, *memory]
        )
        prompt = [system, *self._history, prompts.user_message(question, handed_over)]
        toolbox, limit = await Toolbox.opened(ctx, self._tools), ctx.run.services.limits.tool_rounds
        for rounds in range(limit + 1):
            request = Request(prompt + toolbox.exchange, specs, self._preview(model), may_start_over=True)
            try:
                answer = await ModelCalls(ctx, model).send(request)
            except ModelError as error:
                return await self._despite(error, toolbox)
            hand_over = next(filter(self._is_hand_over, answer.tool_calls), None)
            calls = [call for call in answer.tool_calls if not self._is_hand_over(call)]
            if calls and rounds == limit:
                break
            if len(calls) > (most_calls := ctx.run.services.limits.tool_calls):  # refused whole, before any of it runs
                raise TooManyToolCalls(most_calls)
            for call in calls:
                await toolbox.carry_out(call)
            if hand_over and isinstance(hand_over.arguments, dict):
                text = answer.text or as_text(hand_over.arguments.get("message", ""))
                return Reply(*prompts.take_citations(text, self._passages or []), hand_over.arguments["to"])
            if not calls:
                return self._cited(answer.text, used_tools=bool(toolbox.exchange))
        raise LimitExceeded(f"This needs more than the limit of {limit} rounds of tool calls (limits.tool_rounds).")

    async def _memory(self) -> list[str]:
        run, recall = self._ctx.run, self._ctx.run.recall
        if not self._remembers:
            return []
        shown = {message.turn for message in self._history}
        recalled = await recall(self._question, shown) if recall and not smalltalk.reply_to(self._question) else []
        return prompts.memory_notes(run.summary, recalled)

    def _preview(self, model: Model) -> Callable[[str], None] | None:
        """Only an answer that nothing can still change, hold back or overrule is shown while it is written."""
        scope, show = self._ctx.scope, self._ctx.run.preview
        may_be_held = any(tool.policy for tool in self._tools.values()) or self._settings.actions
        has_hooks = any(scope.hooks.get(on) for on in ("turn", "node", "model"))
        if not (show and model.streams and scope.is_last) or may_be_held or has_hooks:
            return None
        return lambda text: show(self._ctx.path, prompts.previewed(text, self._passages))

    def _hand_over_specs(self) -> list[ToolSpec]:
        properties = {
            "to": {"type": "string", "enum": self._settings.actions},
            "message": {"type": "string", "description": "Your answer so far, for whoever goes on."},
        }
        schema = {"type": "object", "properties": properties, "required": ["to", "message"]}
        return [ToolSpec(HAND_OVER, "Pass the work on.", schema)] if self._settings.actions else []

    def _is_hand_over(self, call: ToolCall) -> bool:
        to = call.arguments.get("to") if isinstance(call.arguments, dict) else None
        return call.name == HAND_OVER and to in self._settings.actions

    def _without_answer(self) -> Reply:
        courtesy = smalltalk.reply_to(self._question)
        return Reply(courtesy, outcome="replied") if courtesy else DECLINED

    def _quote(self) -> Reply | None:
        best = self._passages[0] if self._passages else None
        return Reply(prompts.quotation(best), [best]) if best else None

    def _cited(self, answer: str, used_tools: bool) -> Reply:
        if self._passages is not None and prompts.NO_ANSWER in answer:
            return self._without_answer()
        text, sources = prompts.take_citations(prompts.final_answer(answer), self._passages or [])
        if not sources and not used_tools:
            sources = prompts.likely_source(text, self._passages or [])
        return Reply(text, sources) if text else DECLINED

    async def _despite(self, error: ModelError, toolbox: Toolbox) -> Reply:
        await report_failure(self._ctx, error)
        if toolbox.not_done:  # as "unavailable", it follows word of the gated actions that were done
            names = "; ".join(dict.fromkeys(toolbox.not_done)).replace("_", " ")
            return Reply(wording.NOT_DONE.format(actions=names), outcome="unavailable")
        if toolbox.has_acted:  # "try again" could make it happen twice
            return ACTED_WITHOUT_MODEL
        if toolbox.was_refused:  # the customer has been told, and a passage on refunds would seem to say otherwise
            return Reply("", outcome="replied")
        return self._quote() or Reply(wording.MODEL_DOWN, outcome="unavailable")


async def report_failure(ctx: Context, error: ModelError) -> None:
    if not ctx.run.services.serves_customers:
        raise error
    if not isinstance(error, BudgetSpent):  # staff are told of that once a day
        await ctx.run.journal.save(Checkpoint(f"{ctx.path}!alert", "alert", f"The model is failing: {describe(error)}"))
