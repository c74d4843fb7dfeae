"""A saved answer is for one question about one thing."""

import pytest

from sayso.agents import Agent
from sayso.bot.testing import ScriptedModel
from sayso.memory.knowledge.embedder import LocalEmbedder
from sayso.memory.knowledge.same_question import likeness
from tests.chatting import WORDING

CANADA = ("Do you ship to Canada?", "Yes, for 12 USD.", "en")
SAMSUNG = ("does the app work on samsung tvs", "Yes. Install it from the store.", "en")
CANCEL = ("How do I cancel my subscription?", "Open Billing.", "en")
TWO_FACTOR = ("How do I enable two-factor authentication?", "Open Security.", "en")
KANADA = ("Liefern Sie nach Kanada?", "Ja, für 12 Euro.", "de")
JAPANESE = ("カナダに配送できますか？", "はい、できます。", "ja")


@pytest.mark.parametrize(
    ("saved", "asked", "expected"),
    [
        (CANADA, "can you deliver to canada", "same"),
        (CANADA, "hi! quick q, is shipping to Canada possible?", "same"),
        (CANADA, "do you ship batteries to canada?", "related"),
        (CANADA, "Why don't you ship to Canada?", "related"),
        (CANADA, "do you ship to russia", "different"),
        (CANADA, "Do you ship to the US?", "different"),
        (CANADA, "Do you ship to Canada and Russia?", "different"),
        (CANADA, "do you have a store in Canada?", "different"),
        (CANADA, "Do you ship from Canada?", "different"),
        (("Can I move from Basic to Pro?", "Yes.", "en"), "Can I move from Pro to Basic?", "different"),
        (("Is the 2 litre kettle in stock?", "Yes, 3 are.", "en"), "Is the 3 litre kettle in stock?", "different"),
        (CANCEL, "Why did you cancel my subscription?", "related"),
        (SAMSUNG, "can I use the app on my Samsung television?", "same"),
        (SAMSUNG, "does the app work on lg tvs", "different"),
        (SAMSUNG, "does the app work on samsung phones", "different"),
        (CANCEL, "I want to stop my subscription", "same"),
        (CANCEL, "How do I cancel my order?", "different"),
        (CANCEL, "how do I pause my subscription?", "different"),
        (TWO_FACTOR, "how can I turn on two-factor authentication", "same"),
        (TWO_FACTOR, "How do I disable two-factor authentication?", "different"),
        (KANADA, "liefern sie auch nach kanada", "same"),
        (KANADA, "Liefern Sie nach Russland?", "different"),
        (JAPANESE, "カナダに配送できますか", "same"),
        (JAPANESE, "ロシアに配送できますか？", "different"),
    ],
)
async def test_each_word_of_the_saved_question_needs_its_counterpart(saved, asked, expected):
    assert await likeness(asked, *saved, LocalEmbedder()) == expected


async def test_with_no_model_it_is_given_offered_or_left_out(open_chat):
    async with open_chat(None) as chat:
        await chat.command("answers add Do you ship to Canada? | Yes, for 12 USD.", "sam")
        questions = ["can you deliver to canada", "do you ship batteries to canada?", "Do you ship to Russia?"]
        same, related, other = [(await chat.send(text, conversation=text))[0] for text in questions]
    assert (same.text, same.sources) == ("**Do you ship to Canada?**\n\nYes, for 12 USD.", ["saved answer 1"])
    assert related.text.startswith(WORDING.closest)
    assert other.text == WORDING.not_covered


async def test_a_model_gets_a_near_one_as_a_passage_and_an_outage_does_not_quote_it(open_chat, help_folder):
    async with open_chat(Agent(model := ScriptedModel()), documents=help_folder) as chat:
        await chat.command("answers add Do you ship to Canada? | Yes, for 12 USD.", "sam")
        (reply,) = await chat.send("Do you ship to Russia?")
    assert "Do you ship to Canada?\nYes, for 12 USD." in model.requests[0].messages[0].text
    assert "12 USD" not in reply.text
