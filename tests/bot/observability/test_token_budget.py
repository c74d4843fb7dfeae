import pytest
from aiohttp import web

from sayso.agents import Agent, Answer
from sayso.bot.testing import ScriptedModel
from tests.fakes.server import Server, until


@pytest.mark.storage
@pytest.mark.one_platform
@pytest.mark.usefixtures("hashing_embedder")
async def test_after_the_daily_budget_it_quotes_and_tells_staff_once_also_by_webhook(harness, help_folder):
    alerts, hook = [], Server()

    async def take(request):
        alerts.append((await request.json())["text"])
        return web.Response()

    hook.app.router.add_post("/hook", take)
    async with hook:
        model, staff = ScriptedModel(Answer("Yes. [1]", input_tokens=120)), {"webhook": f"{hook.url}/hook"}
        chat = await harness.start(Agent(model), documents=help_folder, limits={"daily_tokens": 100}, staff=staff)
        answers = [(await harness.replies(await chat.direct(name, "Can I return an item?")))[0] for name in "abc"]
        assert ["30 days" in answer.text for answer in answers] == [False, True, True]
        await until(lambda: alerts and chat.said(chat.staff_place))
        assert len(alerts) == len(chat.said(chat.staff_place)) == 1
        assert "token budget" in alerts[0]
