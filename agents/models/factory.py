"""Makes a Model from whatever names one."""

from typing import Any

from ...config.schema import ModelSettings
from ...config.validation import validated
from .model import Model
from .provider import ProviderModel


def as_model(given: Any) -> Model | None:
    """Takes a Model, `provider:model`, or the keys of `llm`."""
    if given is None or isinstance(given, Model):
        return given
    return ProviderModel(validated(ModelSettings, given))
