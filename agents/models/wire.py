"""Translates between sayso's messages and pydantic-ai's. No type of theirs leaves this file."""

import json
from typing import Any, cast

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings as WireSettings
from pydantic_ai.tools import ToolDefinition

from ...config.schema import ModelSettings
from ...memory.messages import Message, ToolCall
from .model import Answer, Request

RETRIES = 1  # the SDKs' own, which honour Retry-After; more would keep a customer waiting


class Connection:
    def __init__(self, settings: ModelSettings, api_key: str) -> None:
        self._client, self._model = _open(settings, api_key)
        chosen = settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
        self._settings = WireSettings(**chosen)

    async def request(self, request: Request) -> Answer:
        tools = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in request.tools
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        messages = self._model.prepare_messages(_to_wire(request.messages), parameters)
        response = await model_request(
            self._model, messages, model_settings=self._settings, model_request_parameters=parameters
        )
        return _from_wire(response)

    async def check(self) -> None:
        """Lists the models, which costs no tokens. A server with no list is asked for one token instead."""
        try:
            await self._client.models.list()
        except Exception as error:
            if getattr(error, "status_code", None) not in (404, 405, 501):
                raise
            prompt = _to_wire([Message(role="user", text="Hi")])
            await model_request(self._model, prompt, model_settings=WireSettings(max_tokens=16))

    async def close(self) -> None:
        await self._client.close()


def _open(settings: ModelSettings, api_key: str) -> tuple[Any, Model]:
    if settings.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        # Its SDK adds /v1 by itself, and people copy addresses that have it.
        base_url = settings.base_url and settings.base_url.rstrip("/").removesuffix("/v1")
        anthropic = AsyncAnthropic(api_key=api_key, base_url=base_url, max_retries=RETRIES, timeout=settings.timeout)
        return anthropic, AnthropicModel(settings.model, provider=AnthropicProvider(anthropic_client=anthropic))

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(api_key=api_key, base_url=settings.base_url, max_retries=RETRIES)
    if settings.provider == "openai":
        return client, OpenAIResponsesModel(settings.model, provider=OpenAIProvider(openai_client=client))
    provider = OpenAICompatibleProvider(settings.provider, openai_client=client)
    return client, OpenAIChatModel(settings.model, provider=provider)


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


def _from_wire(response: wire.ModelResponse) -> Answer:
    text = "".join(part.content for part in response.parts if isinstance(part, wire.TextPart))
    # Ids of our own: some servers repeat theirs or give none, and providers refuse each other's.
    calls = [ToolCall(name=call.tool_name, arguments=_arguments(call.args)) for call in response.tool_calls]
    return Answer(text, calls, response.usage.input_tokens, response.usage.output_tokens)


def _arguments(given: str | dict[str, Any] | None) -> dict[str, Any] | str:
    if not isinstance(given, str):
        return given or {}
    try:
        parsed = json.loads(given or "{}", parse_constant=str)
    except ValueError:
        return given
    return cast(dict[str, Any], parsed) if isinstance(parsed, dict) else given
