"""Spans, and their export."""

import pytest

from sayso.agents import Agent
from sayso.bot import Bot
from sayso.bot.observability.tracing import otlp_endpoint
from sayso.bot.testing import Chat, ScriptedModel
from sayso.config.schema.observability import ExporterSettings
from tests.chatting import SUM
from tests.fakes.server import until


def attributes(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


@pytest.mark.parametrize("include_text", [False, True])
@pytest.mark.usefixtures("hashing_embedder")
async def test_spans_nest_and_hold_no_text_unless_asked(services, tmp_path, help_folder, include_text):
    observability = {"exporters": [{"endpoint": services.url}], "include_text": include_text, "trace_level": "debug"}
    agent = Agent(ScriptedModel(SUM, "marker answer"), tools=["calculator"])
    bot = Bot(agent, observability=observability, documents=help_folder, data_dir=tmp_path)
    await bot.invoke({"input": "Can I return a marker item?"})
    (turn,), (node,), (search,) = (services.named(name) for name in ("turn", "handler_execution", "retrieval"))
    inner = services.named("llm_calls") + services.named("tool_calls") + [search]
    assert node.parent_span_id == turn.span_id
    assert [span.parent_span_id for span in inner] == [node.span_id] * 4
    assert "returns.md" in str(attributes(search)["sayso.sources"])
    assert ("marker" in str(services.spans), "1+1" in str(services.spans)) == (include_text, include_text)


def sampling_bot(services, folder):
    spans = [{"name": "handler_execution", "sample_rate": 0}, {"name": "llm_calls", "sample_rate": 0.5}]
    observability = {"exporters": [{"type": "jaeger", "endpoint": f"{services.url}/v1/traces"}], "spans": spans}
    return Bot(llm=ScriptedModel(*"x" * 60), observability=observability, data_dir=folder)


@pytest.mark.usefixtures("hashing_embedder")
async def test_sample_rates_apply_to_each_kind(services, tmp_path):
    async with Chat(sampling_bot(services, tmp_path)) as chat:
        for number in range(60):
            await chat.send("hi", str(number), str(number))
        await until(lambda: len(services.named("turn")) == 60)
        assert not services.named("handler_execution")
        assert 5 < len(services.named("llm_calls")) < 55


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_failed_export_shows_in_health(services, tmp_path):
    async with Chat(bot := sampling_bot(services, tmp_path)) as chat:
        await chat.send("hi")
        await until(lambda: services.named("turn"))
        assert (await bot.health()).is_healthy
        services.is_down = True
        await chat.send("hi")

        async def failures():
            return (await bot.health()).failures

        assert (await until(failures))[0].startswith("tracing: the last export")


def test_jaegers_old_route_means_otlp(caplog):
    settings = ExporterSettings(type="jaeger", endpoint="http://localhost:14268/api/traces")
    assert otlp_endpoint(settings) == "http://localhost:4318/v1/traces"
    assert "Sending OTLP" in caplog.text
