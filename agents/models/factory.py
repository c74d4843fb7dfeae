"""Makes a Model from a model's name or from the `llm` settings."""

from typing import Any

from ...config.schema.settings import ModelSettings, ProviderSettings
from ...config.schema.validation import validated
from .fallback import FallbackModel
from .model import Model
from .provider import ProviderModel


def as_model(given: Any) -> Model | None:
    """Return a Model for `provider:model` or for the keys of `llm`. A Model or None is returned as it is."""
    if given is None or isinstance(given, Model):
        return given
    settings = validated(ModelSettings, given)
    inherited = settings.model_dump(include={"temperature", "max_tokens", "timeout", "stream_timeout", "prompt_tokens"})
    chain: list[ProviderSettings] = [settings]
    for fallback in settings.fallbacks:
        unset = {key: value for key, value in inherited.items() if key not in fallback.model_fields_set}
        chain.append(fallback.model_copy(update=unset))
    # Only the last model retries, because trying the next model is better than trying the same one again.
    models = [ProviderModel(member, settings.stream, retries=int(member is chain[-1])) for member in chain]
    return FallbackModel(models) if settings.fallbacks else models[0]
