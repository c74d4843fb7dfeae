"""Makes a Model from whatever names one."""

from typing import Any

from ...config.schema.settings import ModelSettings
from ...config.schema.validation import validated
from .fallback import FallbackModel
from .model import Model
from .provider import ProviderModel


def as_model(given: Any) -> Model | None:
    """Takes a Model, `provider:model`, or the keys of `llm`."""
    if given is None or isinstance(given, Model):
        return given
    settings = validated(ModelSettings, given)
    inherited = settings.model_dump(include={"temperature", "max_tokens", "timeout", "stream_timeout", "prompt_tokens"})
    chain = [settings] + [
        fallback.model_copy(
            update={key: value for key, value in inherited.items() if key not in fallback.model_fields_set}
        )
        for fallback in settings.fallbacks
    ]
    # The next model is a better retry than the same one.
    models = [ProviderModel(member, settings.stream, retries=int(member is chain[-1])) for member in chain]
    return FallbackModel(models) if settings.fallbacks else models[0]
