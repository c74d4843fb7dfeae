"""A model served over HTTP. The providers' dialects are left to pydantic-ai, imported on first use."""

import asyncio
import re
from typing import TYPE_CHECKING

from ...config.environment import required_variable
from ...config.errors import describe
from ...config.schema import ModelSettings
from .model import Answer, Model, ModelError, Request

if TYPE_CHECKING:
    from .wire import Connection

_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_REASONING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A.*?</think(?:ing)?>", re.DOTALL)
_FIXES = {401: "Check llm.api_key.", 403: "Check llm.api_key.", 404: "Check llm.model and llm.base_url."}


class ProviderModel(Model):
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name = f"{settings.provider}:{settings.model}"
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()

    def api_key(self) -> str:
        if self.settings.api_key:
            return self.settings.api_key.get_secret_value()
        if variable := _KEY_VARIABLES.get(self.settings.provider):
            return required_variable(variable, f"{self.name} needs an api_key")
        return "none"  # never another provider's key from the environment

    async def request(self, request: Request) -> Answer:
        connection = await self._connect()
        try:
            async with asyncio.timeout(self.settings.timeout):
                answer = await connection.request(request)
        except Exception as error:
            raise self._error(error) from error
        text = _REASONING.sub("", answer).strip()
        if not text and not answer.tool_calls:
            raise ModelError(f"{self.name} gave an empty answer. If it reasons at length, raise llm.max_tokens.")
        return Answer(text, answer.tool_calls, answer.input_tokens, answer.output_tokens)

    async def open(self) -> None:
        await self._connect()

    async def check(self) -> None:
        connection = await self._connect()
        try:
            async with asyncio.timeout(self.settings.timeout):
                await connection.check()
        except Exception as error:
            raise self._error(error) from error

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def _connect(self) -> "Connection":
        async with self._connecting:
            if self._connection is None:
                # In a thread, because the import takes seconds and platforms want their acknowledgements.
                self._connection = await asyncio.to_thread(self._open)
            return self._connection

    def _open(self) -> "Connection":
        from .wire import Connection

        return Connection(self.settings, self.api_key())

    def _error(self, error: Exception) -> ModelError:
        if isinstance(error, TimeoutError):
            return ModelError(f"{self.name} did not answer within {self.settings.timeout:g} s (llm.timeout).")
        fix = _FIXES.get(getattr(error, "status_code", 0), "Check that it is up, and llm.base_url.")
        return ModelError(f"{self.name} failed ({describe(error)[:300]}). {fix}")
