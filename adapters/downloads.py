"""Downloads an attached file, from the platform's own host and from nowhere else."""

from collections.abc import Collection, Mapping

from ..config.errors import describe
from ..config.textfiles import UnreadableFile
from ..memory.http import http_client

SECONDS = 15
MOST_REDIRECTS = 3


def is_on(url: str, origins: Collection[str]) -> bool:
    """Whether an address has the scheme, host and port of one of `origins`."""
    import httpx

    def origin(address: str) -> tuple[str, str, int | None]:
        parsed = httpx.URL(address)
        return parsed.scheme, parsed.host, parsed.port

    try:
        return origin(url) in map(origin, origins)
    except httpx.InvalidURL:
        return False


async def download(url: str, origins: Collection[str], limit: int, headers: Mapping[str, str] | None = None) -> bytes:
    """Return up to `limit` bytes, or raise UnreadableFile. Redirects must stay on `origins`, which get `headers`."""
    import httpx

    # A compressed answer could unpack to any size before it is counted.
    async with http_client(SECONDS, headers={**(headers or {}), "Accept-Encoding": "identity"}) as client:
        try:
            for _ in range(MOST_REDIRECTS + 1):
                if not is_on(url, origins):
                    raise UnreadableFile("is not on the chat platform's own host.")
                async with client.stream("GET", url) as response:
                    if response.next_request:
                        url = str(response.next_request.url)
                        continue
                    if not response.is_success:
                        raise UnreadableFile(f"could not be fetched ({response.status_code}). Run `sayso doctor`.")
                    data = bytearray()
                    async for piece in response.aiter_bytes():
                        data += piece
                        if len(data) > limit:
                            raise too_large(limit)
                    return bytes(data)
        except httpx.HTTPError as error:
            raise UnreadableFile(f"could not be fetched ({describe(error)[:100]}).") from None
    raise UnreadableFile("could not be fetched, because it redirects too often.")


def too_large(limit: int) -> UnreadableFile:
    return UnreadableFile(f"is over the limit of {limit:,} bytes (limits.attachment_bytes).")
