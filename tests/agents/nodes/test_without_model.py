"""What a bot with no model does with questions, and with what customers say of its replies."""

import pytest

from sayso.agents import Agent
from sayso.bot.testing import ScriptedModel
from tests.chatting import WORDING, back_up, latest_run, offer_of, restore, texts

QUESTION = "How do I fix a locked database?"


@pytest.fixture
async def chat(open_chat, help_folder):
    for name, fix in [("restart", "restart the server"), ("disk", "move it to a local disk"), ("wal", "turn on WAL")]:
        (help_folder / f"{name}.md").write_text(f"# Locked database\n\nIf the database is locked, {fix}.")
    async with open_chat(None, documents=help_folder) as chat:
        yield chat


async def retract_latest(chat):
    await chat.command(f"retract {await latest_run(chat)}", "sam")


async def test_the_closest_passage_is_offered_as_such_with_two_more_pages_and_a_person(chat):
    (reply,) = await chat.send("SQLiteException: database is locked")
    assert reply.text.startswith(f"{WORDING.closest}\n\n**Locked database**")
    assert reply.text.endswith(WORDING.offer_person)
    assert sorted(reply.sources) == ["disk.md", "restart.md", "wal.md"]
    assert reply.buttons == [WORDING.helpful_label, WORDING.not_helpful_label, WORDING.person_label]
    assert "Answered: 0\nOffered the closest passage: 1" in await chat.command("stats", "sam")


async def test_that_did_not_work_gets_another_passage_and_then_only_a_person(chat):
    messages = [QUESTION, "that didn't work", "still having the same issue", "that didn't work", "yes please"]
    first, second, third, fourth, card = [(await chat.send(text))[0] for text in messages]
    assert second.text.startswith(WORDING.closest)
    assert second.sources[0] not in (first.sources[0], "returns.md")
    assert third.text == fourth.text == WORDING.no_other_answer
    assert "Claim" in card.buttons
    assert (await chat.command("gaps", "sam")).splitlines()[:-1][0].startswith(f"  1 × {QUESTION}")
    assert len((await chat.command("gaps", "sam")).splitlines()) == 2


async def test_a_bare_no_rejects_an_offer_and_a_bare_yes_takes_its_person(chat):
    assert texts(await chat.send("Can I return an item?"))[0].startswith(WORDING.closest)
    assert texts(await chat.send("no")) == [WORDING.no_other_answer]
    await chat.send(QUESTION, "ben", "ben")
    assert "Claim" in (await chat.send("yes please", "ben", "ben"))[0].buttons


async def test_after_a_reset_an_unhelpful_passage_may_come_again(chat):
    (first,) = await chat.send(QUESTION)
    await chat.press("Not helpful")
    assert (await chat.send(QUESTION))[0].text != first.text
    await chat.command("reset")
    assert (await chat.send(QUESTION))[0].text == first.text


async def test_thanks_that_worked_is_thanked_and_counted_as_solved(chat):
    await chat.send(QUESTION)
    assert texts(await chat.send("thanks that worked!")) == [WORDING.thanks]
    assert "confirmed helpful: 1" in await chat.command("stats", "sam")


async def test_an_outburst_gets_a_person_and_a_wish_for_news_the_status(chat):
    card, told = await chat.send("😡😡😡")
    assert "the customer is upset" in card.text
    assert told.text == WORDING.handed_over
    assert texts(await chat.send("any update?")) == [WORDING.already_handed_over]


async def test_with_no_staff_an_outburst_gets_an_apology(open_chat):
    async with open_chat(None, staff={}) as chat:
        assert texts(await chat.send(":rage::rage:")) == [WORDING.upset]


async def test_a_retracted_passage_is_not_offered_to_the_next_customer_until_it_changes(chat, help_folder):
    await chat.send("Can I return an item?", "ana", "ana")
    await retract_latest(chat)
    assert "30 days" not in (await chat.send("may I send something back", "ben", "ben"))[0].text
    await chat.command("forget me", "ana")
    assert "30 days" not in (await chat.send("Can I return an item?", "cy", "cy"))[0].text
    (help_folder / "returns.md").write_text("# Returns\n\nYou can return an item within 14 days of delivery.")
    await chat.command("reindex", "admin")
    assert "14 days" in (await chat.send("Can I return an item?", "di", "di"))[0].text


@pytest.mark.parametrize("is_database_lost", [False, True])
async def test_a_retraction_outlives_a_restore(open_chat, help_folder, tmp_path, is_database_lost):
    model = ScriptedModel("Yes, whenever you like [1].", "Hm.")
    async with open_chat(Agent(model), documents=help_folder) as chat:
        await chat.send("Can I return an item?")
        await back_up(chat.bot)
        await retract_latest(chat)
    for file in (tmp_path / "data").glob("sayso.db*") if is_database_lost else ():
        file.write_bytes(b"damaged" * 1000)
    await restore(chat.bot)
    async with chat:
        await chat.command("resume", "admin")
        await chat.send("So can I return an item?")
    before, after = (str(request.messages) for request in model.requests)
    assert "30 days" in before
    assert "30 days" not in after
    assert "whenever you like" not in after
    assert WORDING.retracted in after


async def test_a_retracted_passage_still_serves_other_questions(open_chat, help_folder, url):
    (help_folder / "shop.md").write_text("# Our shop\n\nWe wrap gifts. Dogs are welcome in the shop.")
    model = ScriptedModel("We do [1].", "Hm.", "Hm.")
    async with open_chat(Agent(model), documents=help_folder, database=url) as chat:
        await chat.send("Do you wrap gifts?", "ana", "ana")
        await retract_latest(chat)
        await chat.send("is gift wrapping possible?", "ben", "ben")
        await chat.send("May I bring my dog?", "cy", "cy")
    assert ["Dogs are welcome" in request.messages[0].text for request in model.requests] == [True, False, True]


@pytest.mark.usefixtures("hashing_embedder")
async def test_a_quotation_holds_the_code_that_it_announces(open_chat, help_folder):
    prose = "To descale the kettle, tell its firmware to start descaling. " * 2 + "Run this command:"
    code = "```sh\nkettlectl --acid citric --minutes 20 --rinse twice --verbose --log /var/log/k.log\n```"
    (help_folder / "kettle.md").write_text(f"# Care\n\n{prose}\n\n{code}")
    async with open_chat(None, rag={"documents": help_folder, "chunk_size": 150}) as chat:
        assert texts(await chat.send("descale the kettle")) == [offer_of(f"**Care**\n\n{prose}\n\n{code}")]


async def test_a_new_topic_does_not_get_the_last_passage_again(open_chat, tmp_path):
    pages = {
        "login": "# Logging in\n\nA login link works once, within five minutes. A login lasts twelve hours.",
        "billing": "# Billing\n\nInvoices go out on the first of each month. We take cards and bank transfers.",
    }
    pages |= {f"r{n}": f"# Release {n}\n\nThis release fixes {n} small faults in the calendar." for n in range(30)}
    (folder := tmp_path / "pages").mkdir()
    for name, text in pages.items():
        (folder / f"{name}.md").write_text(text)
    async with open_chat(None, documents=folder) as chat:
        first_sources = [
            (await chat.send(question))[0].sources[0]
            for question in ("How long does a login link last?", "and is that really twelve hours?", "bank transfers?")
        ]
    assert first_sources == ["login.md", "login.md", "billing.md"]
