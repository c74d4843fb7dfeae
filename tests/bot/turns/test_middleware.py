from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from tests.chatting import SUM
from tests.nodes import echo, refund_flow


async def test_the_cache_is_for_one_person_one_request_and_no_tool_call(tmp_path, clock):
    model = ScriptedModel("first", "for ben", SUM, "2", SUM, "later")
    bot = Bot(
        Agent(model, tools=["calculator"]), middleware=[{"name": "cache", "ttl": 600}], window=0, data_dir=tmp_path
    )
    async with Chat(bot) as chat:
        asked = [("hi", "ana"), ("hi", "ana"), ("hi", "ben"), ("sum", "ana"), ("sum", "ana")]
        assert [(await chat.send(*turn))[0].text for turn in asked] == ["first", "first", "for ben", "2", "2"]
        clock.advance(600)
        assert (await chat.send("hi", "ana"))[0].text == "later"


async def test_rate_limiting_is_for_each_person_and_never_blocks_a_decision(tmp_path):
    settings = {"middleware": [{"name": "rate_limiting", "rpm": 2}], "approvals": {"approvers": ["local:lead"]}}
    async with Chat(Bot(refund_flow([]), data_dir=tmp_path, **settings)) as chat:
        await chat.send("refund 5", "ana")
        texts = [(await chat.send("hi", name))[0].text for name in ("ana", "ana", "ben")]
        assert texts[0] == texts[2] == "echo: hi"
        assert "limit of 2" in texts[1]
        assert (await chat.press("Approve", "lead"))[0].text == "Paid 5"


async def test_a_layer_that_is_turned_off_does_nothing(services, tmp_path):
    observability = {"tracing_enabled": False, "exporters": [{"endpoint": services.url}]}
    middleware = [{"name": "rate_limiting", "enabled": False, "rpm": 1}]
    bot = Bot(echo, observability=observability, middleware=middleware, data_dir=tmp_path)
    assert [(await bot.invoke({"input": text}))["response"] for text in "ab"] == ["echo: a", "echo: b"]
    assert not services.spans
