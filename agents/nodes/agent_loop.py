"""One answer of an agent: it searches the documents, and then has its model answer or does without one."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from ...config.schema.graph import AgentSettings
from ...config.wording import filled
from ...memory import checkpoints
from ..flow.context import Context
from ..flow.errors import FlowError
from ..flow.reply import Outcome, Reply
from ..flow.templates import as_text
from ..grounding.citations import Passage
from ..intents import NOT_SOLVED, SMALLTALK, Intent
from ..models.model import Model, ModelError, ModelRefused
from ..models.typed import OutputType
from ..tools.tool import Tool
from ..triage import asks_for_a_person
from .long_term_memory import REMEMBER, SEARCH, LongTermMemory
from .model_rounds import AgentResult, ModelRounds, NoAnswer, NoUsableAnswer, Prompt, report_failure
from .without_model import closest_passage

MOST_TRIES = 2  # passages that are offered for one problem, before only a person is
WORTH_A_TRY = 0.5  # the score of a second passage, as a share of the first one's
SEARCHED_OF_A_FILE = 1000  # characters from the end of each attached file, where a log has its error


class AgentLoop:
    """Produces one answer for one visit to an Agent."""

    def __init__(
        self,
        ctx: Context,
        settings: AgentSettings,
        own_tools: Mapping[str, Tool],
        output: OutputType[Any] | None = None,
    ) -> None:
        self._output = output
        self._ctx = ctx
        self._settings = settings
        self._tools = ctx.tools.available(own_tools)
        self._question = as_text(ctx.state.get("input", ""))
        self._files = [file for files in checkpoints.ATTACHED.values(ctx.run.journal) for file in files]
        self._intent: Intent | None = None
        self._passages: list[Passage] | None = None
        turns = settings.memory_steps
        if turns is None:
            turns = ctx.run.services.window if settings.type == "conversational" else 0
        self._remembers = turns > 0
        # This run's own messages come from its saved steps. A call is of no use without the message that led to it.
        earlier = [message for message in ctx.run.window(turns) if message.run != ctx.run.id]
        self._history = list(dropwhile(lambda message: message.role == "tool", earlier))

    async def run(self, model: Model | None, introduction: str = "") -> AgentResult:
        """Search the documents, and answer.

        With no model, the reply is a fixed sentence, or the closest passage after `introduction`.
        """
        ctx = self._ctx
        query = as_text(ctx.state.get("item", self._question))
        if not self._files:
            self._intent = (await ctx.run.services.recognise(query)).intent
        if (ctx.knowledge.is_available or ctx.knowledge.has_only_saved_answers) and ctx.scope.agents_retrieve:
            self._passages = [] if self._intent in SMALLTALK else await self._search(query, model is not None)
            if ctx.knowledge.has_only_saved_answers:
                self._passages = self._passages or None
        if model:
            return await self._answer_with_model(model)
        if self._output:
            raise FlowError("it has an output_type, which needs a model. Add llm.")
        return AgentResult(self._reply_without_model(introduction or ctx.wording.closest) or self._without_answer())

    async def _search(self, query: str, is_for_model: bool) -> list[Passage]:
        unhelpful = self._ctx.run.conversation.unhelpful
        if self._intent in NOT_SOLVED and unhelpful:
            query = unhelpful[0].question
        logs = [file["text"][-SEARCHED_OF_A_FILE:] for file in self._files if "text" in file]
        is_only_about_status = self._intent == "status" and not is_for_model  # it does not follow up on a page
        history = [] if is_only_about_status else self._history
        return list(await self._ctx.knowledge.for_answer("\n".join([query, *logs]), history, is_for_model))

    async def _answer_with_model(self, model: Model) -> AgentResult:
        ctx = self._ctx
        memory = self._memory()
        notes = await memory.notes("" if self._intent in SMALLTALK else self._question) if self._remembers else []
        prompt = Prompt(self._question, self._history, self._files, memory, notes, self._passages, self._output)
        rounds = ModelRounds(ctx, self._settings, self._tools, model, prompt)
        if self._output:
            return await _data_from(rounds)
        try:
            return await rounds.run()
        except NoAnswer:
            return AgentResult(self._without_answer())
        except (NoUsableAnswer, ModelRefused) as failure:
            # What was done may not be what was asked for, so the customer is told what it was, and offered a person.
            reply = self._after_tools(rounds, "unavailable") or self._reply_without_model(ctx.wording.closest)
            reply = reply or Reply.fixed(ctx.wording.unsure, "declined")
            action = failure.action if isinstance(failure, NoUsableAnswer) else None
            return AgentResult(replace(reply, is_gap=True), action)
        except ModelError as error:
            await report_failure(ctx, error)
            reply = self._after_tools(rounds, "replied") or self._reply_without_model(ctx.wording.closest_in_outage)
            return AgentResult(reply or Reply.fixed(ctx.wording.model_down, "unavailable"))

    def _memory(self) -> LongTermMemory:
        """Only a conversational agent that writes to the customer gets the tools of long-term memory."""
        settings = self._settings
        has_tools = settings.type == "conversational" and settings.memory_steps != 0 and not self._output
        without_tools = {*self._tools, *settings.disabled_tools} if has_tools else {REMEMBER.name, SEARCH.name}
        return LongTermMemory(self._ctx, {message.turn for message in self._history}, without_tools)

    def _reply_without_model(self, introduction: str) -> Reply | None:
        """Return what can be said with no model, or None if there is nothing."""
        wording = self._ctx.wording
        conversation = self._ctx.run.conversation
        if self._intent == "status" and conversation.awaiting:
            return Reply.fixed(wording.still_waiting)
        if self._intent in ("solved", "thanks", "upset") or self._wants_person_in_vain:
            return self._without_answer()
        tried = {fingerprint for answer in conversation.unhelpful for fingerprint in answer.passages}
        untried = [passage for passage in self._passages or [] if passage.get("fingerprint") not in tried]
        is_follow_up = self._intent in NOT_SOLVED and conversation.unhelpful
        if is_follow_up:
            best_score = max((passage["score"] for passage in self._passages or []), default=0)
            untried = [passage for passage in untried if passage["score"] >= WORTH_A_TRY * best_score]
        offer = closest_passage(wording, untried, introduction)
        if is_follow_up and (offer is None or len(conversation.unhelpful) >= MOST_TRIES):
            return Reply.fixed(wording.no_other_answer, "declined")
        return offer

    @property
    def _wants_person_in_vain(self) -> bool:
        """Whether the customer asks for a person, and the bot has no staff."""
        if self._ctx.run.conversation.has_staff:
            return False
        return self._intent == "person" or asks_for_a_person(self._question)

    def _without_answer(self) -> Reply:
        wording = self._ctx.wording
        if self._wants_person_in_vain:
            return Reply.fixed(wording.no_person, "declined")
        if self._intent == "greeting":
            return Reply.fixed(wording.greeting)
        if self._intent in SMALLTALK:
            return Reply.fixed(wording.thanks)
        if self._intent == "upset":
            return Reply.fixed(wording.upset)
        if self._intent in NOT_SOLVED and self._ctx.run.conversation.unhelpful:
            return Reply.fixed(wording.no_other_answer, "declined")
        return Reply.fixed(wording.not_covered, "declined")

    def _after_tools(self, rounds: ModelRounds, outcome_if_acted: Outcome) -> Reply | None:
        """Return the reply that fits what the tools have done, for a model that gave no usable answer after them."""
        wording = self._ctx.wording
        tools = rounds.tool_runner
        if tools.not_done:  # an "unavailable" reply is sent after a notice of the gated actions that were done
            names = "; ".join(dict.fromkeys(tools.not_done)).replace("_", " ")
            return Reply.fixed(filled(wording.not_done, actions=names), "unavailable")
        if tools.has_acted:  # "try again" could make it happen twice
            return Reply.fixed(wording.done_without_model, outcome_if_acted)
        if tools.was_refused:  # the customer has been told, and a passage on refunds would seem to say otherwise
            return Reply.fixed("")
        return None


async def _data_from(rounds: ModelRounds) -> AgentResult:
    """Return a typed answer. Raises ModelError if there is none, because no apology can stand in for data."""
    try:
        return await rounds.run()
    except (NoAnswer, NoUsableAnswer):
        raise ModelError("the model went on calling tools, and gave no answer.") from None
