"""The ready-made bots, through the command line."""

from tests.chatting import MEMORY_TOOLS
from tests.fakes.model import Call
from tests.process import sayso


async def test_the_pipeline_bot(tmp_path):
    await sayso(tmp_path, "init", ".", "--template", "pipeline")
    chat = await sayso(
        tmp_path, "chat", lines=["The teapot is lovely. Shipping was slow. It arrived broken.", "/approve"]
    )
    assert "Published: 3 comments; topics: delivery; 2 displeased; 1 pleased" in chat.out
    assert "split (handler) -> size, topics, moods" in (await sayso(tmp_path, "graph")).out
    assert (await sayso(tmp_path, "graph", "--format", "mermaid")).out.startswith("flowchart TD")
    assert (await sayso(tmp_path, "graph", "--format", "json")).json["nodes"][4]["join"] == "all"


async def test_the_team_bot(tmp_path, model_server):
    model_server.script = [
        Call("hand_over", {"to": "developer", "message": "Plan: add two numbers."}),
        *(Call("check_syntax", {"code": "def add("}), "draft one"),
        *(Call("style_guide", {}), Call("hand_over", {"to": "developer", "message": "Add types."})),
        *("draft two", "final code"),
    ]
    await sayso(tmp_path, "init", ".", "--template", "team")
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY={model_server.key}\nOPENAI_BASE_URL={model_server.url}/v1")
    state = (await sayso(tmp_path, "invoke", "--input", "Write add()")).json
    assert (state["manager"], state["developer"], state["response"]) == (
        "Plan: add two numbers.",
        "draft two",
        "final code",
    )
    assert [seen.tools for seen in model_server.seen[:2]] == [
        ["style_guide", *MEMORY_TOOLS, "hand_over"],
        ["style_guide", "check_syntax", *MEMORY_TOOLS],
    ]
    assert "Add types." in model_server.seen[5].text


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
