"""Intents, from example sentences."""

import pytest

from sayso.agents.intents import Intents, is_question
from sayso.memory.knowledge.embedder import LocalEmbedder
from tests.chatting import WORDING, texts


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("This is useless. Can I speak to a real person?", "person"),
        ("My order is late and I want to talk to a person", "person"),
        ("Please connect me with customer service", "person"),
        ("can u transfer me to an agent", "person"),
        ("human please", "person"),
        ("hi, agent please", "person"),
        ("hello agent, where is my order?", None),
        ("Is there a real person I can chat with?", "person"),
        ("I'd like to talk to someone about my bill", "person"),
        ("Ich möchte bitte mit einem Menschen sprechen", "person"),
        ("There is a person, a dog, and a person. How do I tell them apart?", None),
        ("hi there", "greeting"),
        ("Support", "department"),
        ("Hi team", "greeting"),
        ("", "greeting"),
        ("Support, how do I reset my password?", None),
        ("I don't want to talk to a person", None),
        ("How do I speak to someone at the bank?", None),
        ("thanks that worked!", "solved"),
        ("Danke, das hat geholfen", "solved"),
        ("ありがとうございます！", "thanks"),
        ("thanks but it still doesn’t work", "not_solved"),
        ("ça ne marche toujours pas", "not_solved"),
        ("😡😡😡", "upset"),
        (":rage: :rage:", "upset"),
        ("any update on this?", "status"),
        ("yes please", "yes"),
        ("thanks, how do I cancel?", None),
        ("what should I tell her?\n\n> It broke. Can I talk to a human?", None),
        ("> thanks", None),
        ("can you help", None),
        ("it works?", None),
        ("login doesn't work", None),
    ],
)
def test_a_message_that_is_made_of_examples_has_their_intent(text, intent):
    assert Intents().by_words(text).intent == intent


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("that did not fix my problem", "not_solved"),
        ("the error is gone, thanks", "solved"),
        ("I wish that worked", None),
        ("that almost worked", None),
        ("not sure that worked", None),
        ("it works but not on mobile", None),
        ("thanks, refund please", None),
    ],
)
async def test_a_short_remark_is_also_recognised_by_its_meaning(text, intent):
    assert (await Intents().recognise(text, LocalEmbedder())).intent == intent


async def test_an_operator_adds_examples_and_the_label_for_a_person_is_one(open_chat):
    own = {"intents": {"thanks": ["dank je|u wel"]}, "wording": {"nl": {"person_label": "Medewerker spreken"}}}
    async with open_chat(None, **own) as chat:
        assert texts(await chat.send("Dank u wel!")) == [WORDING.thanks]
        assert "Claim" in (await chat.send("medewerker spreken"))[0].buttons


@pytest.mark.parametrize(
    ("text", "is_one"),
    [
        ("送料はいくら？", True),
        ("كم السعر؟", True),
        ("how do I pay", True),
        ("Wie bezahle ich", True),
        ("返品できますか", True),
        ("was a good day", False),
        ("nice weather", False),
    ],
)
def test_a_question_in_any_script(text, is_one):
    assert is_question(text) is is_one
