"""Each provider's real SDK, on the wire."""

import asyncio
import datetime
import re

import pytest
from pydantic import BaseModel

from sayso.agents import Agent, Flow, ModelError, NodeFailed
from sayso.agents.models.factory import as_model
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from tests.chatting import NO_MEMORY, WORDING
from tests.fakes.model import CUT, DROP, Call, FakeModel

# On one worker, since each that takes some of them spends seconds on importing the SDKs.
pytestmark = pytest.mark.xdist_group("providers")

CHAT = "/v1/chat/completions"
PATHS = {"openai": "/v1/responses", "anthropic": "/v1/messages"}
PATHS |= {"azure": "/v1/openai/deployments/fake/chat/completions?api-version=2024-10-21"}
PATHS |= dict.fromkeys(["mistral", "groq", "deepseek", "ollama", "openrouter", "openai_compatible"], CHAT)
every_provider = pytest.mark.parametrize("provider", PATHS)
every_dialect = pytest.mark.parametrize("provider", ["openai", "anthropic", "openai_compatible"])


def status(order: int) -> str:
    """Where an order is."""
    return f"order {order} has shipped"


async def run(node, llm, folder):
    return await Bot(node, llm=llm, data_dir=folder).invoke({"input": "hi"})


@every_provider
async def test_a_tool_exchange_and_the_next_turn(provider, model_server, tmp_path):
    model_server.script = [Call("status", {"order": 1}), Call("status", {"order": 2}), "Both shipped.", "Bye."]
    agent = Agent(model_server.settings(provider, max_tokens=77), instructions="Be brief.", tools=[status])
    async with Chat(Bot(agent, data_dir=tmp_path)) as chat:
        assert (await chat.send("orders?"))[0].text == "Both shipped."
        assert (await chat.send("bye"))[0].text == "Bye."
    seen = model_server.seen[-1]
    assert seen.path.startswith(PATHS[provider])
    assert seen.tools == ["status", "remember", "search_history"]
    assert [role for role, _ in seen.lines] == ["system", "user", "call", "tool", "call", "tool", "assistant", "user"]
    assert seen.lines[0][1].startswith("Be brief.")
    assert seen.lines[5][1] == "order 2 has shipped"
    assert datetime.datetime.now(datetime.UTC).strftime("%Y-%m-") in seen.lines[0][1]
    limit_key = {"openai": "max_output_tokens", "azure": "max_completion_tokens"}
    assert seen.body[limit_key.get(provider, "max_tokens")] == 77
    if provider == "mistral":
        assert re.fullmatch(r"[A-Za-z0-9]{9}", seen.body["messages"][3]["tool_call_id"])


@every_provider
async def test_the_health_check_spends_no_tokens_and_never_shows_the_key(provider, model_server):
    good, bad = (as_model(model_server.settings(provider, api_key=key)) for key in (model_server.key, "sk-wrong-key"))
    await good.check()
    with pytest.raises(ModelError, match=r"Check its api_key") as raised:
        await bad.check()
    assert "sk-wrong-key" not in str(raised.value)
    assert set(model_server.calls) == {"models"}
    await good.close()
    await bad.close()


@every_provider
async def test_a_handler_gets_a_completion_a_stream_a_typed_result_and_a_tool_call(provider, model_server, tmp_path):
    class Order(BaseModel):
        number: int

    first_piece_read = asyncio.Event()
    model_server.script = ["plain", ["<thi", "nk>x</think>Hel", first_piece_read, "lo"], '{"number": "x"}']
    model_server.script += ['Here:\n```json\n{"number": 7}\n```', Call("status", {"order": 7})]

    async def use(ctx):
        ctx.state["plain"] = await ctx.model.chat([{"role": "user", "content": "hi"}])
        ctx.state["pieces"] = [first_piece_read.set() or piece async for piece in ctx.model.stream("hi")]
        ctx.state["typed"] = (await ctx.model.typed("which order?", Order)).number
        ctx.state["call"] = (await ctx.model.chat("where?", tools=[status])).tool_calls[0].arguments

    state = await run(use, model_server.settings(provider), tmp_path)
    assert state == {"input": "hi", "plain": "plain", "pieces": ["Hel", "lo"], "typed": 7, "call": {"order": 7}}
    assert "number Input should be a valid integer" in model_server.seen[3].lines[-1][1]


async def test_a_plain_handler_streams_and_embeds(tmp_path):
    def use(ctx):
        ctx.state["text"] = "".join(ctx.model.stream("hi"))
        ctx.state["sizes"] = [len(ctx.model.embed("one")), len(ctx.model.embed(["one", "two"]))]

    assert await run(use, ScriptedModel("whole"), tmp_path) == {"input": "hi", "text": "whole", "sizes": [384, 2]}


@every_dialect
@pytest.mark.parametrize("end", [CUT, DROP, asyncio.Event], ids=["closed", "dropped", "stalled"])
async def test_a_cut_stream_is_an_error_and_not_half_an_answer(provider, end, model_server, tmp_path):
    model_server.script = [["You get a refund", end() if callable(end) else end, " never"]]

    async def use(ctx):
        ctx.state["response"] = "".join([piece async for piece in ctx.model.stream("hi")])

    with pytest.raises(NodeFailed, match=r"failed|did not answer"):
        await run(use, model_server.settings(provider, timeout=1), tmp_path)


@pytest.mark.parametrize(
    "failure", [[401], [500, 500], [429, 429], ["hang"], [""], ["<think>only thoughts</think>"], ["<think>cut off"]]
)
async def test_a_failing_model_ends_in_an_apology_and_spoils_no_later_turn(failure, model_server, tmp_path):
    model_server.script = [*failure, "<think>private</think>Back again."]
    async with Chat(Bot(llm=model_server.settings(timeout=1.5), data_dir=tmp_path)) as chat:
        assert (await chat.send("one"))[0].text == WORDING.model_down
        assert (await chat.send("two"))[0].text == "Back again."


async def test_malformed_tool_arguments_are_corrected_and_spoil_no_later_turn(model_server, tmp_path):
    model_server.script = [Call("status", '{"order": '), Call("status", {"order": 1}), "Shipped.", "Bye."]
    async with Chat(Bot(Agent(model_server.settings(), tools=[status]), data_dir=tmp_path)) as chat:
        assert [(await chat.send(text))[0].text for text in ("where?", "bye")] == ["Shipped.", "Bye."]
    assert "not a JSON object" in model_server.seen[1].text


async def test_a_fallback_takes_over_in_mid_exchange_and_a_dead_provider_is_skipped(model_server, tmp_path):
    model_server.script = [Call("status", {"order": 1}), 503]
    async with FakeModel("Shipped.", "Bye.") as spare:
        llm = model_server.settings("openai", temperature=0.25, fallbacks=[spare.settings("mistral")])
        async with Chat(bot := Bot(Agent(tools=[status]), llm=llm, data_dir=tmp_path)) as chat:
            assert [(await chat.send(text))[0].text for text in ("where?", "bye")] == ["Shipped.", "Bye."]
            model_server.is_down = True
            assert "The others answer" in (await bot.health()).failures[0]
    assert len(model_server.seen) == 2
    assert spare.seen[0].lines[-1] == ("tool", "order 1 has shipped")
    assert spare.seen[0].body["temperature"] == 0.25


async def test_a_client_that_cannot_be_set_up_is_a_model_error_and_is_tried_again(model_server, tmp_path, monkeypatch):
    model = as_model(model_server.settings())
    with monkeypatch.context() as environment:
        environment.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(ModelError, match=r"could not be set up .* certificate"):
            await model.check()
    await model.check()
    await model.close()


async def test_the_prompt_is_kept_within_its_budget(model_server, tmp_path):
    async with Chat(Bot(llm=model_server.settings(prompt_tokens=400), data_dir=tmp_path, memory=NO_MEMORY)) as chat:
        for letter in "abc":
            await chat.send(letter * 500)
        await chat.send("z" * 5000)
    assert [text[0] for role, text in model_server.seen[2].lines if role == "user"] == ["b", "c"]
    assert len(model_server.seen[3].text) < 400 * 3.5
    assert model_server.seen[3].text.endswith("z\n[cut to fit]")


async def test_a_compatible_server_never_gets_the_openai_key(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-meant-for-openai")
    model_server.key = None
    assert await Agent(model_server.settings(api_key=None)).ask("hi") == "Fine."
    assert "sk-meant-for-openai" not in str(model_server.seen[0].headers)


@pytest.mark.parametrize(
    ("settings", "remembers", "prompt"),
    [
        ({"type": "conversational", "memory_steps": 1}, ["2", "3"], "support assistant"),
        ({"type": "zero_shot_react"}, ["3"], "step by step"),
        ({"type": "few_shot_react", "examples": [{"input": "2+2", "output": 4}]}, ["3"], "input: 2+2\noutput: 4"),
    ],
)
async def test_agent_types(settings, remembers, prompt, tmp_path):
    model = ScriptedModel("a", "b", "Thought: private.\nFinal Answer: c")
    async with Chat(Bot(Flow.of(Agent(model, **settings)), data_dir=tmp_path)) as chat:
        assert [(await chat.send(text))[0].text for text in "123"] == ["a", "b", "c"]
    assert [message.text for message in model.requests[2].messages if message.role == "user"] == remembers
    assert prompt in model.requests[2].messages[0].text


async def test_health_remembers_that_the_model_does_not_exist(model_server, tmp_path):
    model_server.script = [404]
    async with Chat(bot := Bot(llm=model_server.settings(), data_dir=tmp_path)) as chat:
        await chat.send("hi")
        assert "Check its model" in (await bot.health()).failures[0]
        await chat.send("hi")
        assert (await bot.health()).is_healthy
