"""What the tests of long-term memory share: a model that keeps what it is told to, and a customer who asks it."""

import re

from sayso.agents import ToolCall
from sayso.bot.testing import ScriptedModel
from tests.fakes.server import until


def keeping_model():
    """It calls `remember` for a message with `[topic=fact]`, and otherwise only answers."""

    def answer(request):
        last = request.messages[-1]
        stated = re.findall(r"\[([^=\]]+)=([^\]]*)\]", last.text) if last.role == "user" else []
        return [
            ToolCall(name="remember", arguments={"topic": topic, "fact": fact}) for topic, fact in stated
        ] or "Noted."

    return ScriptedModel([answer] * 300)


def prompt_of(request):
    return "\n\n".join(message.text for message in request.messages)


def part_of(prompt, heading):
    """The lines under a heading of the system message."""
    return "\n".join(part.partition("\n")[2] for part in prompt.split("\n\n") if part.startswith(heading))


def facts_in(prompt):
    return part_of(prompt, "Facts that the customer has stated")


def episodes_in(prompt):
    return part_of(prompt, "This person's earlier conversations")


async def prompt_for(harness, model, name, text="how do I upgrade my setup?", is_direct=False):
    """Begin a conversation on the platform, and return the first prompt that it leads to."""
    chat, before = harness.platform, len(model.requests)
    answered = len(chat.said(chat.direct_place(name))) if is_direct else 0
    place = await (chat.direct if is_direct else chat.mention)(name, text)
    await until(lambda: len(chat.said(place)) > answered)
    await harness.drained()
    return prompt_of(model.requests[before])


async def prompt_in(chat, model, conversation, user="ana", text="how do I upgrade my setup?"):
    """The same in the testing kit."""
    before = len(model.requests)
    await chat.send(text, user, conversation)
    return prompt_of(model.requests[before])
