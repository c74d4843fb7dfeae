"""Signed events for other systems, and the receiver that the docs show."""

import base64
import re
from pathlib import Path

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from sayso.bot import Bot
from sayso.config import ConfigError
from tests.bot.handovers.desk import hand_over, press, shown, start
from tests.chatting import MARKER, failing, holding, refunds
from tests.fakes.server import Server, until

KEY = "0123456789abcdef0123"
SECRET = f"whsec_{base64.b64encode(KEY.encode()).decode()}"


class Receiver(Server):
    def __init__(self):
        super().__init__()
        self.events, self.answer = [], {}
        self.app.router.add_post("/", self._receive)

    @property
    def settings(self):
        return {"crm": {"url": self.url, "secret": SECRET}}

    async def _receive(self, request):
        async def respond():
            event = Webhook(SECRET).verify(await request.read(), dict(request.headers))
            assert event["id"] == request.headers["webhook-id"]
            self.events.append(event)
            return web.json_response(self.answer)

        return await self.with_faults(request, "event", respond)

    async def received(self, count):
        await until(lambda: len(self.events) >= count)
        return [event["type"] for event in self.events]


@pytest.fixture
async def receiver():
    async with Receiver() as server:
        yield server


@pytest.mark.storage
async def test_the_example_in_the_docs_opens_a_ticket_and_its_link_is_on_the_card(harness, monkeypatch):
    monkeypatch.setenv("TICKETS_KEY", KEY)
    page = (Path(__file__).parents[3] / "docs" / "webhooks.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example := {"__name__": "example"})
    server = Server()
    server.app = example["app"]
    async with server:
        chat = await start(harness, webhooks={"tickets": {"url": f"{server.url}/sayso", "secret": KEY}})
        _, case = await hand_over(chat, text="URGENT: production is down")
        await until(lambda: "https://tickets.example.com/1" in case.text)
        (ticket,) = example["tickets"].values()
        assert ticket["description"] == "URGENT: production is down"
        await chat.press("sam", case, "Resolve")
        await until(lambda: ticket.get("status") == "resolved")


async def test_events_keep_their_id_and_order_through_failures_and_a_restart(slack_harness, receiver):
    receiver.is_down = True
    chat = await start(slack_harness, webhooks=receiver.settings)
    _, case = await hand_over(chat)
    await press(chat, "sam", case, "Claim", "Claimed")
    await press(chat, "sam", case, "Resolve", "Resolved")
    await until(lambda: len(receiver.calls) > 1)
    assert "Check webhooks.crm" in await until(lambda: failing(slack_harness.bot))
    await slack_harness.stop()
    receiver.is_down = False
    receiver.faults["event"].extend([401, "lost"])
    await start(slack_harness, webhooks=receiver.settings)
    assert await receiver.received(4) == ["handover.opened", "handover.opened", "handover.updated", "handover.closed"]
    assert len({event["id"] for event in receiver.events}) == 3
    assert receiver.events[2]["data"]["owner"]["id"] == chat.person("sam")


async def test_approvals_are_announced(slack_harness, receiver):
    chat = await start(slack_harness, refunds(lambda _: None), webhooks=receiver.settings)
    await chat.direct("ana", "5")
    await chat.press("lead", await slack_harness.card(), "Approve")
    assert await receiver.received(2) == ["approval.requested", "approval.decided"]
    decided = receiver.events[1]["data"]
    assert (decided["status"], decided["arguments"]["amount"], decided["decided_by"]["name"]) == ("approved", 5, "lead")


async def test_a_gap_is_announced_and_an_event_that_is_refused_alerts_staff(slack_harness, receiver):
    chat = await start(slack_harness, webhooks=receiver.settings)
    await chat.direct("ana", "Do you sell kites?")
    assert await receiver.received(1) == ["gap.found"]
    assert receiver.events[0]["data"]["question"] == "Do you sell kites?"
    receiver.faults["event"].append(422)
    await chat.direct("ben", "Do you sell hats?")
    await shown(chat, chat.staff_place, "webhooks.crm")


async def test_forgetting_drops_unsent_events_and_a_link_that_is_no_address_is_not_shown(slack_harness, receiver):
    receiver.is_down = True
    chat = await start(slack_harness, webhooks=receiver.settings)
    await hand_over(chat, text=f"{MARKER}: production is down")
    await chat.command("ana", "forget me")
    assert holding(slack_harness) == []
    receiver.is_down, receiver.answer = False, {"link": "javascript:alert(1)"}
    assert await receiver.received(1) == ["handover.closed"]
    _, case = await hand_over(chat, "ben")
    await receiver.received(2)
    await press(chat, "sam", case, "Claim", "Claimed")
    assert "Open the ticket" not in case.text


@pytest.mark.parametrize("secret", ["short", "whsec_!"])
def test_a_secret_that_cannot_sign_is_refused(secret):
    with pytest.raises(ConfigError, match="openssl rand"):
        Bot(webhooks={"crm": {"url": "https://example.com", "secret": secret}})
