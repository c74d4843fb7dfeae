"""Each provider's SDK client, with the pydantic-ai model that knows its dialect."""

from typing import Any

from pydantic_ai.models import Model

from ...config.providers import AZURE_API_VERSION, PROVIDERS
from ...config.schema import ProviderSettings

# pydantic-ai would turn a <think> that is never closed into plain text. sayso removes these tags itself.
_KEEP_TAGS: Any = {"thinking_tags": ("<sayso:none>", "</sayso:none>")}


def open_client(settings: ProviderSettings, api_key: str, retries: int) -> tuple[Any, Model]:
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
    client.organization = client.project = None  # OpenAI's, from the environment
    return client, OpenAIChatModel(
        settings.model, provider=_chat_provider(settings.provider, client), profile=_KEEP_TAGS
    )


def _chat_provider(name: str, client: Any) -> Any:
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if name == "ollama":
        return OllamaProvider(openai_client=client)
    # Compatible servers all know max_tokens, and some ignore its successor. Mistral wants tool ids of nine letters.
    quirks: Any = {"openai_chat_supports_max_completion_tokens": name == "groq"}
    quirks |= {"tool_call_id_length": 9} if name == "mistral" else {}
    return OpenAICompatibleProvider(name, openai_client=client, profile=quirks)


def _anthropic(settings: ProviderSettings, base_url: str, api_key: str, retries: int) -> tuple[Any, Model]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=api_key, base_url=base_url.removesuffix("/v1"), max_retries=retries, timeout=settings.timeout
    )
    return client, AnthropicModel(settings.model, provider=AnthropicProvider(anthropic_client=client))
