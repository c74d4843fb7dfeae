"""A restore drops no customer who wrote after the backup, and answers nobody twice."""

import pytest

from sayso.agents import Flow, tool
from sayso.config import wording
from tests.chatting import back_up, restore, texts
from tests.fakes.server import until


def answering(paid):
    @tool(approval=True)
    async def refund(order: str) -> None:
        paid.append(order)

    async def handle(state):
        if state["input"].startswith("order"):
            await refund(state["input"])
        state["response"] = f"Done: {state['input']}"

    return Flow.of(handle, tools=[refund])


@pytest.mark.storage
async def test_a_request_that_began_after_the_backup_is_closed_and_its_customer_told(stage):
    chat = await stage.start(answering(paid := []))
    await back_up(stage.bot)
    place = await chat.direct("ana", "order-1")
    card = await stage.card()
    approve = card.buttons["Approve"]
    await stage.drained()
    await stage.stop()

    assert "will be told: 1" in await restore(stage.bot)
    await stage.start(answering(paid))
    await until(lambda: wording.LOST_IN_RESTORE in texts(chat.said(place)) and not card.buttons)
    await chat.command("admin", "resume")
    await chat.press("lead", card, "Approve", approve)
    await stage.told_privately("lead")
    assert paid == []


@pytest.mark.storage
async def test_only_what_the_replaced_data_had_not_answered_is_taken_up(stage):
    chat = await stage.start(answering([]))
    await back_up(stage.bot)
    place = await chat.direct("ana", "answered")
    await stage.replies(place)
    await stage.drained()
    await stage.stop()
    await chat.write("ana", "missed", place)

    await restore(stage.bot)
    await stage.start(answering([]))
    card = await stage.card("Claim")  # the restored bot is paused, and so hands over
    await chat.command("admin", "resume")
    await stage.settle()
    assert "missed" in card.text
    assert texts(chat.said(place)).count("Done: answered") == 1
