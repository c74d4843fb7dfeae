from types import SimpleNamespace

import pytest

from sayso.agents import Agent, tool
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel, ToolCall
from sayso.memory.records import audit
from tests.chatting import MARKER, files_holding, holding
from tests.fakes.server import until
from tests.process import sayso


def refunding_agent(paid):
    @tool(approval=True)
    def refund(reason: str, amount: float) -> str:
        """Refund."""
        paid.append(reason)
        return f"Refunded for {reason}."

    def answer(request):
        last = request.messages[-1]
        wants_refund = last.role == "user" and "refund" in last.text
        call = ToolCall(name="refund", arguments={"reason": last.text, "amount": 7})
        return call if wants_refund else f"About {last.text}"

    return Agent(ScriptedModel([answer] * 20), tools=[refund])


@pytest.fixture
async def ana(harness, hashing_embedder):
    """She has given feedback and been paid once, and a second refund waits. Ben has written too."""
    agent = refunding_agent(paid := [])
    chat = await harness.start(agent, middleware=["cache"])
    await harness.replies(other := await chat.direct("ben", "wombatfruit"))
    await harness.replies(place := await chat.direct("ana", MARKER))
    await chat.press("ana", chat.said(place)[0], "Helpful")
    await chat.write("ana", f"refund {MARKER} one", place)
    await chat.press("lead", await harness.card(), "Approve")
    await until(lambda: any("Refunded" in post.text for post in chat.said(place)))
    await chat.write("ana", f"refund {MARKER} two", place)
    card = await until(lambda: next((p for p in chat.said(chat.staff_place) if "two" in p.text and p.buttons), None))
    await harness.settle()
    return SimpleNamespace(agent=agent, paid=paid, place=place, other=other, card=card, approve=card.buttons["Approve"])


async def forget_and_press_late(harness, ana):
    receipt = await harness.platform.command("ana", "forget me")
    await until(lambda: "cancelled" in ana.card.text)
    await harness.platform.press("lead", ana.card, "Approve", ana.approve)
    await harness.told_privately("lead")
    return receipt


@pytest.mark.one_platform
async def test_only_an_admin_has_someone_else_forgotten(harness, ana):
    chat = harness.platform
    assert "Only admins" in await chat.command("ben", f"forget {chat.person('ana')}")
    assert holding(harness)


@pytest.mark.storage
@pytest.mark.one_platform
async def test_forgetting_cancels_what_waits(harness, ana):
    receipt = await forget_and_press_late(harness, ana)
    assert "waiting requests cancelled (1)" in receipt
    assert "backups" in receipt
    assert len(ana.paid) == 1


@pytest.mark.storage
async def test_a_forgotten_person_is_in_no_file(harness, ana):
    chat = harness.platform
    assert holding(harness)
    await forget_and_press_late(harness, ana)
    assert holding(harness) == []
    assert holding(harness, "wombatfruit")
    assert not holding(harness, chat.person("ana").partition(":")[2])


@pytest.mark.storage
@pytest.mark.one_platform
async def test_the_audit_record_keeps_a_forgotten_persons_payment_without_them(harness, ana):
    chat = harness.platform
    await forget_and_press_late(harness, ana)
    rows = str(await harness.runtime.database.read(audit.page, 0, 100))
    assert "approved" in rows
    assert "'amount': 7" in rows
    assert chat.person("ana") not in rows


@pytest.mark.storage
async def test_a_forgotten_person_does_not_come_back_at_the_next_start(harness, ana):
    chat, place, other = harness.platform, ana.place, ana.other
    await forget_and_press_late(harness, ana)
    said = len(chat.said(place))
    await harness.stop()
    await harness.start(ana.agent)
    await harness.settle()
    assert holding(harness) == []
    assert len(chat.said(place)) == said
    assert len(chat.said(other)) == 1


async def test_the_command_forgets_beside_a_running_bot(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x\ndata_dir: data\n")
    model = ScriptedModel(["Noted."] * 3)
    async with Chat(Bot(Agent(model), data_dir=tmp_path / "data")) as chat:
        await chat.send(f"my word is {MARKER}", "ana", "one")
        await chat.send("what is my word?", "ana", "two")
        assert MARKER in str(model.requests[-1].messages)
        assert (await sayso(tmp_path, "forget", "ana")).status == 2
        assert files_holding(tmp_path)
        assert "messages (4)" in (await sayso(tmp_path, "forget", "ana", "--yes")).out
        await chat.send("what is my word?", "ana", "three")
        assert MARKER not in str(model.requests[-1].messages)
        assert files_holding(tmp_path) == []


async def test_what_is_past_the_retention_period_is_erased(tmp_path, clock):
    async with Chat(Bot(refunding_agent([]), data_dir=tmp_path, approvals={"approvers": ["local:lead"]})) as chat:
        await chat.send(f"refund {MARKER}")
    assert files_holding(tmp_path)
    clock.advance(1)
    async with Chat(Bot(lambda state: None, data_dir=tmp_path, memory={"retention": "1s"})):
        await until(lambda: not files_holding(tmp_path))


@pytest.mark.storage
async def test_a_message_deleted_on_the_platform_leaves_history_and_recall(harness):
    model = ScriptedModel(["Noted."] * 4)
    chat = await harness.start(Agent(model))
    await harness.replies(place := await chat.direct("ana", "my colour is teal"))
    post = await chat.write("ana", f"my word is {MARKER}", place)
    await harness.replies(place, 2)
    await chat.delete(post)
    await until(lambda: chat.command("ana", "memory"))
    await chat.write("ana", "what is my word?", place)
    await harness.replies(place, 3)
    assert MARKER not in str(model.requests[-1].messages)
    assert "teal" in str(model.requests[-1].messages)


@pytest.mark.one_platform
async def test_secrets_are_masked_before_the_disk_and_the_model(harness):
    model, token = ScriptedModel("Noted."), "ghp_" + "a1" * 18
    chat = await harness.start(Agent(model), memory={"mask": [r"PIN \d+"]})
    await harness.replies(await chat.direct("ana", f"4242  4242 4242 4242, {token}, PIN 98765"))
    assert model.requests[0].messages[-1].text == "[card ending 4242], [token], [masked]"
    assert not any(files_holding(harness.folder, word) for word in ("4242 4242", token, "PIN 98765"))
