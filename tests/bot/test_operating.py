"""Running a bot by slash command, and from a shell."""

import json

import pytest
from aiohttp import web

from sayso.agents import Agent, Answer, Approval, Flow, tool
from sayso.bot import Bot
from sayso.bot.admin.commands import COMMANDS
from sayso.bot.testing import Chat, ScriptedModel
from sayso.memory.records import audit
from tests.chatting import WORDING
from tests.fakes.server import Server, until
from tests.process import sayso


def paying(paid, by="tool"):
    @tool(approval=True)
    async def pay(order: str) -> None:
        paid.append(order)

    async def ask_and_pay(state):
        await pay(state["input"])
        state["response"] = "Paid."

    def pay_now(state):
        paid.append(state["input"])

    if by == "tool":
        return Flow.of(ask_and_pay, tools=[pay])
    flow = Flow().node("review", Approval("Pay {input}?")).node("pay", pay_now).edge("START", "review")
    return flow.edge("review", "pay", action="approve")


@pytest.mark.one_platform
async def test_each_command_is_checked_against_its_role_and_recorded(stage):
    chat = await stage.start(None)
    guarded = {name: command.role for name, command in COMMANDS.items() if command.role != "anyone"}
    for name, role in guarded.items():
        assert f"Only {role}" in await chat.command("ana" if role == "staff" else "lead", name)
    assert "pause" not in await chat.command("lead", "help") and "pause" in await chat.command("admin", "help")
    rows = await stage.runtime.database.read(audit.page, 0, 100)
    assert [row["event"] for row in rows] == ["refused command"] * len(guarded) + ["command"] * 2


@pytest.mark.storage
@pytest.mark.one_platform
async def test_a_pause_survives_a_restart_holds_an_approved_action_and_sends_customers_to_staff(stage):
    chat = await stage.start(paying(paid := []))
    place = await chat.direct("ana", "order-1")
    card = await stage.card()
    await chat.command("admin", "pause")
    await chat.press("lead", card, "Approve")
    await until(lambda: "Approved by" in card.text)
    await stage.stop()
    await stage.start(paying(paid))
    assert (await stage.replies(await chat.direct("ben", "order-2")))[0].text == WORDING.handed_over
    assert paid == [] and "Paused: everywhere" in await chat.command("admin", "health")
    assert "goes on at resume: order-1" in await chat.command("admin", "pending")
    await chat.command("admin", "resume")
    await until(lambda: chat.said(place)[-1].text == "Paid.")
    assert paid == ["order-1"]


@pytest.mark.storage
async def test_one_channel_is_paused_a_person_is_blocked_and_a_run_is_cancelled(stage):
    chat = await stage.start(paying(paid := []))
    await chat.command("admin", f"pause <#{'C0SUPPORT' if chat.name == 'slack' else chat.support_place}>")
    assert (await stage.replies(await chat.mention("ben", "1")))[0].text == WORDING.handed_over
    await chat.command("admin", f"block <@{chat.person('ana').partition(':')[2]}>")
    place = await chat.direct("ana", "2")
    await until(lambda: is_said(chat, f"why {chat.link(next(p for p in chat.posts if p.author == 'ana'))}", "blocked"))
    await chat.command("admin", f"unblock {chat.person('ana')}")
    await chat.write("ana", "3", place)
    card = await stage.card()
    approve = card.buttons["Approve"]
    await stage.drained()
    run = (await chat.command("admin", "runs")).removeprefix("```text").split()[0]
    assert "is cancelled" in await chat.command("admin", f"runs cancel {run}")
    await chat.press("lead", card, "Approve", approve)
    assert "already decided" in await stage.told_privately("lead")
    assert (await stage.replies(place, 2))[1].text == WORDING.cancelled and paid == []


async def is_said(chat, command, text):
    return text in await chat.command("admin", command)


@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_why_explains_an_answer_and_retract_withdraws_it(stage, help_folder):
    model = ScriptedModel(Answer("Within 300 days. [1]", input_tokens=70, output_tokens=5), "Sure.")
    chat = await stage.start(Agent(model), documents=help_folder)
    (answer,) = await stage.replies(place := await chat.mention("ana", "Can I return an item?"))
    await stage.runtime.platforms[chat.name].queues.outbox.drained()
    why = await chat.command("lead", f"why {chat.link(answer)}")
    assert all(part in why for part in ("Path: START → agent", "returns.md", "scripted", "70 in, 5 out", "Time: ")), why
    assert "Retracted" in await chat.command("lead", f"retract {chat.link(answer)}")
    await until(lambda: answer.text == WORDING.retracted)
    await chat.write("ana", "Are you sure about returning an item?", place)
    await stage.replies(place, 2)
    assert "300 days" not in str(model.requests[-1].messages)
    assert "Can I return" in await chat.command("lead", "gaps")


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_notice_comes_first_once_in_each_conversation_and_expires(tmp_path, help_folder, clock):
    async with Chat(Bot(documents=help_folder, data_dir=tmp_path / "data", admins="local:user")) as chat:
        assert "give the text" in await chat.command("notice 2h")
        await chat.command("notice 1 hour Returns are down today.")
        assert [reply.text for reply in await chat.send("Hi")] == ["Returns are down today.", WORDING.greeting]
        assert len(await chat.send("Hi")) == 1
        clock.advance(3600)
        assert len(await chat.send("Hi", conversation="later")) == 1
        (help_folder / "new.md").write_text("We ship to Canada.")
        assert "Documents: " in await chat.command("reindex")
        assert (await chat.send("Do you ship to Canada?"))[0].sources == ["new.md"]


async def test_reload_takes_a_good_config_and_keeps_the_old_one_over_a_bad(tmp_path):
    def write(text, extra=""):
        (tmp_path / ".env").write_text(f"SAYSO_TEST_TEXT={text}\n")
        graph = "graph: {nodes: [{name: a, say: '${SAYSO_TEST_TEXT}'}], edges: [{from: START, to: a}]}"
        (tmp_path / "config.yaml").write_text(f"name: x\nadmins: local:user\n{graph}\n{extra}")

    write("one")
    async with Chat(Bot.from_config(tmp_path / "config.yaml")) as chat:
        write("two", "colour: red")
        assert "config.yaml:4" in await chat.command("reload") and (await chat.send("hi"))[0].text == "one"
        write("two", "memory: {window: 3}\nwording: {reset: Fresh.}")
        assert "in need of a restart: memory." in await chat.command("reload")
        assert (await chat.send("hi"))[0].text == "two" and await chat.command("reset") == "Fresh."


@pytest.mark.storage
@pytest.mark.one_platform
@pytest.mark.usefixtures("hashing_embedder")
async def test_after_the_daily_budget_it_quotes_and_tells_staff_once_also_by_webhook(stage, help_folder):
    alerts, hook = [], Server()

    async def take(request):
        alerts.append((await request.json())["text"])
        return web.Response()

    hook.app.router.add_post("/hook", take)
    async with hook:
        model, staff = ScriptedModel(Answer("Yes. [1]", input_tokens=120)), {"webhook": f"{hook.url}/hook"}
        chat = await stage.start(Agent(model), documents=help_folder, limits={"daily_tokens": 100}, staff=staff)
        answers = [(await stage.replies(await chat.direct(name, "Can I return an item?")))[0] for name in "abc"]
        assert ["30 days" in answer.text for answer in answers] == [False, True, True]
        await until(lambda: alerts and chat.said(chat.staff_place))
        assert len(alerts) == len(chat.said(chat.staff_place)) == 1 and "token budget" in alerts[0]


@pytest.mark.storage
@pytest.mark.parametrize(("by", "is_approved_first"), [("tool", False), ("node", False), ("tool", True)])
@pytest.mark.one_platform
async def test_back_up_approve_restore_press_again_pays_once(stage, tmp_path, by, is_approved_first):
    (tmp_path / "config.yaml").write_text(json.dumps({"name": "x", "database": stage.url}))
    chat = await stage.start(paying(paid := [], by))
    place = await chat.direct("ana", "order-1")
    card = await stage.card()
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
    await stage.stop()

    assert "paused" in (await sayso(tmp_path, "restore", "copy")).out
    await stage.start(paying(paid, by))
    await chat.press("lead", card, "Approve", approve)
    assert "already decided" in await stage.told_privately("lead")
    await chat.command("admin", "resume")
    await chat.press("lead", await stage.card("Mark as done"), "Mark as done")
    await until(lambda: is_said(chat, "runs", "No run waits"))
    assert paid == ["order-1"] and sum("order-2" in post.text for post in chat.said(chat.staff_place)) == 1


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
        assert (await chat.press("Run again", "lead"))[-1].text == "Paid." and paid == ["order-1"]


async def test_doctor_names_each_fault_with_its_fix(stage, tmp_path):
    chat = stage.platform
    config = {"name": "x", "adapters": {chat.name: chat.settings()}, "staff": {"channel": chat.staff_channel}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    assert (well := await sayso(tmp_path, "doctor")).status == 0, well.out
    assert "intent" not in well.err
    chat.closed_channels.add(chat.staff_channel.partition(":")[2])
    chat.scopes, chat.allows_content_intent = ["commands"], False
    (tmp_path / "config.yaml").write_text(json.dumps(config | {"health": {"min_free_disk_mb": 1e12}}))
    ill = await sayso(tmp_path, "doctor")
    fixes = ["chat:write", "/invite"] if chat.name == "slack" else ["Message Content", "View Channel"]
    assert ill.status == 1 and all(fix in ill.out for fix in [*fixes, "Make room"]) and not chat.connections
