"""Small nodes and flows that many tests use."""

from sayso.agents import END, START, Approval, Flow


async def echo(ctx):
    ctx.state["response"] = f"echo: {ctx.state['input']}"


async def recall(ctx):
    earlier = [message.text for message in ctx.history if message.role == "user"]
    ctx.state["response"] = " + ".join([*earlier, ctx.state["input"]])


def saying(text):
    async def reply(ctx):
        ctx.state["response"] = text

    return reply


def refund_flow(paid, pay=None, **approval):
    """`refund AMOUNT [NOTE]` waits for approval, and then adds the amount to `paid`. Anything else is echoed."""

    async def triage(ctx):
        word, _, rest = ctx.state["input"].partition(" ")
        if word != "refund":
            return await echo(ctx)
        amount, _, note = rest.partition(" ")
        ctx.state.update(amount=float(amount), note=note)
        return "refund"

    async def record(ctx):
        paid.append(ctx.state["amount"])
        ctx.state["response"] = f"Paid {ctx.state['amount']:g}"

    return (
        Flow()
        .node("triage", triage)
        .node("review", Approval("Refund {amount}? {note}", **approval))
        .node("pay", pay or record)
        .edge(START, "triage")
        .edge("triage", END)
        .edge("triage", "review", "refund")
        .edge("review", "pay", "approve")
    )
