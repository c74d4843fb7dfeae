from sayso.agents import Agent, Flow, Message, ToolCall, tool
from sayso.bot import Bot
from sayso.bot.testing import Chat, ScriptedModel
from tests.agents.building import count, flow_of


def logging_hook(log, name):
    async def hook(ctx, call_next):
        log.append(f"{name}({ctx.node}")
        await call_next()
        log.append(f"{name})")

    return hook


async def test_hooks_nest_from_the_bot_inwards(tmp_path):
    log = []

    @tool
    def ping() -> str:
        return "pong"

    hooks = {on: logging_hook(log, on) for on in ("turn", "model", "tool")}
    agent = Agent(ScriptedModel(ToolCall(name="ping"), "done"), tools=[ping])
    flow = flow_of({"a": (agent, {"hooks": {"node": logging_hook(log, "own")}})}, "START > a")
    flow.hook("node")(logging_hook(log, "flow"))
    assert (await Bot(flow, hooks=hooks, data_dir=tmp_path).invoke({"input": "hi"}))["response"] == "done"
    assert " ".join(log) == "turn( flow(a own(a model(a model) tool(a tool) model(a model) own) flow) turn)"


async def test_a_flow_that_has_run_takes_later_hooks(tmp_path):
    log, flow = [], Flow.of(lambda state: None, "a")
    async with Chat(Bot(flow, data_dir=tmp_path)) as chat:
        await chat.send("hi")
        flow.hook("node")(logging_hook(log, "added"))
        await chat.send("hi")
        fresh = Bot(flow, data_dir=tmp_path, hooks={"node": logging_hook(log, "reloaded")})
        chat.bot.runtime.resources.use(chat.bot.profile.reloaded_from(fresh.profile))
        await chat.send("hi")
    assert " ".join(log) == "added(a added) reloaded(a added(a added) reloaded)"


def test_a_misspelt_kind_of_hook_is_pointed_out(caplog):
    Flow(hooks={name: logging_hook([], name) for name in ("turn", "refunded", "trun")})
    assert caplog.messages == ['Hooks for "trun" run only at a trigger of that name. Did you mean "turn"?']


async def test_a_plain_hook_changes_the_prompt_and_the_answer():
    def french(ctx, call_next):
        ctx.request.messages.insert(0, Message(role="system", text="Answer in French."))
        return call_next().upper()

    model = ScriptedModel("bonjour")
    flow = flow_of({"a": Agent(model)}, "START > a", hooks={"model": french})
    assert (await flow.run({"input": "hello"}))["response"] == "BONJOUR"
    assert model.requests[0].messages[0].text == "Answer in French."


async def test_a_trigger_fires_its_hooks_which_may_call_the_model():
    async def think(ctx):
        ctx.state["thought"] = await ctx.model.chat("think")

    def node(ctx):
        ctx.trigger("reflect")
        ctx.trigger("nobody listens")
        ctx.state["response"] = f"{ctx.state['thought']}, {ctx.model.chat('speak')}"

    flow = flow_of({"n": node}, "START > n", hooks={"reflect": think})
    assert (await flow.run(model=ScriptedModel("first", "second")))["response"] == "first, second"


async def test_a_model_hook_that_calls_the_model_does_not_fire_itself():
    async def ask_twice(ctx, call_next):
        return f"{await call_next()} {await ctx.model.chat('again')}"

    flow = flow_of({"a": Agent()}, "START > a", hooks={"model": ask_twice})
    assert (await flow.run({"input": "x"}, model=ScriptedModel("one", "two")))["response"] == "one two"


async def test_a_turn_hook_can_answer_in_place_of_the_flow(tmp_path):
    async def closed(ctx, call_next):
        return "We are closed."

    bot = Bot(Flow.of(count), hooks={"turn": closed}, data_dir=tmp_path)
    assert await bot.invoke({"input": "hi"}) == {"input": "hi", "response": "We are closed."}


async def test_the_card_shows_the_arguments_as_a_tool_hook_left_them(tmp_path):
    paid = []

    @tool(approval=True)
    def refund(amount: int) -> None:
        paid.append(amount)

    async def cap(ctx, call_next):
        ctx.call.arguments["amount"] = min(ctx.call.arguments["amount"], 50)
        return await call_next()

    async def node(ctx):
        await refund(900)

    bot = Bot(node, hooks={"tool": cap}, data_dir=tmp_path, approvals={"approvers": ["local:lead"]})
    async with Chat(bot) as chat:
        assert "amount = 50" in (await chat.send("go"))[-1].text
        await chat.press("Approve", "lead")
    assert paid == [50]
