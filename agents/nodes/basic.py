"""The small ready-made nodes: Say, Ask and Approval."""

import hashlib
import json
from typing import Any

from ...config.schema.graph import ApprovalNodeSettings, AskSettings
from ...config.schema.validation import validated
from ...config.wording import filled
from ...memory import checkpoints
from ...memory.records.approvals import ApprovalRequest
from ...memory.records.asks import Question
from ..flow.context import Context
from ..flow.errors import Refused
from ..flow.node import Node, NodeExit
from ..flow.once import granted
from ..flow.templates import fill, keys_in


class Say(Node):
    """Sends the asker a message, with each `{key}` filled in from the state."""

    kind = "say"
    passes_approval_on = True
    actions = frozenset([None])
    replays = True

    def __init__(self, text: str) -> None:
        self.text = text

    async def __call__(self, ctx: Context) -> None:
        say = ctx.say if keys_in(self.text) else ctx.say_fixed
        await say(fill(self.text, ctx.state))


class Ask(Node):
    """Asks a question, waits for the asker's next message or their choice, and puts it in `state[into]`."""

    kind = "ask"
    waits_for_person = True
    actions = frozenset([None, "timeout"])
    replays = True

    def __init__(self, text: str, **settings: Any) -> None:
        self.settings = validated(AskSettings, {"text": text, **settings})

    def outputs(self, name: str) -> list[str]:
        return [self.settings.into]

    async def __call__(self, ctx: Context) -> None:
        settings = self.settings
        reason = json.dumps([ctx.path, {key: value for key, value in ctx.state.items() if key != "input"}])
        text = fill(settings.text, ctx.state)
        if keys_in(settings.text) and ctx.run.journal.get(f"{ctx.path}/ask#1") is None:
            text = await ctx.reviewed(f"{ctx.path}/question", text)
        question = Question(
            about=hashlib.sha256(reason.encode()).hexdigest()[:16],
            text=text,
            choices=tuple(settings.choices),
            timeout=settings.timeout,
        )
        decided = await ctx.step("ask", lambda key: ctx.wait_for_person(checkpoints.ASK.at(key, question.stored())))
        if decided.get("action") == "waiting":
            raise Refused("waiting", filled(ctx.wording.choose, choices=", ".join(settings.choices)))
        if decided.get("action") == "dropped":  # staff have taken the conversation over
            raise Refused("timeout", "")
        if "answer" not in decided:
            raise Refused("timeout", ctx.wording.unanswered)
        ctx.state[settings.into] = decided["answer"]


class Approval(Node):
    """Posts a card and waits for an approver. What is approved is the value of each state key in `ask`."""

    kind = "approval"
    waits_for_person = True
    is_approval = True
    actions = frozenset(["approve", "reject", "timeout"])
    replays = True

    def __init__(self, ask: str, **settings: Any) -> None:
        self.settings = validated(ApprovalNodeSettings, {"ask": ask, **settings})

    async def __call__(self, ctx: Context) -> NodeExit:
        ask = self.settings.ask
        request = ApprovalRequest(
            action=f"node:{ctx.node}",
            title=fill(ask, ctx.state),
            template=ask,
            arguments={key: ctx.state[key] for key in keys_in(ask)},
            policy=self.settings.model_dump(mode="json", exclude_unset=True, exclude={"ask"}),
        )
        grant = await ctx.step("approval", lambda key: granted(ctx, key, request))
        ctx.state.update(grant.arguments)
        return NodeExit("approve", grant=grant.stored())
