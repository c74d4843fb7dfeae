"""Posts alerts to the operator's webhook, which still works when the chat platform is down."""

from ..config.errors import SaysoError
from ..memory.http import http_client
from ..memory.messages import Outgoing
from .adapter import Poster, Undeliverable

PLACE = "webhook:alerts"
REQUEST_SECONDS = 10
LONGEST = 1900


class Webhook(Poster):
    """Posts each alert as JSON. The body suits Slack's and Discord's incoming webhooks, as well as custom ones."""

    platform = "webhook"

    def __init__(self, address: str) -> None:
        self._address = address

    @staticmethod
    async def describe() -> str:
        """The webhook's line in the health report. A failure to post shows there under `sends`."""
        return "takes alerts"

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        text = part.text[:LONGEST].replace("<", "<\u200b").replace("@", "@\u200b")  # so that it notifies nobody
        async with http_client(REQUEST_SECONDS, headers={"Idempotency-Key": key}) as client:
            response = await client.post(self._address, json={"text": text, "content": text})
        if response.is_success:
            return key
        is_transient = response.is_server_error or response.status_code == 429
        error_class = SaysoError if is_transient else Undeliverable
        raise error_class(f"It answered {response.status_code}. Check staff.webhook.")
