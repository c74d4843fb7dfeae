"""An agent's exchange with its model: rounds of tool calls and searches, until an answer has passed the check."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ...config.errors import describe
from ...config.schema.graph import AgentSettings
from ...memory import checkpoints
from ...memory.checkpoints import AttachedFile
from ...memory.language import ENGLISH
from ...memory.messages import STAFF, Message, ToolCall
from .. import triage
from ..flow.context import Context
from ..flow.errors import TooManyToolCalls
from ..flow.reply import Reply
from ..flow.templates import as_text
from ..grounding import citations, deeds
from ..grounding.check import Evidence
from ..grounding.citations import Passage
from ..grounding.stream import CheckedStream
from ..models.calls import ModelCalls
from ..models.model import Answer, BudgetSpent, Model, ModelError, ModelRequest, ToolSpec
from ..models.typed import OutputType, correction, problem_of
from ..tools.tool import Tool
from . import document_search, prompts, talk_to_person, tool_runner
from .document_search import DocumentSearch
from .interim_text import InterimText
from .long_term_memory import LongTermMemory
from .tool_runner import ToolRunner

HANDOFF_TOOL = "hand_over"
REWRITES = 1


@dataclass(frozen=True)
class AgentResult:
    """An agent's reply. `action` is set when the agent hands the work off to another node.

    An agent with an `output_type` has its `data` as JSON values, and the same as the reply's text.
    """

    reply: Reply
    action: str | None = None
    data: Any = None


@dataclass(frozen=True)
class Prompt:
    """What the model is asked, and what it is given for that. `passages` is None for an agent with no documents."""

    question: str
    history: Sequence[Message]
    files: Sequence[AttachedFile]
    memory: LongTermMemory
    from_memory: Sequence[str]
    passages: Sequence[Passage] | None
    output: OutputType[Any] | None = None


class NoAnswer(Exception):
    """The model says that nothing it has answers the question."""


class NoUsableAnswer(Exception):
    """The model's answer and its rewrite have failed the check, or it never stops calling tools.

    `action` is the handoff that it chose.
    """

    def __init__(self, action: str | None) -> None:
        self.action = action


class ModelRounds:
    """Calls the model, and runs the tools that it asks for, until it answers or hands off."""

    tool_runner: ToolRunner

    def __init__(
        self, ctx: Context, settings: AgentSettings, tools: Mapping[str, Tool], model: Model, prompt: Prompt
    ) -> None:
        self._ctx = ctx
        self._settings = settings
        self._tools = tools
        self._model = model
        self._prompt = prompt
        self._search = DocumentSearch(ctx, prompt.passages or [])
        self._has_documents = prompt.passages is not None and ctx.knowledge.is_available
        taken_or_disabled = {*tools, *settings.disabled_tools}
        self._may_search = self._has_documents and document_search.NAME not in taken_or_disabled
        self._may_fetch_person = ctx.run.conversation.has_staff and talk_to_person.NAME not in taken_or_disabled
        self._has_fetched_person = False
        self._exchange: list[Message] = []
        self._unproven: list[Message] = []
        """The model's own words in this answer, and what it was told of them. None of it is evidence."""
        is_in_a_chat = ctx.run.services.serves_customers and not ctx.run.conversation.review
        self._interim = InterimText(ctx, is_in_a_chat and self._speaks_directly and not self._streams)

    async def run(self) -> AgentResult:
        """Return the checked answer. Raises NoAnswer, NoUsableAnswer or ModelError if there is none."""
        ctx = self._ctx
        opening = self._opening()
        self.tool_runner = await ToolRunner.opened(ctx, self._tools)
        rounds = rewrites = 0
        while True:
            has_tools = rounds < ctx.run.services.limits.tool_rounds
            request = await self._request(opening + self._exchange, has_tools)
            answer = await self._send(request)
            handoff = next(filter(self._is_handoff, answer.tool_calls), None)
            calls = [call for call in answer.tool_calls if not self._is_handoff(call)]
            self._require_progress(calls, has_tools)
            results = await self._take_round(answer, calls, request, bool(handoff)) if calls else []
            if calls and not handoff:
                rounds += not all(self._is_search(call) or self._prompt.memory.takes(call) for call in calls)
                continue
            rewrites += 1
            if self._prompt.output:
                result = self._as_data(answer, self._prompt.output, rewrites)
            else:
                result = await self._as_reply(answer, handoff, request.messages + results, rewrites)
            if result:
                return result

    async def _request(self, messages: list[Message], has_tools: bool) -> ModelRequest:
        """Build the next request. At the limit of rounds it has no tools, and asks for a last answer."""
        if not has_tools:
            messages = [*messages, Message(role="user", text=prompts.LAST_ROUND)]
        schema = self._prompt.output and self._prompt.output.schema
        specs = self._specs() if has_tools else []
        request = ModelRequest(messages, specs, await self._preview(messages), True, schema)
        return self._search.withdrawn_from(request) if self._search.is_used_up else request

    def _require_progress(self, calls: Sequence[ToolCall], has_tools: bool) -> None:
        """Raise before any call of a round runs, if the round is over a limit or only repeats itself."""
        if not calls:
            return
        if not has_tools or all(map(self._is_used_up, calls)):
            raise NoUsableAnswer(None)
        if self._has_fetched_person and all(map(self._fetches_person, calls)):
            raise NoAnswer  # a small model may ask again and again
        most = self._ctx.run.services.limits.tool_calls
        if len(calls) > most:
            raise TooManyToolCalls(most)

    def _is_used_up(self, call: ToolCall) -> bool:
        memory = self._prompt.memory
        return self._search.is_used_up if self._is_search(call) else memory.takes(call) and memory.is_used_up

    async def _take_round(
        self, answer: Answer, calls: Sequence[ToolCall], request: ModelRequest, hands_off: bool
    ) -> list[Message]:
        """Pass on the text beside the calls, and make them. Returns their results, which also join the exchange."""
        is_held_back = not hands_off and not await self._pass_on(answer, request.messages)
        results: list[Message] = []
        own: list[ToolCall] = []
        for call in calls:  # the built-in tools come first, so that a person is not fetched only after an approval
            if self._is_search(call):
                results.append(await self._search.carry_out(call))
            elif self._prompt.memory.takes(call):
                results.append(await self._prompt.memory.carry_out(call))
            elif self._fetches_person(call):
                self._has_fetched_person = True
                results.append(await talk_to_person.carry_out(self._ctx, call))
            else:
                own.append(call)
        results += await self.tool_runner.carry_out(own)
        if is_held_back:
            results[-1].text += prompts.NOT_SENT
        written = [Message(role="assistant", text=answer.text)] if answer.text else []
        self._unproven += written
        self._exchange += [*written, *results]
        return results

    async def _pass_on(self, answer: Answer, given: Sequence[Message]) -> bool:
        """Get the text beside a round's calls to the customer. Returns False if the check holds it back."""
        is_thinking_aloud = self._settings.type != "conversational" or self._prompt.output
        if is_thinking_aloud or not answer.text:
            return True
        text, cited = self._for_customer(prompts.without_declines(prompts.final_answer(answer)))
        return not text or await self._interim.pass_on(text, cited, lambda: self._unfounded_in(text, given))

    async def _unfounded_in(self, text: str, given: Sequence[Message]) -> list[str]:
        if not self._settings.check:
            return []
        # In a thread, because a conversation full of pasted logs takes seconds to read.
        return await asyncio.to_thread(self._evidence(given).unfounded_in, text)

    async def _as_reply(
        self, answer: Answer, handoff: ToolCall | None, given: Sequence[Message], number: int
    ) -> AgentResult | None:
        """Return the answer as a reply, or None if the model is to write it again.

        `given` is all that the model has seen, with what a model hook has added.
        """
        ctx = self._ctx
        draft, action = self._final_text(answer, handoff)
        may_decline = self._prompt.passages is not None or ctx.run.conversation.is_uninvited
        declines = may_decline and prompts.declines(draft)
        text, cited = self._for_customer(prompts.without_declines(draft) if declines else draft)
        if not action and (not text or (declines and not cited)):
            raise NoAnswer
        unfounded = await self._unfounded_in(text, given)
        if unfounded:
            self._hold_back(number, draft, unfounded)
            if number > REWRITES:
                raise NoUsableAnswer(action)
            return None
        await self._keep_its_word(text)
        sources = cited or await self._used_without_citing(text, given)
        if declines and not action:  # it has answered one part of the message, and not another
            text += f"\n\n{ctx.wording.rest_not_covered}"
        reply = Reply.answer(self._interim.before(text), "model", [*self._interim.cited, *sources])
        return AgentResult(replace(reply, is_gap=declines), action)

    def _as_data(self, answer: Answer, output: OutputType[Any], number: int) -> AgentResult | None:
        """Return the answer as data of the output type, or None if the model is to write it again."""
        try:
            data = output.as_json(output.parse(answer.text))
        except ValueError as error:
            if number > REWRITES:
                raise ModelError(f"the model's answer does not fit output_type: {problem_of(error)}.") from None
            self._exchange += correction(answer.text, problem_of(error))
            return None
        return AgentResult(Reply.answer(as_text(data), "model"), data=data)

    async def _keep_its_word(self, text: str) -> None:
        """Fetch the person whom an answer promises, or note its offer of one, so that a "yes" accepts that."""
        if not self._may_fetch_person or self._has_fetched_person:
            return
        if triage.fits("promise", text):
            await self._ctx.escalate("the bot has promised a person")
        elif triage.fits("offer", text):
            self._ctx.run.journal.note(checkpoints.PERSON_OFFERED.at())

    def _opening(self) -> list[Message]:
        """Return the messages that each request of this answer starts with."""
        ctx = self._ctx
        prompt = self._prompt
        conversation = ctx.run.conversation
        notes = [*conversation.instructions, *prompts.desk_notes(conversation), *prompt.from_memory]
        from_earlier_nodes = {key: value for key, value in ctx.state.items() if key in ctx.scope.outputs}
        question = prompts.user_message(prompt.question, prompt.files, from_earlier_nodes)
        if self._model.sees_images:
            question.images = tuple(conversation.images)
        instruction = prompt.output.instruction if prompt.output else ""
        system = prompts.system_message(self._settings, prompt.passages, conversation.awaiting, notes, instruction)
        talk = prompts.with_speakers(prompt.history, question, ctx.user)
        return [system, *talk] if system.text else talk

    def _specs(self) -> list[ToolSpec]:
        specs = [tool.spec for tool in self._tools.values()]
        if self._may_search:
            specs.append(self._search.spec)
        if self._may_fetch_person:
            specs.append(talk_to_person.SPEC)
        if not self._prompt.memory.is_used_up:
            specs += self._prompt.memory.specs
        if self._settings.actions:
            properties = {
                "to": {"type": "string", "enum": self._settings.actions},
                "message": {"type": "string", "description": "Your answer so far, for whoever goes on."},
            }
            schema = {"type": "object", "properties": properties, "required": ["to", "message"]}
            specs.append(ToolSpec(HANDOFF_TOOL, "Pass the work on.", schema))
        return specs

    async def _send(self, request: ModelRequest) -> Answer:
        answer = await ModelCalls(self._ctx, self._model).send(request)
        run = self._ctx.run
        if answer.saw_images:
            run.journal.note(checkpoints.IMAGES_SEEN.at(str(run.conversation.turn)))
        return answer

    def _is_search(self, call: ToolCall) -> bool:
        return self._may_search and call.name == document_search.NAME

    def _fetches_person(self, call: ToolCall) -> bool:
        return self._may_fetch_person and call.name == talk_to_person.NAME

    def _is_handoff(self, call: ToolCall) -> bool:
        to = call.arguments.get("to") if isinstance(call.arguments, dict) else None
        return call.name == HANDOFF_TOOL and to in self._settings.actions

    def _final_text(self, answer: Answer, handoff: ToolCall | None) -> tuple[str, str | None]:
        """Return the text that the model ends with, and the action by which it hands off."""
        if handoff and isinstance(handoff.arguments, dict):
            return answer.text or as_text(handoff.arguments.get("message", "")), handoff.arguments["to"]
        return prompts.final_answer(answer), None

    def _for_customer(self, draft: str) -> tuple[str, list[Passage]]:
        """Return a draft without the markup that is not meant for the customer, and the passages that it cites."""
        text = citations.without_html_breaks(draft)
        if self._prompt.passages is None:
            return text.strip(), []
        return citations.take_citations(text, self._search.passages, self._prompt.question)

    def _grounds(self, messages: Sequence[Message]) -> list[str]:
        """Return the texts of a request that an answer may rest on."""
        own = [message for message in messages if not any(message is each for each in self._unproven)]
        texts = (prompts.without_scaffolding(message.text, self._ctx.state) for message in own)
        return list(map(self._prompt.memory.as_ground, texts))

    def _evidence(self, messages: Sequence[Message]) -> Evidence:
        ctx = self._ctx
        pages = None
        if self._has_documents:
            addresses = [f"{each['source']} {each.get('link', '')}" for each in self._search.passages]
            pages = [*self._grounds(list(filter(_holds_passages, messages))), *addresses]
        data = self._grounds([message for message in messages if not _holds_passages(message)])
        earlier = [deed for message in self._prompt.history for deed in tool_runner.deeds_in(message, self._tools)]
        if ctx.run.conversation.is_with_staff:
            earlier.append(deeds.HANDED_OVER)
        people = [each.text for each in self._prompt.history if each.role == "user" or each.name == STAFF]
        if any(message.text == tool_runner.UNKNOWN for message in messages):
            people.append("Staff have been alerted.")
        return Evidence(
            pages,
            data,
            [*deeds.of_run(ctx.run.journal, self._tools), *earlier],
            [self._prompt.question, *people],
            [ctx.user.language or ENGLISH, *ctx.knowledge.languages],
            datetime.now(UTC).date(),
            ctx.account.notes if ctx.account else "",
        )

    async def _used_without_citing(self, text: str, messages: Sequence[Message]) -> list[Passage]:
        """Small models forget to cite, so an answer that repeats a passage still gets it as its source."""
        if not self._search.passages:
            return []
        others = [message for message in messages if not _holds_passages(message)]
        elsewhere = [self._settings.instructions, *self._ctx.run.conversation.instructions, *self._grounds(others)]
        return await asyncio.to_thread(citations.used_without_citing, text, self._search.passages, elsewhere)

    def _hold_back(self, number: int, draft: str, unfounded: list[str]) -> None:
        """Record an answer that has failed the check, and tell the model what is wrong with it."""
        journal = self._ctx.run.journal
        held = checkpoints.HELD_BACK.at(f"{self._ctx.path}/check#{number}", {"text": draft, "unfounded": unfounded})
        if journal.get(held.key) != held:
            journal.note(held)
        told = [Message(role="assistant", text=draft), prompts.correction(unfounded, self._has_documents)]
        self._unproven += told
        self._exchange += told

    @property
    def _speaks_directly(self) -> bool:
        """Whether the agent's words go to the customer as they are, with no later node or hook to change them."""
        scope = self._ctx.scope
        has_hooks = any(scope.hooks.get(on) for on in ("turn", "node"))
        is_for_others = self._settings.actions or self._prompt.output or self._ctx.run.conversation.is_uninvited
        return scope.is_last and not (has_hooks or is_for_others)

    @property
    def _streams(self) -> bool:
        """Whether the answer is shown while it is written. It is, only if nothing but the check can still change it."""
        conversation = self._ctx.run.conversation
        is_wanted = conversation.preview and (self._model.streams or conversation.always_streams)
        may_be_held = any(tool.is_gated for tool in self._tools.values()) or self._ctx.scope.hooks.get("model")
        return bool(is_wanted) and self._speaks_directly and not may_be_held

    async def _preview(self, messages: Sequence[Message]) -> Callable[[str], None] | None:
        """Return the function that shows the answer as far as it has passed the check, or None if it is not shown."""
        show = self._ctx.run.conversation.preview
        if not (show and self._streams):
            return None
        evidence = self._evidence(messages)
        await asyncio.to_thread(evidence.read_now)
        stream = CheckedStream(evidence)

        def preview(unfinished: str) -> None:
            text, _ = self._for_customer(prompts.previewed(unfinished))
            show(self._ctx.path, self._interim.before(stream.passed(text) if self._settings.check else text))

        return preview


def _holds_passages(message: Message) -> bool:
    return message.role == "system" or (message.call is not None and message.call.name == document_search.NAME)


async def report_failure(ctx: Context, error: ModelError) -> None:
    """Alert staff that the model is failing. In a script, which has no staff, raise the error instead."""
    if not ctx.run.services.serves_customers:
        raise error
    if not isinstance(error, BudgetSpent):  # staff are told of that once a day
        await ctx.run.journal.save(checkpoints.ALERT.at(ctx.path, f"The model is failing: {describe(error)}"))
