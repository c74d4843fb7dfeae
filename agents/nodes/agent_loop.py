"""One answer of an agent: from retrieval, through the model's rounds of tool calls, to the reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import dropwhile

from ...config.errors import LimitExceeded, describe
from ...config.schema.graph import AgentSettings
from ...config.wording import filled
from ...memory import checkpoints
from ...memory.messages import ToolCall
from .. import intents
from ..flow.context import Context
from ..flow.errors import TooManyToolCalls
from ..flow.reply import Reply
from ..flow.templates import as_text
from ..models.calls import ModelCalls
from ..models.model import BudgetSpent, Model, ModelError, ModelRequest, ToolSpec
from ..tools.tool import Tool
from . import prompts
from .tool_runner import ToolRunner

HANDOFF_TOOL = "hand_over"


@dataclass(frozen=True)
class AgentResult:
    """An agent's reply. `action` is set when the agent hands the work off to another node."""

    reply: Reply
    action: str | None = None


class AgentLoop:
    """Produces one answer for one visit to an Agent."""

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
        # This run's own messages come from its saved steps. Providers require a user's message to come first.
        earlier = [message for message in ctx.run.window(turns) if message.run != ctx.run.id]
        self._history = list(dropwhile(lambda message: message.role != "user", earlier))

    async def run(self, model: Model | None) -> AgentResult:
        """Search the documents, and answer. With no model, the reply is a quoted passage or a fixed sentence."""
        ctx = self._ctx
        if (ctx.knowledge.is_available or ctx.knowledge.has_only_saved_answers) and ctx.scope.agents_retrieve:
            query = as_text(ctx.state.get("item", self._question))
            if intents.is_smalltalk(query):
                self._passages = []
            else:
                self._passages = await ctx.knowledge.relevant(query, self._history)
            if ctx.knowledge.has_only_saved_answers:
                self._passages = self._passages or None
        if model:
            return await self._answer_with_model(model)
        if ctx.run.conversation.awaiting and intents.asks_for_status(self._question):
            return AgentResult(Reply.fixed(ctx.wording.still_waiting))
        return AgentResult(self._quote() or self._without_answer())

    async def _answer_with_model(self, model: Model) -> AgentResult:
        """Call the model, and run the tools that it asks for, until it answers or hands off."""
        ctx = self._ctx
        question = self._question
        specs = [tool.spec for tool in self._tools.values()] + self._handoff_specs()
        from_earlier_nodes = {key: value for key, value in ctx.state.items() if key in ctx.scope.outputs}
        memory = await self._memory()
        has_nothing_to_go_on = self._passages == [] and not (
            specs or self._history or from_earlier_nodes or memory or ctx.run.conversation.instructions
        )
        has_called_model = ctx.run.journal.get(f"{ctx.path}/model#1")
        if (
            has_nothing_to_go_on
            and not has_called_model
            and intents.is_question(question)
            and not intents.is_smalltalk(question)
        ):
            return AgentResult(self._declined())

        notes = [*ctx.run.conversation.instructions, *memory]
        system = prompts.system_message(self._settings, self._passages, ctx.run.conversation.awaiting, notes)
        prompt = [system, *self._history, prompts.user_message(question, from_earlier_nodes)]
        tool_runner = await ToolRunner.opened(ctx, self._tools)
        limit = ctx.run.services.limits.tool_rounds
        for rounds in range(limit + 1):
            request = ModelRequest(prompt + tool_runner.exchange, specs, self._preview(model), may_start_over=True)
            try:
                answer = await ModelCalls(ctx, model).send(request)
            except ModelError as error:
                return AgentResult(await self._reply_after_failure(error, tool_runner))
            handoff = next(filter(self._is_handoff, answer.tool_calls), None)
            calls = [call for call in answer.tool_calls if not self._is_handoff(call)]
            if calls and rounds == limit:
                break
            most_calls = ctx.run.services.limits.tool_calls
            if len(calls) > most_calls:  # refuse the whole round, before any of its calls runs
                raise TooManyToolCalls(most_calls)
            for call in calls:
                await tool_runner.carry_out(call)
            if handoff and isinstance(handoff.arguments, dict):
                text = answer.text or as_text(handoff.arguments.get("message", ""))
                text, cited = prompts.take_citations(text, self._passages or [])
                return AgentResult(Reply.answer(text, "model", cited), handoff.arguments["to"])
            if not calls:
                return AgentResult(self._reply_with_sources(answer.text, used_tools=bool(tool_runner.exchange)))
        raise LimitExceeded(f"This needs more than the limit of {limit} rounds of tool calls (limits.tool_rounds).")

    async def _memory(self) -> list[str]:
        """Return the prompt's notes with the conversation's summary and the asker's recalled messages."""
        run = self._ctx.run
        recall = self._ctx.run.conversation.recall
        if not self._remembers:
            return []
        shown = {message.turn for message in self._history}
        recalled: list[dict[str, str]] = []
        if recall and not intents.is_smalltalk(self._question):
            recalled = await recall(self._question, shown)
        return prompts.memory_notes(run.conversation.summary, recalled)

    def _preview(self, model: Model) -> Callable[[str], None] | None:
        """Return the function that shows the answer while it is written, or None if it must not be shown.

        An answer is shown only if nothing can still change it, hold it back or overrule it.
        """
        scope = self._ctx.scope
        show = self._ctx.run.conversation.preview
        may_be_held = any(tool.policy for tool in self._tools.values()) or self._settings.actions
        has_hooks = any(scope.hooks.get(on) for on in ("turn", "node", "model"))
        if not (show and model.streams and scope.is_last) or may_be_held or has_hooks:
            return None
        return lambda text: show(self._ctx.path, prompts.previewed(text, self._passages))

    def _handoff_specs(self) -> list[ToolSpec]:
        properties = {
            "to": {"type": "string", "enum": self._settings.actions},
            "message": {"type": "string", "description": "Your answer so far, for whoever goes on."},
        }
        schema = {"type": "object", "properties": properties, "required": ["to", "message"]}
        if not self._settings.actions:
            return []
        return [ToolSpec(HANDOFF_TOOL, "Pass the work on.", schema)]

    def _is_handoff(self, call: ToolCall) -> bool:
        to = call.arguments.get("to") if isinstance(call.arguments, dict) else None
        return call.name == HANDOFF_TOOL and to in self._settings.actions

    def _without_answer(self) -> Reply:
        if intents.is_greeting(self._question):
            return Reply.fixed(self._ctx.wording.greeting)
        if intents.is_smalltalk(self._question):
            return Reply.fixed(self._ctx.wording.thanks)
        return self._declined()

    def _declined(self) -> Reply:
        return Reply.fixed(self._ctx.wording.not_covered, "declined")

    def _quote(self) -> Reply | None:
        """Return the best passage as a reply, or None if there is no passage."""
        best = self._passages[0] if self._passages else None
        if not best:
            return None
        return Reply.answer(prompts.quotation(best), "document", [best])

    def _reply_with_sources(self, answer: str, used_tools: bool) -> Reply:
        """Turn the model's final text into a reply, with the sources that it cites or probably used."""
        if self._passages is not None and prompts.NO_ANSWER in answer:
            return self._without_answer()
        text, sources = prompts.take_citations(prompts.final_answer(answer), self._passages or [])
        if not sources and not used_tools:
            sources = prompts.likely_source(text, self._passages or [])
        return Reply.answer(text, "model", sources) if text else self._declined()

    async def _reply_after_failure(self, error: ModelError, tool_runner: ToolRunner) -> Reply:
        """Report that the model failed, and choose a reply that fits what the tools have done so far."""
        await report_failure(self._ctx, error)
        wording = self._ctx.wording
        if tool_runner.not_done:  # an "unavailable" reply is sent after a notice of the gated actions that were done
            names = "; ".join(dict.fromkeys(tool_runner.not_done)).replace("_", " ")
            return Reply.fixed(filled(wording.not_done, actions=names), "unavailable")
        if tool_runner.has_acted:  # "try again" could make it happen twice
            return Reply.fixed(wording.done_without_model)
        if tool_runner.was_refused:  # the customer has been told, and a passage on refunds would seem to say otherwise
            return Reply.fixed("")
        return self._quote() or Reply.fixed(wording.model_down, "unavailable")


async def report_failure(ctx: Context, error: ModelError) -> None:
    """Alert staff that the model is failing. In a script, which has no staff, raise the error instead."""
    if not ctx.run.services.serves_customers:
        raise error
    if not isinstance(error, BudgetSpent):  # staff are told of that once a day
        await ctx.run.journal.save(checkpoints.ALERT.at(ctx.path, f"The model is failing: {describe(error)}"))
