import httpx
import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from tests.fakes.server import free_port, until


@pytest.fixture
async def after_an_outage(model_server, tmp_path):
    """The chat and the page of metrics, after one turn and an outage of the model."""
    port = free_port()
    settings = {"health": {"check_interval": 0.05, "checks": ["llm_connectivity"]}, "staff": {"channel": "local:staff"}}
    chat = Chat(bot := Bot(llm=model_server.settings(), http={"port": port}, data_dir=tmp_path, **settings))
    async with bot.running([chat], is_service=True) as runtime, httpx.AsyncClient() as client:
        await runtime.session().send("a private marker", "ana", "c")
        for model_server.is_down, count in [(True, 2), (False, 3)]:
            await until(lambda count=count: len(chat.messages) == count)
        return chat, (await client.get(f"http://127.0.0.1:{port}/metrics")).text


def test_staff_are_told_once_of_a_failure_and_once_of_its_end(after_an_outage):
    chat, _ = after_an_outage
    assert [message.text[:24] for message in chat.messages[1:]] == [
        "Health: model is failing",
        "Health: model has recove",
    ]


def test_metrics_count_turns_tokens_and_the_chosen_checks(after_an_outage):
    _, page = after_an_outage
    assert 'sayso_turns_total{outcome="ok"} 1.0' in page
    assert 'sayso_healthy{check="model"} 1.0' in page
    assert 'sayso_tokens_total{direction="input",model="openai_compatible:fake"} 11.0' in page
    assert 'check="memory"' not in page


def test_metrics_hold_nothing_of_a_person(after_an_outage):
    _, page = after_an_outage
    assert "marker" not in page
    assert "ana" not in page


def test_the_periodic_check_asks_the_model_for_no_answer(after_an_outage, model_server):
    assert model_server.calls.count("answer") == 1
