"""Turns text into unit vectors."""

import asyncio
import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ...config.errors import SaysoError, describe

Vectors = NDArray[np.float32]

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
TRAINED_TOKENS = 256  # the model saw nothing longer in training

_loading = threading.Lock()


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored with each vector, so that vectors of two embedders never mix."""
        ...

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text."""
        ...


class LocalEmbedder:
    """An ONNX model on this machine, fetched from Hugging Face on first use."""

    name = f"local:{LOCAL_MODEL}"

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.to_thread(self._embed, list(texts))

    def _embed(self, texts: list[str]) -> Vectors:
        with _loading:
            model = _load()
        # One text at a time: padding costs more than batching saves on a CPU.
        return np.array(list(model.embed(texts, batch_size=1)), dtype=np.float32)


def models_folder() -> Path:
    cache_home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("SAYSO_MODELS") or Path(cache_home, "sayso", "models"))


@cache
def _load() -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != LOCAL_MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(LOCAL_MODEL, PoolingType.MEAN, True, ModelSource(hf=LOCAL_MODEL), 384)
    try:
        model: Any = TextEmbedding(LOCAL_MODEL, cache_dir=str(models_folder()))
    except Exception as error:
        raise SaysoError(
            f"Cannot load the embedding model {LOCAL_MODEL} ({describe(error)}). It is downloaded once from "
            f"huggingface.co into {models_folder()}: allow that, or copy the folder from another machine."
        ) from error
    model.model.tokenizer.enable_truncation(TRAINED_TOKENS)
    return model
