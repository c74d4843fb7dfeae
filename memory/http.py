"""The HTTP client for the calls that sayso makes without a vendor's SDK."""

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
def _ssl_context() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()  # takes tens of milliseconds, so it is made once


def http_client(timeout: float, **options: Any) -> "httpx.AsyncClient":
    """Make an httpx client. All of them share one SSL context."""
    import httpx

    return httpx.AsyncClient(timeout=timeout, verify=_ssl_context(), **options)


class ServiceError(SaysoError):
    """A call to an outside service has failed. `status` is the HTTP status, or 0 if there is none."""

    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem)
        self.status = status


class JsonService:
    """A client for a JSON API. Its errors name the service, and the settings to check."""

    def __init__(self, name: str, headers: dict[str, str], settings: str, timeout: float = 10) -> None:
        self._name = name
        self._headers = headers
        self._settings = settings
        self._timeout = timeout
        self._client: httpx.AsyncClient | None = None

    async def call(self, method: str, url: str, **options: Any) -> Any:
        """Send a request, and return its decoded answer, or None for an empty one. Raises ServiceError on failure."""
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
