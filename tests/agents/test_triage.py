"""What a message needs from staff."""

import pytest

from sayso.agents.triage import Triage
from sayso.bot import Bot
from sayso.config import ConfigError
from sayso.config.schema.staff import StaffSettings
from sayso.memory.knowledge.embedder import Embedder, LocalEmbedder


async def needs(text, embedder=None, language="en", **rules):
    triaged = await Triage(StaffSettings(rules=rules).rules).of(text, language, embedder)
    return "person" if triaged.wants_person else triaged.rule or None


@pytest.mark.parametrize("embedder", [None, LocalEmbedder()], ids=["words", "meaning"])
@pytest.mark.parametrize(
    ("text", "need"),
    [
        ("can someone from your team look at this?", "person"),
        ("I need to open a ticket", "person"),
        ("pls let me speek with an agnet", "person"),
        ("The export fails. Can I talk to a human about the invoice from my bank?", "person"),
        ("teapot arrived cracked, need a human", "person"),
        ("wrong item sent, agent please", "person"),
        ("i dont want to talk to a bot", "person"),
        ("u r useless, put me thru to somebody", "person"),
        ("I need to talk to my manager first, then I'll order", None),
        ("our tea production is down 10% this year", None),
        ("payments are failing for all our customers", "outage"),
        ("I can see another customer's address in my order page", "security"),
        ("I'm done with you. close my account", "cancellation"),
        ("how do I speak to someone at the bank?", None),
        ("Should I talk to my doctor?", None),
        ("I don't want to talk to a person", None),
        ("I spoke with an agent yesterday", None),
        ("how can customers chat with an agent?", None),
        ("what does this mean?\n> please contact support", None),
        ("my log says\n```\nservice is down, contact support\n```", None),
        ("URGENT: production is down", "outage"),
        ("none of our users can log in", "outage"),
        ("what happens if the API is down?", None),
        ("I found an XSS in your login page", "security"),
        ("I think my account got hacked", "security"),
        ("how do I protect my account from being hacked?", None),
        ("If this isn't fixed today we're cancelling", "cancellation"),
        ("how do I cancel my subscription?", None),
        ("if it is late I will cancel the order", None),
        ("Unsere Webseite ist komplett ausgefallen", "outage"),
        ("不正アクセスがありました", "security"),
    ],
)
async def test_what_a_message_needs(text, need, embedder):
    assert await needs(text, embedder) == need


@pytest.mark.parametrize(
    ("text", "need"),
    [
        ("I've had it with this bot, get a human in here", "person"),
        (
            "The lid came cracked. I sent photos on Monday. Is there anybody real I could ask?",
            "person",
        ),
        ("there are logins on my account that weren't me", "security"),
    ],
)
async def test_other_words_are_understood_by_their_meaning(text, need):
    assert (await needs(text), await needs(text, LocalEmbedder())) == (None, need)


async def test_a_lead_adds_a_rule_by_examples_and_switches_one_off():
    legal = {
        "examples": ["my lawyer will be in touch", "we are taking legal action"],
        "unless": ["where are your legal terms?"],
    }
    texts = [
        "You will hear from our attorney, we intend to sue",
        "Where can I read the legal terms?",
        "production is down",
    ]
    found = [await needs(text, LocalEmbedder(), legal=legal, outage="none") for text in texts]
    assert found == ["legal", None, None]
    assert await needs("we are not taking legal action", LocalEmbedder(), legal=legal) is None


async def test_an_embedder_that_tells_nothing_apart_or_is_down_leaves_it_to_the_words():
    class Flat(Embedder):
        name = "flat"

        async def vectors(self, texts):
            return [[1.0, 1.0]] * len(texts)

    class Down(Flat):
        async def vectors(self, texts):
            raise OSError

    for embedder in (Flat(), Down()):
        assert [await needs(text, embedder) for text in ("Do you ship?", "prod is down")] == [None, "outage"]


@pytest.mark.parametrize(
    ("rules", "error"),
    [
        ({"outtage": "none"}, 'needs examples.*"outage"'),
        ({"not_helpful": ["bad bot"]}, "takes no examples"),
        ({"outage": "loud"}, "urgent"),
    ],
)
def test_a_rule_that_could_never_apply_is_refused(rules, error):
    with pytest.raises(ConfigError, match=error):
        Bot(staff={"rules": rules})
