"""Translates between sayso's messages and pydantic-ai's. No type of theirs leaves this file."""

import asyncio
import json
import logging
from typing import Any, cast

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings as WireSettings
from pydantic_ai.tools import ToolDefinition

from ...config.schema.providers import AZURE_API_VERSION, PROVIDERS
from ...config.schema.settings import ProviderSettings
from ...memory.messages import Message, ToolCall
from .model import Answer, ModelRequest

log = logging.getLogger(__name__)


class ProviderConnection:
    """A provider's SDK client, and the pydantic-ai model that sends requests through it."""

    def __init__(self, settings: ProviderSettings, api_key: str, retries: int) -> None:
        self._client, self._model = open_client(settings, api_key, retries)
        chosen = settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)
        if settings.provider == "openai":  # without this, the Responses API keeps each conversation for 30 days
            chosen["openai_store"] = False
        self._settings = WireSettings(**chosen)

    async def request(self, request: ModelRequest) -> Answer:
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
            if not (stream.provider_details or {}).get("finish_reason"):  # a proxy may hide a broken stream
                raise ConnectionError("the stream ended before the answer did")
            return _from_wire(stream.get())

    async def check(self) -> None:
        """Check that the provider answers, by listing its models, which costs no tokens.

        A server that has no such list is asked for a very short answer instead.
        """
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
    """Convert messages to pydantic-ai's, and group neighbouring parts from the same side into one message."""
    system = "\n\n".join(message.text for message in messages if message.role == "system")
    result: list[wire.ModelMessage] = []

    def ask(part: wire.ModelRequestPart) -> None:
        last = result[-1] if result else None
        if isinstance(last, wire.ModelRequest):
            last.parts = [*last.parts, part]
        else:
            result.append(wire.ModelRequest([part]))

    def answer(part: wire.ModelResponsePart) -> None:
        last = result[-1] if result else None
        if isinstance(last, wire.ModelResponse):
            last.parts = [*last.parts, part]
        else:
            result.append(wire.ModelResponse([part]))

    if system:
        ask(wire.SystemPromptPart(system))
    for message in messages:
        call = message.call
        if call:
            arguments = call.arguments if isinstance(call.arguments, dict) else {}
            answer(wire.ToolCallPart(call.name, arguments, call.id))
            ask(wire.ToolReturnPart(call.name, message.text, call.id))
        elif message.role == "assistant":
            answer(wire.TextPart(message.text))
        elif message.images:
            images = [wire.BinaryContent(image.data, media_type=image.media_type) for image in message.images]
            ask(wire.UserPromptPart([message.text, *images]))
        elif message.role != "system":
            ask(wire.UserPromptPart(message.text))
    return result


def _text_of(response: wire.ModelResponse) -> str:
    return "".join(part.content for part in response.parts if isinstance(part, wire.TextPart))


def _from_wire(response: wire.ModelResponse) -> Answer:
    # Each call gets a new id, because some servers repeat ids or give none, and providers refuse each other's.
    calls = [ToolCall(name=call.tool_name, arguments=_arguments(call.args)) for call in response.tool_calls]
    text = _text_of(response)
    if response.finish_reason == "length" and text:
        log.warning("The model's answer was cut off. Raise llm.max_tokens.")
        text += " […]"
    return Answer(text, calls, response.usage.input_tokens, response.usage.output_tokens)


def _arguments(given: str | dict[str, Any] | None) -> dict[str, Any] | str:
    """Return a tool call's arguments as a dict, or as the original text if that is not a JSON object."""
    if not isinstance(given, str):
        return given or {}
    try:
        parsed = json.loads(given or "{}", parse_constant=str)
    except ValueError:
        return given
    return cast(dict[str, Any], parsed) if isinstance(parsed, dict) else given


# pydantic-ai would turn a <think> that is never closed into plain text. sayso removes these tags itself.
_KEEP_TAGS: Any = {"thinking_tags": ("<sayso:none>", "</sayso:none>")}


def open_client(settings: ProviderSettings, api_key: str, retries: int) -> tuple[Any, Model]:
    """Return the provider's SDK client, and the pydantic-ai model that uses it."""
    base_url = PROVIDERS[settings.provider].base_url(settings.base_url)
    if settings.provider == "anthropic":
        return _anthropic(settings, base_url, api_key, retries)

    from openai import AsyncAzureOpenAI, AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if settings.provider == "azure":
        azure = AsyncAzureOpenAI(
            azure_endpoint=base_url.removesuffix("/openai"),
            azure_deployment=settings.deployment or settings.model,
            api_version=settings.api_version or AZURE_API_VERSION,
            api_key=api_key,
            max_retries=retries,
        )
        return azure, OpenAIChatModel(settings.model, provider=AzureProvider(openai_client=azure), profile=_KEEP_TAGS)
    client = AsyncOpenAI(api_key=api_key, base_url=base_url, max_retries=retries)
    if settings.provider == "openai":  # newer models refuse tools with reasoning over Chat Completions
        return client, OpenAIResponsesModel(settings.model, provider=OpenAIProvider(openai_client=client))
    client.organization = client.project = None  # the SDK read these from the environment, and they are for OpenAI
    provider = _chat_provider(settings.provider, client)
    return client, OpenAIChatModel(settings.model, provider=provider, profile=_KEEP_TAGS)


def _chat_provider(name: str, client: Any) -> Any:
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if name == "ollama":
        return OllamaProvider(openai_client=client)
    # Compatible servers all know max_tokens, and some ignore its successor. Mistral wants tool ids of nine letters.
    quirks: Any = {"openai_chat_supports_max_completion_tokens": name == "groq"}
    if name == "mistral":
        quirks["tool_call_id_length"] = 9
    return OpenAICompatibleProvider(name, openai_client=client, profile=quirks)


def _anthropic(settings: ProviderSettings, base_url: str, api_key: str, retries: int) -> tuple[Any, Model]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=api_key, base_url=base_url.removesuffix("/v1"), max_retries=retries, timeout=settings.timeout
    )
    return client, AnthropicModel(settings.model, provider=AnthropicProvider(anthropic_client=client))
