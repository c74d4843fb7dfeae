"""Middleware, traces, metrics and periodic health."""

import json

import httpx
import pytest

from sayso.agents import Agent, ToolCall
from sayso.bot import Bot
from sayso.bot.observability.tracing import otlp_endpoint
from sayso.bot.testing import Chat, ScriptedModel
from sayso.config.schema.observability import ExporterSettings
from tests.fakes.model import FakeModel
from tests.fakes.server import free_port, until
from tests.fakes.stores import FakePinecone
from tests.nodes import echo, refund_flow
from tests.process import sayso

SUM = ToolCall(name="calculator", arguments={"expression": "1+1"})


def attributes(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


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
        assert texts[0] == texts[2] == "echo: hi" and "limit of 2" in texts[1]
        assert (await chat.press("Approve", "lead"))[0].text == "Paid 5"


@pytest.mark.parametrize("include_text", [False, True])
@pytest.mark.usefixtures("hashing_embedder")
async def test_spans_nest_and_hold_no_text_unless_asked(services, tmp_path, help_folder, include_text):
    observability = {"exporters": [{"endpoint": services.url}], "include_text": include_text, "trace_level": "debug"}
    agent = Agent(ScriptedModel(SUM, "marker answer"), tools=["calculator"])
    bot = Bot(agent, observability=observability, documents=help_folder, data_dir=tmp_path)
    await bot.invoke({"input": "Can I return a marker item?"})
    (turn,), (node,), (search,) = (services.named(name) for name in ("turn", "handler_execution", "retrieval"))
    inner = services.named("llm_calls") + services.named("tool_calls") + [search]
    assert node.parent_span_id == turn.span_id and [span.parent_span_id for span in inner] == [node.span_id] * 4
    assert "returns.md" in str(attributes(search)["sayso.sources"])
    assert ("marker" in str(services.spans), "1+1" in str(services.spans)) == (include_text, include_text)


@pytest.mark.usefixtures("hashing_embedder")
async def test_sample_rates_apply_to_each_kind_and_a_failed_export_shows_in_health(services, tmp_path):
    spans = [{"name": "handler_execution", "sample_rate": 0}, {"name": "llm_calls", "sample_rate": 0.5}]
    observability = {"exporters": [{"type": "jaeger", "endpoint": f"{services.url}/v1/traces"}], "spans": spans}
    async with Chat(bot := Bot(llm=ScriptedModel(*"x" * 61), observability=observability, data_dir=tmp_path)) as chat:
        for number in range(60):
            await chat.send("hi", str(number), str(number))
        await until(lambda: len(services.named("turn")) == 60)
        assert not services.named("handler_execution") and 5 < len(services.named("llm_calls")) < 55
        assert (await bot.health()).is_healthy
        services.is_down = True
        await chat.send("hi")

        async def failures():
            return (await bot.health()).failures

        assert (await until(failures))[0].startswith("tracing: the last export")


def test_jaegers_old_route_means_otlp(caplog):
    settings = ExporterSettings(type="jaeger", endpoint="http://localhost:14268/api/traces")
    assert otlp_endpoint(settings) == "http://localhost:4318/v1/traces" and "Sending OTLP" in caplog.text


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


async def test_a_layer_that_is_turned_off_does_nothing(services, tmp_path):
    observability = {"tracing_enabled": False, "exporters": [{"endpoint": services.url}]}
    middleware = [{"name": "rate_limiting", "enabled": False, "rpm": 1}]
    bot = Bot(echo, observability=observability, middleware=middleware, data_dir=tmp_path)
    assert [(await bot.invoke({"input": text}))["response"] for text in "ab"] == ["echo: a", "echo: b"]
    assert not services.spans


CONFIG = """
name: analyst
llm:
  provider: openai
  model: gpt-4o-mini
  api_key: ${{OPENAI_API_KEY}}
  base_url: {primary}/v1
  temperature: 0.7
  fallbacks:
    - {{provider: ollama, model: mistral, base_url: "{spare}"}}
graph:
  nodes:
    - {{name: look_up, handler: "handlers::look_up", uses_rag: true, mcp_tools: [calculator, orders]}}
    - {{name: respond, handler: "handlers::respond", timeout: 30, retries: 1}}
  edges:
    - {{from: START, to: look_up}}
    - {{from: look_up, to: respond, condition: has_documents}}
    - {{from: respond, to: END}}
state_schema:
  input: {{type: string, description: The question}}
  documents: "Array<Document> - What was found"
rag:
  enabled: true
  vector_store: {{type: pinecone, index_name: kb, api_key: {store_key}, environment: us-west1, url: "{store}"}}
  embedding_model: openai
  embedding_dimension: 64
  top_k: 1
  retrieval_strategy: semantic
mcp:
  enabled: true
  tools:
    - {{name: calculator, description: Do arithmetic, type: builtin}}
    - {{name: orders, description: Find an order, type: external, endpoint: "{services}/orders"}}
middleware:
  - {{name: logging, enabled: true}}
  - {{name: rate_limiting, enabled: true, rpm: 2}}
  - {{name: cache, enabled: true, ttl: 3600}}
health: {{enabled: true, check_interval: 30, checks: [llm_connectivity, rag_availability, mcp_tools, memory_usage]}}
observability:
  tracing_enabled: true
  trace_level: debug
  spans: [{{name: handler_execution, sample_rate: 1.0}}, {{name: llm_calls, sample_rate: 0}}]
  exporters: [{{type: jaeger, endpoint: "{services}/v1/traces"}}]
"""
HANDLERS = """
def look_up(ctx, state):
    state["documents"] = ctx.knowledge.search(state["input"])
    state["found"] = [ctx.tools.call("calculator", expression="6*7"), ctx.tools.call("orders", query="A1")]
    return state

def has_documents(state):
    return bool(state["documents"])

async def respond(ctx, state):
    return {**state, "response": await ctx.model.chat(state["documents"][0]["text"])}
"""


async def test_a_config_in_flowgentras_manner_shows_each_sections_effect(model_server, services, tmp_path):
    model_server.respond = lambda seen: 503
    async with FakeModel("From the spare.") as spare, FakePinecone() as store:
        spare.key = None
        store.spaces[""]["a"] = ([1.0] * 64, {"text": "Tea is a drink.", "source": "tea.md"})
        urls = {"primary": model_server.url, "spare": spare.url, "store": store.url, "services": services.url}
        (tmp_path / "config.yaml").write_text(CONFIG.format(store_key=store.key, **urls))
        (tmp_path / "handlers.py").write_text(HANDLERS)
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={model_server.key}")
        first, cached, limited = [await sayso(tmp_path, "invoke", "--input", "What is tea?") for _ in range(3)]

    assert first.json == cached.json and first.json["response"] == "From the spare."
    assert (first.json["documents"][0]["source"], first.json["found"]) == ("tea.md", [42, {"status": "shipped"}])
    assert (len(model_server.seen), len(spare.seen), spare.seen[0].path) == (1, 1, "/v1/chat/completions")
    assert model_server.embedded[0] == {"model": "text-embedding-3-small", "dimensions": 64, "input": ["What is tea?"]}
    assert limited.status == 1 and "limit of 2" in limited.err
    events = [json.loads(line) for line in first.err.splitlines()]
    assert [event["input_tokens"] for event in events if event["event"] == "turn"] == [11]
    assert model_server.key not in first.err and "What is tea" not in first.err
    assert (len(services.named("handler_execution")), len(services.named("llm_calls"))) == (4, 0)
    assert "11+7 tokens" in (await sayso(tmp_path, "runs", "--all")).out


async def test_the_research_bot_answers_after_two_searches_at_most(model_server, services, tmp_path):
    model_server.script = ["search", "first query", "search", "second query", "It is a fact."]
    await sayso(tmp_path, "init", ".", "--template", "research")
    variables = {"OPENAI_API_KEY": model_server.key, "OPENAI_BASE_URL": f"{model_server.url}/v1"}
    variables |= {"SERPAPI_API_KEY": services.search_key, "SERPAPI_URL": services.url}
    state = (await sayso(tmp_path, "invoke", "--input", "Is it a fact?", **variables)).json
    assert (state["response"], services.searches) == ("It is a fact.", ["first query", "second query"])
    assert "About second query" in model_server.seen[-1].text


async def test_the_consensus_bot_keeps_the_most_common_answer(model_server, tmp_path):
    model_server.script = ["41", "42", "42.", "40", " 42"]
    await sayso(tmp_path, "init", ".", "--template", "consensus")
    variables = {"OPENAI_API_KEY": model_server.key, "OPENAI_BASE_URL": f"{model_server.url}/v1"}
    state = (await sayso(tmp_path, "invoke", "--input", "6 * 7?", **variables)).json
    assert (state["response"].rstrip("."), state["votes"], len(model_server.seen)) == ("42", 3, 5)
