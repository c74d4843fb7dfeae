import textwrap

import pytest

from sayso.bot import Bot
from sayso.bot.testing import Chat
from sayso.config import ConfigError
from sayso.config.loading.loader import load_config

HANDLERS = """
from sayso.agents import Flow, Step, tool

def first(state):
    state["xs"] = [1, 2]

def double(state):
    state["result"] = state["item"] * 2

def is_big(state):
    return len(state["xs"]) > 1

class Scale(Step):
    def prep(self, params):
        return params["by"]

    def post(self, state, prepared):
        state["scaled"] = [x * prepared for x in state["doubled"]]

def stamp(ctx):
    ctx.state["stamped"] = True

@tool(approval=True)
def refund(): ...
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "handlers.py").write_text(HANDLERS)

    def write(text, name="config.yaml", **options):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"), **options)
        return tmp_path / name

    return write


GRAPH = (
    "name: x\ngraph:\n  nodes:\n    - {name: a, say: Hi}\n    - %s\n  edges:\n    - {from: START, to: a}\n    - %s\n"
)


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("name: x\nmemory:\n  windw: 3", 3, 'memory.windw: unknown key. Did you mean "window"'),
        ("name: x\nmemory:\n  window: many", 3, "expected a whole number"),
        ("name: x\nmemory: 3", 2, "expected keys and values"),
        ("description: x", 1, "name: this key is required"),
        ("", 1, "name: this key is required"),
        ("name: x\nllm:\n  provider: opnai\n  model: m", 3, 'Did you mean "openai"'),
        ("name: x\nllm:\n  provider: openai\n  model: m\n  api_key: ${NOT_SET}", 5, "NOT_SET is not set"),
        ("name: x\nllm:\n  provider: openai\n  model: m", 2, "set the variable OPENAI_API_KEY"),
        ("name: x\nllm:\n  provider: openai_compatible\n  model: m", 3, "needs base_url"),
        ("name: x\napprovals:\n  timeout: soon", 3, "expected a duration"),
        ("name: x\nadmins:\n  - slack:U1\n  - ana", 4, "not a name"),
        ("name: x\nrag:\n  documents: ./nowhere", 3, "is not a folder"),
        ("name: x\nname: y", 2, "given twice"),
        ("name: x\nrag:\n\tdocuments: .", 3, "not valid YAML"),
        ("name: x\nagent:\n  tools:\n    - handlers::refnd", 4, 'Did you mean "refund"'),
        ("name: x\nagent:\n  tools: [handlers::refund]", 2, "has no approvers"),
        ("name: x\nstate_schema:\n  n: nmber - how many", 3, 'Did you mean "number"'),
        (GRAPH % ("{name: b, handler: 'nowhere::f'}", "{from: a, to: b}"), 5, "there is no module nowhere"),
        (GRAPH % ("{name: b, approval: {ask: 'OK?'}}", "{from: a, to: b}"), 5, "has no approvers"),
        (GRAPH % ("{name: b}", "{from: a, to: b}"), 5, "say what the node does"),
        (GRAPH % ("{name: b, say: x, ask: y}", "{from: a, to: b}"), 5, "Make two nodes"),
        (GRAPH % ("{name: a, say: x}", "{from: a, to: END}"), 5, "two nodes named"),
        (GRAPH % ("{name: b, say: x}", "{from: a, to: END}"), 5, 'reaches "b"'),
        (GRAPH % ("{name: b, say: x}", "{from: a, to: c}"), 8, 'no node "c"'),
        (GRAPH % ("{name: b, say: x}", "{from: a, to: b, action: go}"), 8, "never leaves by"),
        (GRAPH % ("{name: b, say: x}", "{from: a, to: b, condition: is_bgi}"), 8, 'Did you mean "is_big"'),
        (GRAPH % ("{name: b, say: x}", "{from: a, to: b, condition: 'len(xs)'}"), 8, "no calls"),
        (GRAPH % ("{name: b, say: x}", "{from: [a, b], to: b}"), 5, "no way out"),
        (GRAPH % ("{name: b, batch: {node: b, over: xs}}", "{from: a, to: b}"), 5, "wraps itself"),
        (GRAPH % ("{name: b, flow: other.yaml}", "{from: a, to: b}"), 5, "there is no file"),
    ],
)
def test_a_wrong_file_is_refused_with_its_line_and_the_fix(write, text, line, problem):
    with pytest.raises(ConfigError, match=rf"config\.yaml:{line}: .*{problem}"):
        Bot.from_config(write(text)).check()


def test_a_handler_module_that_fails_is_named_with_its_line(write):
    write("x = 1\nimport missing_package", "broken.py")
    with pytest.raises(ConfigError, match=r"broken\.py:2.*missing_package"):
        Bot.from_config(write("name: x\nagent: {tools: ['broken::f']}"))


def test_variables_come_from_the_environment_then_dotenv_and_stay_values(write, monkeypatch):
    monkeypatch.setenv("FROM_BOTH", "environment")
    write("FROM_BOTH=file\nexport TRICKY='a: b # c'\nWINDOW=3\n", ".env", encoding="utf-8-sig", newline="\r\n")
    text = """
        name: ${FROM_BOTH} ${TRICKY} ${UNSET:-default} $${LITERAL}
        description: no
        memory:
          window: ${WINDOW}
        staff:
          channel: ${UNSET:-}
        approvals: {timeout: 5m}
    """
    config, _ = load_config(file := write(text, encoding="utf-16"))
    assert (config.name, config.description) == ("environment a: b # c default ${LITERAL}", "no")
    assert (config.memory.window, config.staff.channel, config.approvals.timeout) == (3, None, 300)
    assert config.data_dir == file.parent / "data"


def test_an_error_never_shows_a_value(write):
    with pytest.raises(ConfigError) as raised:
        load_config(write("name: x\nadapters:\n  slack: xoxb-very-secret\n  discord: {token: [xoxb-very-secret]}"))
    assert "very-secret" not in str(raised.value)
    assert "config.yaml:4" in str(raised.value)


def test_a_file_past_the_limit_is_refused_also_through_aliases(write):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    for text in (bomb, "name: " + "x" * 1_000_001):
        with pytest.raises(ConfigError, match="limit of 1,000,000 bytes"):
            load_config(write(text))


async def test_yaml_builds_every_kind_of_flow(write):
    write("nodes: [{name: s, handler: 'handlers:Scale', params: {by: 10}}]\nedges: [{from: START, to: s}]", "sub.yaml")
    text = """
        name: x
        hooks: {node: handlers::stamp}
        graph:
          nodes:
            - {name: first, handler: "handlers::first"}
            - {name: double, handler: "handlers::double"}
            - {name: each, batch: {node: double, over: xs, into: doubled, concurrency: 2}}
            - {name: sub, flow: sub.yaml}
            - name: size
              ask: {text: Which?, into: size, choices: [1, 2]}
            - name: tell
              flow:
                nodes: [{name: say, say: "{scaled} {size} {stamped}"}]
                edges: [{from: START, to: say}]
          edges:
            - {from: START, to: first}
            - {from: first, to: [each, size], condition: is_big}
            - {from: each, to: sub}
            - {from: [sub, size], to: tell}
    """
    async with Chat(Bot.from_config(write(text))) as chat:
        await chat.send("go")
        assert [reply.text for reply in await chat.press("2")] == ["[20, 40] 2 true"]


def test_a_flow_file_cannot_include_itself(write):
    write("nodes: [{name: again, flow: loop.yaml}]\nedges: [{from: START, to: again}]", "loop.yaml")
    with pytest.raises(ConfigError, match=r"loop\.yaml:1: loop\.yaml includes itself"):
        Bot.from_config(write("name: x\ngraph: loop.yaml"))


@pytest.mark.parametrize("text", ["staff:\n  channel: #support", "admins:\n  - #ops", "staff: {channel: #support}"])
def test_a_channels_name_that_yaml_reads_as_a_comment_is_an_error(tmp_path, text):
    (tmp_path / "config.yaml").write_text(f"name: x\n{text}\n")
    with pytest.raises(ConfigError, match="comment"):
        load_config(tmp_path / "config.yaml")
