import pytest

from sayso.agents import Agent, ToolCall, tool
from sayso.bot.testing import ScriptedModel
from tests.bot.handovers import desk
from tests.bot.memory.remembering import episodes_in, keeping_model, prompt_for, prompt_in
from tests.chatting import MARKER, latest_run
from tests.fakes.server import until

pytestmark = pytest.mark.usefixtures("hashing_embedder")

AGAIN = "it's happening again"


@tool(approval=True)
def refund(amount: float, note: str) -> str:
    return "Paid."


@tool
def look_up_order(number: str) -> str:
    return "Shipped."


@pytest.mark.storage
async def test_again_finds_how_the_last_conversation_ended_for_the_model_and_for_staff(harness):
    model = keeping_model()
    chat = await desk.start(harness, Agent(model))
    await prompt_for(harness, model, "ana", f"Why is my {MARKER} card blocked?", is_direct=True)
    await desk.say(harness, "ana", "that worked, thanks", chat.direct_place("ana"))
    _, first = await desk.hand_over(chat, text="Transcoding stutters on my TV. I want to talk to a person about it")
    await desk.press(chat, "sam", first, "Resolve", "Resolved")

    in_channel = episodes_in(await prompt_for(harness, model, "ana", AGAIN))
    assert in_channel.endswith('a person about it": handed over to staff, and resolved')
    assert MARKER not in in_channel
    in_private = episodes_in(await prompt_for(harness, model, "ana", AGAIN, is_direct=True))
    assert f'asked "Why is my {MARKER} card blocked?": solved' in in_private
    assert not episodes_in(await prompt_for(harness, model, "ben", AGAIN))

    _, second = await desk.hand_over(chat)
    assert "Transcoding stutters" in second.text
    assert MARKER not in second.text
    await chat.delete(next(post for post in chat.posts if post.author == "ana" and "Transcoding" in post.text))
    await until(lambda: "Transcoding" not in second.text)


@pytest.mark.parametrize(
    ("decision", "ending"), [("Approve", "done"), ("Reject", "rejected"), (None, "waiting for approval")]
)
async def test_an_episode_says_what_became_of_a_refund_and_leaves_out_look_ups(open_chat, decision, ending):
    calls = [
        ToolCall(name="look_up_order", arguments={"number": "7"}),
        ToolCall(name="refund", arguments={"amount": 42.5, "note": "internal"}),
    ]
    model = ScriptedModel([*calls, *["Fine."] * 3])
    async with open_chat(Agent(model, tools=[refund, look_up_order])) as chat:
        await chat.send("I was charged twice for order 7", "ana", "one")
        if decision:
            await chat.press(decision, "lead", form={} if decision == "Reject" else None)
        shown = episodes_in(await prompt_in(chat, model, "two", text=AGAIN))
    assert f'asked "I was charged twice for order 7": refund (amount 42.5) {ending}' in shown
    assert "look" not in shown
    assert "internal" not in shown


async def test_a_conversation_ends_in_silence_and_an_old_one_is_found_by_its_words(open_chat, clock):
    model = keeping_model()
    async with open_chat(Agent(model)) as chat:
        await chat.send("hello", "ana", "old")
        await chat.send("Why do my subtitles lag?", "ana", "old")
        assert not episodes_in(await prompt_in(chat, model, "at once", text="Where is the invoice?"))
        for number in range(45):
            await chat.send(f"What does setting {number} do?", "ana", f"later {number}")
        clock.advance(desk.HOUR)
        shown = episodes_in(await prompt_in(chat, model, "now", text="the subtitles lag again")).splitlines()
    assert [line.split('"')[1] for line in shown] == [
        "Why do my subtitles lag?",
        *(f"What does setting {number} do?" for number in (42, 43, 44)),
    ]


async def test_a_retraction_and_a_reset_reach_episodes(open_chat, clock):
    model = keeping_model()
    async with open_chat(Agent(model)) as chat:
        await chat.send("Why do my subtitles lag?", "ana", "one")
        await chat.command(f"retract {await latest_run(chat)}", "sam")
        clock.advance(desk.HOUR)
        assert "was retracted" in episodes_in(await prompt_in(chat, model, "two", text=AGAIN))
        await chat.command("reset", "ana")
        assert "subtitles" not in await prompt_in(chat, model, "three", text=AGAIN)
