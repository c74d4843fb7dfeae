"""A backup and a restore from a shell repeat no payment."""

import json

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.chatting import is_said, paying
from tests.fakes.server import until
from tests.process import sayso


@pytest.mark.storage
@pytest.mark.parametrize(("by", "is_approved_first"), [("tool", False), ("node", False), ("tool", True)])
@pytest.mark.one_platform
async def test_back_up_approve_restore_press_again_pays_once(harness, tmp_path, by, is_approved_first):
    (tmp_path / "config.yaml").write_text(json.dumps({"name": "x", "database": harness.url}))
    chat = await harness.start(paying(paid := [], by))
    place = await chat.direct("ana", "order-1")
    card = await harness.card()
    approve = card.buttons["Approve"]
    if is_approved_first:
        await chat.command("admin", "pause")
        await chat.press("lead", card, "Approve")
        await until(lambda: not card.buttons)
    assert (await sayso(tmp_path, "backup", "copy")).status == 0
    await (chat.command("admin", "resume") if is_approved_first else chat.press("lead", card, "Approve", approve))
    await until(lambda: paid)
    await chat.write("ana", "order-2", place)
    await until(lambda: any("order-2" in post.text for post in chat.said(chat.staff_place)))
    await harness.stop()

    assert "paused" in (await sayso(tmp_path, "restore", "copy")).out
    await harness.start(paying(paid, by))
    await chat.press("lead", card, "Approve", approve)
    assert "already decided" in await harness.told_privately("lead")
    await chat.command("admin", "resume")
    await chat.press("lead", await harness.card("Mark as done"), "Mark as done")
    await until(lambda: is_said(chat, "runs", "No run waits"))
    assert paid == ["order-1"]
    assert sum("order-2" in post.text for post in chat.said(chat.staff_place)) == 1


async def test_after_a_restore_run_again_pays_what_was_never_paid(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x")
    bot = Bot(paying(paid := []), data_dir=tmp_path / "data", approvals={"approvers": "local:lead"})
    async with Chat(bot) as chat:
        await chat.send("order-1")
        await sayso(tmp_path, "backup", "copy")
        assert (await sayso(tmp_path, "restore", "copy")).status == 1
    await sayso(tmp_path, "restore", "copy")
    assert '"order-1"} (outcome unknown)' in (await sayso(tmp_path, "pending")).out
    assert "Resumed" in (await sayso(tmp_path, "resume")).out
    async with Chat(bot) as chat:
        await chat.settle()
        assert (await chat.press("Run again", "lead"))[-1].text == "Paid."
        assert paid == ["order-1"]
