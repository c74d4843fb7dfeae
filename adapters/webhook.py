"""Alerts to an address of the operator's, for when the chat is what is down."""

from ..config.errors import SaysoError
from ..memory.http import http_client
from ..memory.messages import Outgoing
from .adapter import Poster, Undeliverable

PLACE = "webhook:alerts"
REQUEST_SECONDS = 10
LONGEST = 1900


class Webhook(Poster):
    """The body suits Slack's and Discord's incoming webhooks as well as one's own."""

    platform = "webhook"

    def __init__(self, address: str) -> None:
        self._address = address

    @staticmethod
    async def describe() -> str:
        """Its line in health. A failure to post shows there under `sends`."""
        return "takes alerts"

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        text = part.text[:LONGEST].replace("<", "<\u200b").replace("@", "@\u200b")  # so that it notifies nobody
        async with http_client(REQUEST_SECONDS, headers={"Idempotency-Key": key}) as client:
            response = await client.post(self._address, json={"text": text, "content": text})
        if response.is_success:
            return key
        is_passing = response.is_server_error or response.status_code == 429
        raise (SaysoError if is_passing else Undeliverable)(f"It answered {response.status_code}. Check staff.webhook.")
