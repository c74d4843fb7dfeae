"""Turns text into unit vectors, on this machine or at a provider."""

import asyncio
import hashlib
import importlib.util
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from cachetools import TTLCache
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from ...config.errors import ConfigError, SaysoError, describe
from ...config.schema.providers import AZURE_API_VERSION, PROVIDERS, azure_resource
from ...config.schema.settings import ProviderSettings, Settings
from ..http import JsonService
from ..language import ENGLISH
from ..records.failures import ServiceOutcomes

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
# Twice as fast as the full model, whose vectors have a cosine of .993 to its own. So the two share a name and an index.
QUANTISED_FILE = "onnx/model_quantized.onnx"
RECENT_SECONDS = 10
TRAINED_TOKENS = 256  # the default model saw nothing longer in training
PROVIDER_CHARACTERS = 6000  # within the smallest limit that the providers' models have

_ENGLISH_ONLY = re.compile(r"all-minilm|all-mpnet|multi-qa-|-en\b|e5-\w+-v2|nomic-embed-text(?!-v2)", re.IGNORECASE)

_FIXES = {
    401: "Check its key.",
    402: "The account is out of credit. Add some.",
    403: "Check its key.",
    429: "Check the account's limits and credit.",
}

_loading = threading.Lock()


class Embedder(ABC):
    """Turns texts into vectors. A subclass sets `name` and implements `vectors`."""

    name: str
    """Stored with each vector, so that those of two embedders never mix."""
    dimension: int | None = None

    @abstractmethod
    async def vectors(self, texts: list[str]) -> Sequence[Sequence[float]]:
        """Return a vector for each text. They need not be normalised."""

    def understands(self, language: str) -> bool:
        """Whether its vectors carry the meaning of text in this language. A model that is not known here is trusted."""
        return language == ENGLISH or not _ENGLISH_ONLY.search(self.name)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a matrix with a unit vector for each text."""
        import numpy as np

        if texts:
            vectors = await self._vectors_with_outcome(list(texts))
        else:
            vectors = np.zeros((0, self.dimension or 1))
        rows = np.array(vectors, np.float32)
        if self.dimension and rows.shape[1] != self.dimension:
            raise ConfigError(f"{self.name} gives {rows.shape[1]} dimensions. Correct rag.embedding_dimension.")
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)

    async def _vectors_with_outcome(self, texts: list[str]) -> Sequence[Sequence[float]]:
        """Call `vectors`, and record its success or failure for the health report."""
        try:
            vectors = await self.vectors(texts)
        except Exception as error:
            status = getattr(error, "status", 0)
            what = f"answered {status}" if status else "failed"
            fix = _FIXES.get(status, "Check that it is up, and rag.embedding_model.")
            self.outcomes.failed(self.name, f"{self.name} {what}, so search uses keywords alone. {fix}", True)
            raise
        self.outcomes.succeeded(self.name)
        return vectors

    @cached_property
    def outcomes(self) -> ServiceOutcomes:
        return ServiceOutcomes()

    async def embed_question(self, text: str) -> Vectors:
        """Embed one question, and cache its vector briefly.

        In one turn, the documents, the saved answers and recall all need the same one.
        """
        key = hashlib.sha256(text.encode(errors="replace")).digest()
        vector = self._recent.get(key)
        if vector is None:
            vector = self._recent[key] = (await self.embed([text]))[0]
        return vector

    @cached_property
    def _recent(self) -> "TTLCache[bytes, Vectors]":
        return TTLCache(1000, RECENT_SECONDS)

    async def aclose(self) -> None:
        return


class LocalEmbedder(Embedder):
    """An ONNX model, fetched from Hugging Face on first use."""

    def __init__(self, model: str = LOCAL_MODEL, dimension: int | None = None) -> None:
        self._model = model
        self.dimension = dimension
        self.name = f"local:{model}"

    async def vectors(self, texts: list[str]) -> Sequence[Sequence[float]]:
        """Embed one text at a time on each core. Padding a batch, or splitting one text, costs more than it saves."""

        def embed(text: str) -> Any:
            with _loading:
                model = _load(self._model)
            return next(iter(model.embed([text])))

        async def on_a_core(text: str) -> Any:
            async with cores:
                return await asyncio.to_thread(embed, text)

        cores = asyncio.Semaphore(os.cpu_count() or 1)  # one per call, so a question never queues behind documents
        return await asyncio.gather(*map(on_a_core, texts))


def models_folder() -> Path:
    """Return the folder in which downloaded models are kept."""
    cache_home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("SAYSO_MODELS") or Path(cache_home, "sayso", "models"))


@cache
def _load(name: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"].lower() != name.lower() for known in TextEmbedding.list_supported_models()):
        file = QUANTISED_FILE if name == LOCAL_MODEL else "onnx/model.onnx"
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 0, file)
    try:
        model: Any = TextEmbedding(name, cache_dir=str(models_folder()), threads=1)
    except Exception as error:
        raise SaysoError(
            f"Cannot load the embedding model {name} ({describe(error)}). It is downloaded once from "
            f"huggingface.co into {models_folder()}: allow that, or copy the folder from another machine."
        ) from error
    if name == LOCAL_MODEL:
        model.model.tokenizer.enable_truncation(TRAINED_TOKENS)
    return model


class TorchEmbedder(Embedder):
    """Embeds with any model of the sentence-transformers library, given by its name or folder."""

    def __init__(self, model: str, dimension: int | None) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            raise ConfigError(
                'this embedder needs an extra. In the sayso folder: pip install ".[sentence-transformers]"'
            )
        self._name = model
        self._model = cast(Any, None)
        self.dimension = dimension
        self.name = f"sentence-transformers:{model}"

    async def vectors(self, texts: list[str]) -> Sequence[Sequence[float]]:
        def embed() -> Any:
            with _loading:
                try:
                    if not self._model:
                        library = importlib.import_module("sentence_transformers")
                        self._model = library.SentenceTransformer(self._name)
                except OSError as error:
                    raise SaysoError(f"Cannot load the embedding model {self._name} ({describe(error)}).") from error
                return self._model.encode(texts, show_progress_bar=False)

        return await asyncio.to_thread(embed)


class ProviderEmbedder(Embedder):
    """Embeds through any server that has OpenAI's `/embeddings` route."""

    def __init__(self, settings: ProviderSettings, dimension: int | None) -> None:
        provider = PROVIDERS[settings.provider]
        self.name = f"{settings.provider}:{settings.model}"
        if dimension:
            self.name += f":{dimension}"
        self.dimension = dimension
        key = provider.key(settings.api_key, "rag.embedding_model")
        base = provider.base_url(settings.base_url)
        self._url = f"{base}/embeddings"
        headers = {"Authorization": f"Bearer {key}"}
        if settings.provider == "azure":
            version = settings.api_version or AZURE_API_VERSION
            self._url = f"{azure_resource(base)}/openai/deployments/{settings.model}/embeddings?api-version={version}"
            headers = {"api-key": key}
        # Mistral's and OpenAI's older models have one size, and refuse to be told it.
        can_shorten = dimension and settings.provider != "mistral" and "ada" not in settings.model
        self._body: dict[str, Any] = {"model": settings.model}
        if can_shorten:
            self._body["dimensions"] = dimension
        self._service = JsonService(self.name, headers, "rag.embedding_model and its key", 30)

    async def vectors(self, texts: list[str]) -> Sequence[Sequence[float]]:
        found = await self._request([text[:PROVIDER_CHARACTERS] or " " for text in texts])
        return [item["embedding"] for item in sorted(found["data"], key=lambda item: item.get("index", 0))]

    @retry(
        retry=retry_if_exception(lambda error: getattr(error, "status", 0) in (429, 500, 502, 503, 504)),
        wait=wait_exponential(multiplier=0.5),
        stop=stop_after_attempt(3),
        reraise=True,
    )
    async def _request(self, inputs: list[str]) -> Any:
        return await self._service.call("POST", self._url, json={**self._body, "input": inputs})

    async def aclose(self) -> None:
        await self._service.close()


def embedder_for(settings: Settings) -> Embedder:
    """Make the embedder that `rag.embedding_model` names. It may share the key of a chat model at the same provider."""
    rag = settings.rag
    provider, _, model = rag.embedding_model.partition(":")
    if provider == "local":
        return LocalEmbedder(model or LOCAL_MODEL, rag.embedding_dimension)
    if provider == "sentence-transformers":
        return TorchEmbedder(model, rag.embedding_dimension)
    chat_models = [settings.llm, *settings.llm.fallbacks] if settings.llm else []
    same_provider = [member for member in chat_models if member.provider == provider]
    # The chat model's key goes only to the chat model's address.
    shared: dict[str, Any] = {}
    if same_provider and not rag.embedding_base_url:
        shared = same_provider[0].model_dump(include={"api_key", "base_url", "api_version"})
    own = {"api_key": rag.embedding_api_key, "base_url": rag.embedding_base_url}
    given = shared | {key: value for key, value in own.items() if value}
    if not (given.get("base_url") or PROVIDERS[provider].address):
        raise ConfigError(f"{provider} needs an address for embeddings. Set rag.embedding_base_url.")
    chosen = ProviderSettings.model_validate(
        given | {"provider": provider, "model": model or PROVIDERS[provider].embedding_model}
    )
    return ProviderEmbedder(chosen, rag.embedding_dimension)
