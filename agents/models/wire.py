"""Translates between sayso's messages and pydantic-ai's. No type of theirs leaves this file."""

import asyncio
import json
import logging
from typing import Any, cast

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings as WireSettings
from pydantic_ai.tools import ToolDefinition

from ...config.schema import ProviderSettings
from ...memory.messages import Message, ToolCall
from .clients import open_client
from .model import Answer, Request

log = logging.getLogger(__name__)


class Connection:
    def __init__(self, settings: ProviderSettings, api_key: str, retries: int) -> None:
        self._client, self._model = open_client(settings, api_key, retries)
        chosen = settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
        if settings.provider == "openai":  # or the Responses API keeps each conversation for 30 days
            chosen["openai_store"] = False
        self._settings = WireSettings(**chosen)

    async def request(self, request: Request) -> Answer:
        tools = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in request.tools
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        messages = self._model.prepare_messages(_to_wire(request.messages), parameters)
        options: dict[str, Any] = {"model_settings": self._settings, "model_request_parameters": parameters}
        if request.on_text is None:
            return _from_wire(await model_request(self._model, messages, **options))
        async with model_request_stream(self._model, messages, **options) as stream:
            async for _ in stream:
                request.on_text(_text_of(stream.get()))
                await asyncio.sleep(0)  # pieces that are already buffered must not hold up the event loop
            if not (stream.provider_details or {}).get("finish_reason"):  # a proxy can end a cut stream cleanly
                raise ConnectionError("the stream ended before the answer did")
            return _from_wire(stream.get())

    async def check(self) -> None:
        """Lists the models, which costs no tokens. A server with no list is asked for one token instead."""
        try:
            await self._client.models.list()
        except Exception as error:
            if getattr(error, "status_code", None) not in (404, 405, 501):
                raise
            prompt = _to_wire([Message(role="user", text="Hi")])
            await model_request(self._model, prompt, model_settings=self._settings | WireSettings(max_tokens=16))

    async def close(self) -> None:
        await self._client.close()


def _to_wire(messages: list[Message]) -> list[wire.ModelMessage]:
    system = "\n\n".join(message.text for message in messages if message.role == "system")
    result: list[wire.ModelMessage] = []

    def ask(part: wire.ModelRequestPart) -> None:
        if result and isinstance(last := result[-1], wire.ModelRequest):
            last.parts = [*last.parts, part]
        else:
            result.append(wire.ModelRequest([part]))

    def answer(part: wire.ModelResponsePart) -> None:
        if result and isinstance(last := result[-1], wire.ModelResponse):
            last.parts = [*last.parts, part]
        else:
            result.append(wire.ModelResponse([part]))

    if system:
        ask(wire.SystemPromptPart(system))
    for message in messages:
        if call := message.call:
            arguments = call.arguments if isinstance(call.arguments, dict) else {}
            answer(wire.ToolCallPart(call.name, arguments, call.id))
            ask(wire.ToolReturnPart(call.name, message.text, call.id))
        elif message.role == "assistant":
            answer(wire.TextPart(message.text))
        elif message.role != "system":
            ask(wire.UserPromptPart(message.text))
    return result


def _text_of(response: wire.ModelResponse) -> str:
    return "".join(part.content for part in response.parts if isinstance(part, wire.TextPart))


def _from_wire(response: wire.ModelResponse) -> Answer:
    # Ids of our own: some servers repeat theirs or give none, and providers refuse each other's.
    calls = [ToolCall(name=call.tool_name, arguments=_arguments(call.args)) for call in response.tool_calls]
    text = _text_of(response)
    if response.finish_reason == "length" and text:
        log.warning("The model's answer was cut off. Raise llm.max_tokens.")
        text += " […]"
    return Answer(text, calls, response.usage.input_tokens, response.usage.output_tokens)


def _arguments(given: str | dict[str, Any] | None) -> dict[str, Any] | str:
    if not isinstance(given, str):
        return given or {}
    try:
        parsed = json.loads(given or "{}", parse_constant=str)
    except ValueError:
        return given
    return cast(dict[str, Any], parsed) if isinstance(parsed, dict) else given
