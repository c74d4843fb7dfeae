"""Answers that staff save by command."""

import pytest

ADD = "answers add How long do I have to return something? | 60 days."


@pytest.fixture
async def chat(open_chat, help_folder):
    async with open_chat(None, documents=help_folder) as chat:
        yield chat


@pytest.fixture
def answer(chat):
    async def answer(name, text="How many days do I have to return an item?"):
        return (await chat.send(text, name, name))[0]

    return answer


async def test_a_saved_answer_closes_the_gap_of_an_unhelpful_one(chat, answer):
    await answer("ana")
    await chat.press("Not helpful", "ana")
    assert "1 × How many days" in await chat.command("gaps", "sam")
    await chat.command(ADD, "sam")
    assert "no open gaps" in await chat.command("gaps", "sam")


async def test_a_saved_answer_outranks_the_documents(chat, answer):
    await chat.command(ADD, "sam")
    assert "60 days" in (await answer("ben")).text


async def test_a_saved_answer_leaves_other_questions_to_the_documents(chat, answer):
    await chat.command(ADD, "sam")
    assert "20 USD" in (await answer("cy", "How much is the Pro plan a month?")).text
    await chat.command("answers add Can I upgrade my password? | No.", "sam")
    assert "Forgot password" in (await answer("fy", "Can I reset my password?")).text


async def test_a_saved_answer_can_be_edited(chat, answer):
    await chat.command(ADD, "sam")
    await answer("ben")
    await chat.command("answers edit 1 90 days.", "sam")
    assert "90 days" in (await answer("di")).text
    assert "90 days" in await chat.command("answers", "sam")


async def test_the_documents_answer_again_once_it_is_removed(chat, answer):
    await chat.command(ADD, "sam")
    await answer("ben")
    await chat.command("answers remove 1", "sam")
    assert "30 days" in (await answer("ed")).text
