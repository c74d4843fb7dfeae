"""Each provider's real SDK, on the wire."""

import pytest

from sayso.agents import Agent, ModelError, wording
from sayso.agents.models.factory import as_model
from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.fakes.model import Call

PATHS = {"openai": "/v1/responses", "anthropic": "/v1/messages", "openai_compatible": "/v1/chat/completions"}
every_provider = pytest.mark.parametrize("provider", PATHS)


def status(order: int) -> str:
    """Where an order is."""
    return f"order {order} has shipped"


@every_provider
async def test_a_tool_exchange_and_the_next_turn(provider, model_server, tmp_path):
    model_server.script = [Call("status", {"order": 1}), Call("status", {"order": 2}), "Both shipped.", "Bye."]
    agent = Agent(model_server.settings(provider), instructions="Be brief.", tools=[status])
    async with Chat(Bot(agent, data_dir=tmp_path)) as chat:
        assert (await chat.send("orders?"))[0].text == "Both shipped."
        assert (await chat.send("bye"))[0].text == "Bye."
    seen = model_server.seen[-1]
    assert seen.path.startswith(PATHS[provider]) and seen.tools == ["status"]
    assert [role for role, _ in seen.lines] == ["system", "user", "call", "tool", "call", "tool", "assistant", "user"]
    assert seen.lines[0][1].startswith("Be brief.") and seen.lines[5][1] == "order 2 has shipped"


@every_provider
async def test_the_health_check_spends_no_tokens_and_never_shows_the_key(provider, model_server):
    good, bad = (as_model(model_server.settings(provider, api_key=key)) for key in (model_server.key, "sk-wrong-key"))
    await good.check()
    with pytest.raises(ModelError, match=r"Check llm\.api_key") as raised:
        await bad.check()
    assert "sk-wrong-key" not in str(raised.value) and set(model_server.calls) == {"models"}
    await good.close()
    await bad.close()


@pytest.mark.parametrize("failure", [[500, 500], [429, 429], ["hang"], [""], ["<think>only thoughts</think>"]])
async def test_a_failing_model_ends_in_an_apology_and_spoils_no_later_turn(failure, model_server, tmp_path):
    model_server.script = [*failure, "<think>private</think>Back again."]
    async with Chat(Bot(llm=model_server.settings(timeout=1.5), data_dir=tmp_path)) as chat:
        assert (await chat.send("one"))[0].text == wording.MODEL_DOWN
        assert (await chat.send("two"))[0].text == "Back again."


async def test_a_compatible_server_never_gets_the_openai_key(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-meant-for-openai")
    model_server.key = None
    assert await Agent(model_server.settings(api_key=None)).ask("hi") == "Fine."
    assert "sk-meant-for-openai" not in str(model_server.seen[0].headers)
