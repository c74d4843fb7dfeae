"""Carries out the tool calls that an agent's model asks for, and tells it how each went."""

from collections.abc import Mapping
from typing import Self

from ...config.errors import suggest
from ...memory import checkpoints
from ...memory.messages import Message, ToolCall
from ..flow.context import Context
from ..flow.errors import FlowError, NotDone, OutcomeUnknown, Refused
from ..flow.templates import as_text
from ..grounding.deeds import Deed
from ..tools.calls import ToolFailed
from ..tools.tool import BadArguments, Tool

_UNKNOWN = "Outcome unknown: it may or may not have happened. Staff have been alerted. Do not call it again."
_REFUSALS = {
    "withdrawn": "Not done: the customer withdrew the request. Do not ask again.",
    "limit": "Not done: this customer may not make another request now. Do not ask again.",
    "reject": "Not done: staff did not approve it. Do not ask again.",
    "cancelled": "Not done: it was approved but could not be completed, and staff have cancelled it. Do not ask again.",
    "checking": "Outcome unknown: the same request was approved, and staff are checking whether it went through.",
    "draft": "Not done: staff did not approve its message to the customer.",
    "timeout": "Not done: nobody approved it in time.",
    "waiting": "Not done yet: the same request is already waiting for approval.",
}
# The history keeps only what the model was told of a call, so its first words have to say whether it succeeded.
_NOT_SUCCEEDED = ("error:", "not done", "outcome unknown", "waiting for approval")


def deeds_in(message: Message, tools: Mapping[str, Tool]) -> list[Deed]:
    """Return what a tool did, if this message of the history is a call that succeeded."""
    call = message.call
    if call is None or not isinstance(call.arguments, dict) or message.text.lower().startswith(_NOT_SUCCEEDED):
        return []
    tool = tools.get(call.name)
    description = tool.spec.description if tool else ""
    is_gated = bool(tool and tool.policy)
    has_effects = is_gated or not (tool and tool.repeatable)
    return [Deed(call.name, message.text, description, call.arguments, is_gated, has_effects, is_earlier=True)]


class ToolRunner:
    """Runs the tool calls of one answer, and keeps track of what came of them."""

    def __init__(self, ctx: Context, tools: Mapping[str, Tool], offered: list[str]) -> None:
        self._offered = offered
        self._ctx = ctx
        self._tools = tools
        self._not_to_repeat: list[tuple[str, object, str]] = []
        """Calls that must not be made again in this answer, each with what the model was told."""
        self._count = 0
        self.has_acted = False
        """True once a tool that is gated, or is no mere look-up, has run, or may have."""
        self.was_refused = False
        self.not_done: list[str] = []
        """The names of the gated tools that reported that nothing happened."""

    @classmethod
    async def opened(cls, ctx: Context, tools: Mapping[str, Tool]) -> Self:
        """Make a runner, and save the names of the tools on offer.

        With those, a resumed run can tell a tool that has been removed from one that the model made up.
        """

        async def names() -> list[str]:
            return list(tools)

        offered: list[str] = []
        if tools or ctx.run.journal.get(f"{ctx.path}/tools#1"):
            offered = await ctx.remember(checkpoints.OFFERED_TOOLS, names)
        return cls(ctx, tools, offered)

    async def carry_out(self, call: ToolCall) -> Message:
        """Make one call, and return it with its result. That is also saved for the conversation's history."""
        message = Message(role="tool", text=await self._result(call), call=call)
        self._count += 1
        record = checkpoints.EXCHANGE.at(f"{self._ctx.path}/exchange#{self._count}", message.model_dump())
        if self._ctx.run.journal.get(record.key) is None:
            self._ctx.run.journal.note(record)
        return message

    async def _result(self, call: ToolCall) -> str:
        """Make the call if it is allowed, and return the text that tells the model how it went."""
        tool = self._tools.get(call.name)
        if tool is None:
            if call.name in self._offered:
                raise FlowError(f"the run stopped at the tool {call.name}, which the node no longer has.")
            return f'Error: there is no tool "{call.name}". {suggest(call.name, self._tools)}'
        if isinstance(call.arguments, str):
            return "Error: the arguments are not a JSON object. Call the tool again."
        try:
            arguments = tool.checked(call.arguments)
        except BadArguments as error:
            return f"Error: {error}"
        for name, earlier_arguments, earlier_result in self._not_to_repeat:
            if (name, earlier_arguments) == (tool.name, arguments):
                return earlier_result
        try:
            result = as_text(await self._ctx.tools.use(tool, call.arguments, asked_as=call))
        except (NotDone, ToolFailed) as error:
            if tool.policy and isinstance(error, NotDone):
                self.not_done.append(tool.name)
            return f"Error: {error}"
        except OutcomeUnknown:
            result = _UNKNOWN
            self.has_acted = True
        except Refused as refusal:
            await self._ctx.announce(str(refusal))  # in fixed words, whatever the model goes on to say
            result = _REFUSALS[refusal.reason]
            self.was_refused = True
        else:
            is_a_look_up = tool.repeatable or Deed(tool.name, result).only_reads
            self.has_acted |= bool(tool.policy) or not is_a_look_up
            if not tool.policy:
                return result
        self._not_to_repeat.append((tool.name, arguments, result))
        return result
