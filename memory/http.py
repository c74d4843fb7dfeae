"""sayso's own HTTP calls."""

import logging
import ssl
from functools import cache
from typing import TYPE_CHECKING, Any

from ..config.errors import SaysoError, describe
from ..config.secrets import redact

if TYPE_CHECKING:
    import httpx


def _without_secrets(record: logging.LogRecord) -> bool:
    record.msg = redact(record.getMessage())
    record.args = None
    return True


logging.getLogger("httpx").addFilter(_without_secrets)  # it logs each address, and SerpApi's holds the key


@cache
def _trust() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()  # takes tens of milliseconds, so it is made once


def http_client(timeout: float, **options: Any) -> "httpx.AsyncClient":
    import httpx

    return httpx.AsyncClient(timeout=timeout, verify=_trust(), **options)


class ServiceError(SaysoError):
    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem)
        self.status = status


class JsonService:
    """A JSON API, whose failures become errors that name it and the settings to check."""

    def __init__(self, name: str, headers: dict[str, str], settings: str, timeout: float = 10) -> None:
        self._name = name
        self._headers = headers
        self._settings = settings
        self._timeout = timeout
        self._client: httpx.AsyncClient | None = None

    async def call(self, method: str, url: str, **options: Any) -> Any:
        import httpx

        self._client = self._client or http_client(self._timeout, headers=self._headers)
        try:
            response = await self._client.request(method, url, **options)
            if response.is_success:
                return response.json() if response.content else None
        except (httpx.HTTPError, ValueError) as error:
            raise ServiceError(f"{self._name} failed ({describe(error)}). Check {self._settings}.") from None
        problem = f"{self._name} answered {response.status_code} ({response.text[:200]}). Check {self._settings}."
        raise ServiceError(redact(problem), response.status_code)

    async def close(self) -> None:
        client = self._client
        self._client = None
        if client:
            await client.aclose()
