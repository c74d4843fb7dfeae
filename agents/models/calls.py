"""`ctx.model`. Each call is a saved step, inside the `model` hooks."""

from collections.abc import Coroutine, Mapping, Sequence
from typing import Any

from ...memory.messages import Message
from ...memory.runs import Checkpoint
from ..flow.context import Context
from ..flow.errors import FlowError
from ..flow.hooks import around
from .model import Answer, Model, Request, ToolSpec

Prompt = str | Sequence[Message | Mapping[str, str] | str]


def as_messages(prompt: Prompt) -> list[Message]:
    """Takes text, Messages, or dicts with `role` and `text` (or `content`)."""

    def as_message(item: Message | Mapping[str, str] | str) -> Message:
        if isinstance(item, Message):
            return item.model_copy()
        if isinstance(item, str):
            return Message(role="user", text=item)
        return Message.model_validate({"role": item["role"], "text": item.get("text", item.get("content"))})

    return [as_message(item) for item in ([prompt] if isinstance(prompt, str) else prompt)]


class ModelCalls:
    def __init__(self, ctx: Context, model: Model | None) -> None:
        self._ctx = ctx
        self._model = model

    def chat(self, messages: Prompt, tools: Sequence[ToolSpec] = ()) -> Coroutine[Any, Any, Answer]:
        request = Request(as_messages(messages), list(tools))
        return self._ctx.step("model", lambda key: self._answer(key, request))

    async def _answer(self, key: str, request: Request) -> Answer:
        journal = self._ctx.run.journal
        if saved := journal.get(key):
            return Answer(**saved.value)
        returned: Any = await around(self._ctx, "model", key, self._request, request=request)
        if not isinstance(returned, str):
            raise FlowError("a model hook must call call_next, or return text in its place.")
        answer = returned if isinstance(returned, Answer) else Answer(returned)
        await journal.save(Checkpoint(key, "model", answer.stored()))
        return answer

    async def _request(self, ctx: Context) -> Answer:
        if self._model is None:
            raise FlowError("it calls a model, and there is none. Add llm to the config.")
        if not ctx.run.has_called_model:
            ctx.run.services.admit_model_turn(ctx.user)
            ctx.run.has_called_model = True
        return await self._model.request(Request(as_messages(ctx.request.messages), ctx.request.tools))
