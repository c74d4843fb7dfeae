"""A model served over HTTP. The providers' dialects are left to pydantic-ai, imported on first use."""

import asyncio
import re
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from ...config.errors import describe
from ...config.providers import PROVIDERS
from ...config.schema import ProviderSettings
from .budget import fitted
from .model import Answer, Model, ModelError, Request

if TYPE_CHECKING:
    from .wire import Connection

_REASONING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A(?:(?!<think).)*?</think(?:ing)?>", re.DOTALL)
_UNFINISHED_TAG = re.compile(r"</?[a-z]{0,8}\Z")
_FIXES = {
    400: "Check its model and prompt_tokens.",
    401: "Check its api_key.",
    403: "Check its api_key.",
    404: "Check its model and base_url.",
    429: "Check the account's limits.",
}
_UNSEEN_BY_CHECK = (402, 404)  # no credit, or no such model: the list of models still answers
REFUSAL_SECONDS = 600
_FAULTS_OF_THE_REQUEST = (400, 413, 422)


class ProviderModel(Model):
    """`retries` are the SDK's own, which honour Retry-After."""

    def __init__(self, settings: ProviderSettings, streams: bool = False, retries: int = 1) -> None:
        self.settings = settings
        self.name = f"{settings.provider}:{settings.model}"
        self.streams = streams
        self._retries = retries
        self._refusal: tuple[ModelError, float] | None = None
        self._opening: asyncio.Future[Connection] | None = None

    def check_settings(self) -> None:
        self._api_key()

    def _api_key(self) -> str:
        return PROVIDERS[self.settings.provider].key(self.settings.api_key, self.name)

    async def request(self, request: Request) -> Answer:
        connection, show = await self._connect(), request.on_text
        deadline = asyncio.timeout(self.settings.timeout)

        def on_text(text: str) -> None:
            deadline.reschedule(asyncio.get_running_loop().time() + self.settings.timeout)
            if show and (visible := _UNFINISHED_TAG.sub("", _REASONING.sub("", text)).strip()):
                show(visible)

        try:
            async with deadline:
                prepared = replace(fitted(request, self.settings.prompt_tokens), on_text=show and on_text)
                answer = await connection.request(prepared)
        except Exception as error:
            problem = self._error(error)
            if getattr(error, "status_code", 0) in _UNSEEN_BY_CHECK:
                self._refusal = (problem, time.monotonic() + REFUSAL_SECONDS)
            raise problem from error
        self._refusal = None
        text = _REASONING.sub("", answer).strip()
        if not text and not answer.tool_calls:
            raise ModelError(f"{self.name} gave an empty answer. If it reasons at length, raise llm.max_tokens.")
        return Answer(text, answer.tool_calls, answer.input_tokens, answer.output_tokens, self.name)

    async def open(self) -> None:
        await self._connect()

    async def check(self) -> None:
        if self._refusal and time.monotonic() < self._refusal[1]:
            raise ModelError(str(self._refusal[0]))
        connection = await self._connect()
        try:
            async with asyncio.timeout(self.settings.timeout):
                await connection.check()
        except Exception as error:
            raise self._error(error) from error

    async def close(self) -> None:
        opening, self._opening = self._opening, None
        if opening and opening.get_loop() is asyncio.get_running_loop():
            await (await opening).close()

    async def _connect(self) -> "Connection":
        # A script may call asyncio.run more than once, and connections belong to one loop.
        if self._opening is None or self._opening.get_loop() is not asyncio.get_running_loop():
            # In a thread, because the import takes seconds and platforms want their acknowledgements.
            self._opening = asyncio.ensure_future(asyncio.to_thread(self._open, self._api_key()))
        return await asyncio.shield(self._opening)

    def _open(self, api_key: str) -> "Connection":
        from .wire import Connection

        return Connection(self.settings, api_key, self._retries)

    def _error(self, error: Exception) -> ModelError:
        if isinstance(error, TimeoutError):
            return ModelError(
                f"{self.name} did not answer within its timeout of {self.settings.timeout:g} s, or is rate limited.",
                True,
            )
        status = getattr(error, "status_code", 0)
        fix = _FIXES.get(status, "Check that it is up, and that its base_url is the API's.")
        return ModelError(f"{self.name} failed ({describe(error)[:300]}). {fix}", status not in _FAULTS_OF_THE_REQUEST)
