"""The built-in tool with which an agent's model fetches a person."""

from ...memory.messages import Message, ToolCall
from ..flow.context import Context
from ..flow.templates import as_text
from ..models.model import ToolSpec

NAME = "talk_to_person"

SPEC = ToolSpec(
    NAME,
    "Hand this conversation over to our support staff. Use it when the customer asks for a person, or needs something "
    "that only staff can do or decide. Do not use it for a question that you can answer, or for small talk.",
    {
        "type": "object",
        "properties": {
            "reason": {"type": "string", "description": "Why a person is needed, in one line."},
            "summary": {
                "type": "string",
                "description": "For staff: what the customer needs, and what has been tried.",
            },
            "priority": {
                "type": "string",
                "enum": ["normal", "urgent"],
                "description": "Urgent is for an outage, a security problem, or a customer who is about to leave.",
            },
        },
        "required": ["reason", "summary"],
    },
    is_optional=True,
)

_DONE = "Done: staff have this conversation, and the customer is told so. Promise no time and no result."
_REFUSED = "Not done: this customer has too many conversations with staff, and has been told so."


async def carry_out(ctx: Context, call: ToolCall) -> Message:
    """Hand over, and return the call with its result. Poor arguments are no reason to keep a person from a customer."""
    given = call.arguments if isinstance(call.arguments, dict) else {}
    priority = "urgent" if as_text(given.get("priority")).lower() in ("urgent", "high", "critical") else "normal"
    is_done = await ctx.escalate(as_text(given.get("reason") or ""), as_text(given.get("summary") or ""), priority)
    return Message(role="tool", text=_DONE if is_done else _REFUSED, call=call)
