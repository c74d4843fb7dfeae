"""Posts events to the operator's `webhooks`, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from ..config.errors import SaysoError
from ..config.schema.staff import WebhookSettings
from ..memory.http import http_client
from ..memory.messages import Outgoing
from .adapter import Poster, Undeliverable

if TYPE_CHECKING:
    import httpx

PLATFORM = "webhooks"
REQUEST_SECONDS = 15
NO_LINK = "delivered"

_FINAL = (400, 410, 413, 422)  # any other refusal may be a mistake in a setting, which the operator can still correct
_LINK = re.compile(r"https?://[^\s<>|]{3,180}")


def lane_of(name: str, subject: str) -> str:
    """Return the outbox lane of one webhook's events about one subject."""
    return f"{PLATFORM}:{name}:{subject}"


class SignedWebhooks(Poster):
    """Posts each event to the webhook that its lane names."""

    platform = PLATFORM

    def __init__(self, webhooks: Mapping[str, WebhookSettings]) -> None:
        self._webhooks = webhooks

    async def post(self, place: str, part: Outgoing, key: str) -> str:
        """Post an event, and return the `link` in the receiver's answer, or else NO_LINK."""
        name = place.split(":")[1]
        webhook = self._webhooks.get(name)
        if webhook is None:
            raise Undeliverable(f"webhooks.{name} is no longer in the config.")
        headers = _signed(webhook.key, json.loads(part.text)["id"], part.text)
        async with http_client(REQUEST_SECONDS) as client:
            response = await client.post(webhook.url.get_secret_value(), content=part.text, headers=headers)
        if response.is_success:
            return _link_in(response)
        error_class = Undeliverable if response.status_code in _FINAL else SaysoError
        raise error_class(f"It answered {response.status_code}. Check webhooks.{name}.")


def _signed(key: bytes, event_id: str, body: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(key, f"{event_id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _link_in(response: "httpx.Response") -> str:
    with suppress(ValueError, KeyError, TypeError):
        link = response.json()["link"]
        if _LINK.fullmatch(link):
            return link
    return NO_LINK
