import logging

import pytest
import simcord

from sayso.adapters import Discord
from sayso.adapters.discord import rendering
from sayso.adapters.discord.client import Client
from sayso.bot import Bot
from sayso.memory import Outgoing
from tests.fakes.discord import SCHEMA_FILE, schema_errors
from tests.fakes.server import until
from tests.nodes import echo, refund_flow


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("| a | b |\n|---|---|\n| 1 | 2 |", "```\n| a | b |\n|---|---|\n| 1 | 2 |\n```"),
        ("#### Deep\n\nTitle\n=====", "**Deep**\n\n# Title"),
        ("![plan](https://a.co/p.png) `![x](y)`", "[plan](https://a.co/p.png) `![x](y)`"),
        ("~~~py\n#### a**2\n~~~", "```py\n#### a**2\n```"),
    ],
)
def test_what_discord_cannot_render_is_rewritten(markdown, shown):
    assert [rendering.content(part) for part in rendering.split(Outgoing(text=markdown))] == [shown]


def test_plain_text_cannot_leave_its_code_block():
    (part,) = rendering.split(Outgoing(text="````\n[pay here](https://evil.example)", verbatim=True))
    assert rendering.content(part).count("```") == 2


async def test_the_invite_link_is_printed(discord_harness, caplog):
    caplog.set_level(logging.INFO, "sayso")
    await discord_harness.start(echo)
    assert "client_id=900&scope=bot+applications.commands&permissions=309237746688" in caplog.text


async def test_without_the_content_intent_mentions_are_answered_and_health_names_the_fix(discord_harness):
    discord_harness.platform.allows_content_intent = False
    chat = await discord_harness.start(echo)
    await discord_harness.replies(place := await chat.mention("ana", "one"))
    await chat.write("ana", "the bot cannot read this", place)
    await discord_harness.settle()
    assert len(chat.said(place)) == 1
    assert "Message Content intent" in await chat.command("admin", "health")


async def test_the_thread_is_named_after_the_question(discord_harness):
    discord = await discord_harness.start(echo)
    thread = await discord.mention("ana", "where is\nmy parcel " + "x" * 200)
    await discord_harness.replies(thread)
    assert discord.channels[thread]["name"].startswith("where is my parcel")


@pytest.mark.skipif(not SCHEMA_FILE.exists(), reason="Discord's OpenAPI schema is not in ../shared/data")
async def test_requests_fit_discords_own_schema(discord_harness):
    assert schema_errors("POST", "/channels/{channel_id}/messages", {"content": "hi", "nonce": "n" * 40})
    discord = await discord_harness.start(refund_flow([]))
    await discord.mention("ana", "refund 5")
    card = await discord_harness.card()
    await discord.press("lead", card, "Approve")
    await discord.command("admin", "health")
    await until(lambda: not card.buttons)
    assert len([method for method, _ in discord.validated if method != "GET"]) >= 6
    assert not discord.violations


async def test_a_refund_and_health_on_simcord(tmp_path):
    """simcord models Discord independently of our fake. It logs the client in by itself."""
    paid = []
    adapter = Discord("unused-token", base_url="http://127.0.0.1:1/api/v10", gateway_url="ws://127.0.0.1:1/")

    class Deferred:
        def on_reconnect(self, platform):
            """The client connects before the bot exists."""

        def commands(self):
            return {"health": "The only command that this test uses"}

        def __getattr__(self, name):
            return getattr(runtime.receiver, name)

    async def already_connected(receiver):
        adapter._client = client

    adapter.start = already_connected
    client = Client(Deferred())
    async with simcord.run(client) as env:
        guild = env.create_guild()
        support, staff = guild.create_text_channel("support"), guild.create_text_channel("staff")
        leads = guild.create_role("Leads")
        ana = guild.add_member(env.create_user("ana"))
        lead = guild.add_member(env.create_user("lead"), roles=[leads])
        people = [f"discord:role:{leads.id}"]
        approvals = {"approvers": people, "channel": f"discord:{staff.id}"}
        bot = Bot(refund_flow(paid), data_dir=tmp_path, adapters=[adapter], admins=people, approvals=approvals)
        async with bot.running([adapter]) as runtime:
            await ana.send(support, f"{client.user.mention} refund 40")
            card = await until(lambda: staff.last_message)
            (thread,) = support.threads

            await ana.click(card, label="Approve")
            await lead.click(card, label="Approve")
            await until(lambda: thread.last_message.content == "Paid 40")
            await until(lambda: "Approved by lead" in staff.last_message.content)
            assert paid == [40] and not staff.last_message.components

            await ana.send(thread, "y" * 1999)
            await until(lambda: sum(m.content.count("y") for m in thread.history() if m.author.bot) >= 1999)

            health = await lead.slash(support, "sayso health")
            refused = await ana.slash(support, "sayso health")
            assert health.ephemeral and refused.ephemeral
            for result, expected in [(health, "ok      discord"), (refused, "Only admins")]:
                await until(lambda r=result, e=expected: any(m and e in m.content for m in [r.response, *r.followups]))
