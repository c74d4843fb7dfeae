import httpx

from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.fakes.server import free_port, until


async def test_metrics_and_health_on_an_interval(model_server, tmp_path):
    port = free_port()
    settings = {"health": {"check_interval": 0.05, "checks": ["llm_connectivity"]}, "staff": {"channel": "local:staff"}}
    chat = Chat(bot := Bot(llm=model_server.settings(), http={"port": port}, data_dir=tmp_path, **settings))
    async with bot.running([chat], is_service=True) as runtime, httpx.AsyncClient() as client:
        await runtime.session().send("a private marker", "ana", "c")
        for model_server.is_down, count in [(True, 2), (False, 3)]:
            await until(lambda count=count: len(chat.messages) == count)
        page = (await client.get(f"http://127.0.0.1:{port}/metrics")).text
    assert [message.text[:24] for message in chat.messages[1:]] == [
        "Health: model is failing",
        "Health: model has recove",
    ]
    assert 'sayso_turns_total{outcome="ok"} 1.0' in page and 'sayso_healthy{check="model"} 1.0' in page
    assert 'sayso_tokens_total{direction="input",model="openai_compatible:fake"} 11.0' in page
    assert "marker" not in page and "ana" not in page and 'check="memory"' not in page
    assert model_server.calls.count("answer") == 1
