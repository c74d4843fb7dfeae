"""A platform that sayso does not ship, added with public names alone."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from sayso.adapters import Adapter, ButtonPress, Platform, User, register
from sayso.agents import tool
from sayso.bot import Bot
from sayso.bot.testing import AdapterContract
from sayso.config import ConfigError
from tests.adapters.third_platform import HALLWAY, Hallway, HallwayAdapter, HallwaySettings
from tests.process import sayso

SOURCE = Path(__file__).with_name("third_platform.py").read_text()
ADAPTERS = {"hallway": {"token": Hallway.token}}
CONFIG = """\
name: shop
platforms: [hallway_adapter::HALLWAY]
adapters:
  hallway: {token: open-sesame}
admins: [hallway:root]
"""
RIVAL = """\
from sayso.adapters import Platform, Secret, Section, Terminal

class RivalSettings(Section):
    token: Secret

RIVAL = Platform(name="{name}", settings=RivalSettings, adapter=lambda settings: Terminal())
"""


@pytest.fixture(autouse=True)
def registered(no_added_platforms):
    register(HALLWAY)


@pytest.fixture
def hallway():
    with Hallway() as simulator:
        yield simulator


class TestHallway(AdapterContract):
    @pytest.fixture
    def platform(self, hallway):
        return hallway

    def new_adapter(self, platform):
        return HallwayAdapter(HallwaySettings(token=platform.token))


@pytest.fixture
def refunds():
    return []


@pytest.fixture
def open_shop(hallway, refunds, tmp_path):
    """Runs a bot on Hallway that refunds on approval. `root` is its admin, and `sam` is staff."""

    @tool(approval=True)
    async def refund(amount: float) -> str:
        """Refund an amount."""
        refunds.append(amount)
        return "Refunded."

    async def answer(ctx):
        wants_refund = "refund" in ctx.state["input"]
        ctx.state["response"] = await ctx.tools.call("refund", amount=5) if wants_refund else "Hello."

    @asynccontextmanager
    async def open_shop(approver="hallway:lead"):
        bot = Bot(
            answer,
            tools=[refund],
            adapters=ADAPTERS,
            data_dir=tmp_path,
            admins=["hallway:root"],
            staff={"channel": hallway.staff_channel, "members": ["hallway:sam"]},
            approvals={"approvers": [approver]},
        )
        ready = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            serving = tasks.create_task(bot.serve(ready.set))
            await ready.wait()
            yield
            serving.cancel()

    return open_shop


@pytest.fixture
def check(tmp_path):
    """Runs `sayso check`, or another command, in a new process, where nothing has registered Hallway yet."""

    async def check(config, command="check", source=SOURCE):
        (tmp_path / "hallway_adapter.py").write_text(source)
        (tmp_path / "config.yaml").write_text(config)
        return await sayso(tmp_path, command)

    return check


async def shown(posts, text):
    """Waits for the first post that has this text, or a button with this label."""
    async with asyncio.timeout(10):
        while not (found := [post for post in posts if text in post.text or text in post.buttons]):
            await asyncio.sleep(0.01)
    return found[0]


async def ask_for_refund(hallway):
    await hallway.mention("ana", "Please refund me")
    return await shown(hallway.posts, "Approve")


async def test_an_admin_runs_an_admin_command(hallway, open_shop):
    async with open_shop():
        await hallway.command("root", "block hallway:ana")
        assert "hallway:ana" in await hallway.command("root", "block")


async def test_a_customer_is_refused_an_admin_command(hallway, open_shop):
    async with open_shop():
        assert "admins" in await hallway.command("ana", "block hallway:bob")
        assert "hallway:bob" not in await hallway.command("root", "block")


async def test_staff_claim_a_hand_over(hallway, open_shop):
    async with open_shop():
        await hallway.mention("ana", "I want to talk to a person")
        card = await shown(hallway.posts, "Claim")
        await hallway.press("sam", card, "Claim")
        await shown(hallway.posts, "Claimed by sam")
        assert card.place == hallway.staff_channel
        assert "sam" in await hallway.command("sam", "pending")


async def test_staff_answer_a_direct_message_with_fields_that_the_adapter_has_collected(hallway, open_shop):
    async with open_shop():
        place = await hallway.direct("ana", "I want to talk to a person")
        card = await shown(hallway.posts, "Reply to customer")
        sam = User(id="hallway:sam", name="sam")
        press = ButtonPress(id="hallway:p1", place=card.place, user=sam, button=card.buttons["Reply to customer"])
        form = await hallway.receiver.form_for(press)
        values = {field.name: "It ships today." for field in form.fields}
        await hallway.receiver.receive(press.model_copy(update={"button": form.id, "values": values}))
        assert (await shown(hallway.posts, "From sam on our team")).place == place


async def test_a_strangers_press_is_refused(hallway, open_shop, refunds):
    async with open_shop():
        await hallway.press("eve", await ask_for_refund(hallway), "Approve")
        refusal = await shown(hallway.private, "approver")
    assert refusal.author == "eve"
    assert refunds == []


async def test_the_approvers_press_runs_the_action_once(hallway, open_shop, refunds):
    async with open_shop():
        await hallway.press("lead", await ask_for_refund(hallway), "Approve")
        await shown(hallway.posts, "Refunded.")
    assert refunds == [5]


async def test_a_press_on_an_old_card_does_nothing_more(hallway, open_shop, refunds):
    async with open_shop():
        card = await ask_for_refund(hallway)
        await hallway.press("lead", card, "Approve")
        await shown(hallway.posts, "Refunded.")
        await hallway.press("lead", card, "Approve")
        await shown(hallway.private, "already")
    assert refunds == [5]


async def test_a_member_of_the_approving_group_approves(hallway, open_shop, refunds):
    hallway.teams["fay"] = ("hallway:team:finance",)
    async with open_shop(approver="hallway:team:finance"):
        await hallway.press("fay", await ask_for_refund(hallway), "Approve")
        await shown(hallway.posts, "Refunded.")
    assert refunds == [5]


async def test_a_member_of_another_group_is_refused(hallway, open_shop, refunds):
    hallway.teams["eve"] = ("hallway:team:sales",)
    async with open_shop(approver="hallway:team:finance"):
        await hallway.press("eve", await ask_for_refund(hallway), "Approve")
        await shown(hallway.private, "approver")
    assert refunds == []


async def test_a_config_registers_the_platform(check):
    result = await check(CONFIG)
    assert result.status == 0, result.err


@pytest.mark.parametrize(
    ("right", "wrong", "cause", "fix"),
    [
        pytest.param("hallway_adapter::", "hallway_adaptor::", "hallway_adaptor", "beside the config", id="module"),
        pytest.param("::HALLWAY", "::HALWAY", "HALWAY", "HALLWAY", id="name"),
        pytest.param("::HALLWAY", "::HallwayAdapter", "HallwayAdapter", "Platform", id="not a Platform"),
        pytest.param("::HALLWAY", "", "hallway_adapter", "module::name", id="no name"),
        pytest.param("platforms: [hallway_adapter::HALLWAY]\n", "", "hallway", "platforms", id="no entry"),
    ],
)
async def test_a_wrong_platforms_entry_is_explained(check, right, wrong, cause, fix):
    result = await check(CONFIG.replace(right, wrong))
    assert result.status == 2
    assert cause in result.err
    assert fix in result.err


def test_a_malformed_id_is_shown_with_the_right_form():
    with pytest.raises(ConfigError, match=r"admins\[0\].*hallway:LOGIN"):
        Bot(adapters=ADAPTERS, admins=["hallway:Root!"])


def test_a_misspelt_setting_is_shown_with_the_right_spelling():
    with pytest.raises(ConfigError, match=r"tokn.*token"):
        Bot(adapters={"hallway": {"tokn": Hallway.token}})


def test_a_missing_required_method_is_named():
    class Unfinished(Adapter):
        platform = "hallway"
        start, stop, post = HallwayAdapter.start, HallwayAdapter.stop, HallwayAdapter.post

    with pytest.raises(TypeError, match=r"Unfinished.*answer_privately"):
        Bot(adapters=[Unfinished()])


@pytest.mark.parametrize("name", ["hallway", "slack"])
async def test_a_name_that_is_taken_is_refused(check, tmp_path, name):
    (tmp_path / "rival.py").write_text(RIVAL.format(name=name))
    result = await check(CONFIG.replace("::HALLWAY", "::HALLWAY, rival::RIVAL"))
    assert result.status == 2
    assert name in result.err
    assert "name" in result.err


def test_a_reserved_name_is_refused():
    with pytest.raises(ConfigError, match=r'"local" cannot name a platform.*none of'):
        register(Platform(name="local", settings=HallwaySettings, adapter=HallwayAdapter))


@pytest.mark.parametrize(
    ("command", "right", "wrong", "problem"),
    [
        ("check", "def answer_privately", "def whisper", "answer_privately"),
        ("doctor", 'platform = "hallway"', "", 'set platform = "hallway"'),
        ("run", 'platform = "hallway"', 'platform = "hall"', 'set platform = "hallway"'),
    ],
)
async def test_a_faulty_adapter_is_a_config_error(check, command, right, wrong, problem):
    result = await check(CONFIG, command, SOURCE.replace(right, wrong))
    assert result.status == 2
    assert "config.yaml:4" in result.err
    assert problem in result.err


async def test_doctor_says_that_it_has_not_checked_the_platform(check):
    assert "hallway: not checked" in (await check(CONFIG, "doctor")).out


@pytest.mark.parametrize(("text", "example"), [("block Ana!", "hallway:LOGIN"), ("pause the lobby", "hallway:ID")])
async def test_a_command_shows_the_ids_of_the_callers_platform(hallway, open_shop, text, example):
    async with open_shop():
        assert (await hallway.command("root", text)).endswith(f"such as {example}.")
