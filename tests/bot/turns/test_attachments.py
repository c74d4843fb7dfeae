"""Attached files: what is read, what the customer is told, and where they are fetched from."""

import io
import json

import PIL.Image
import pytest

from sayso.adapters.downloads import is_on
from sayso.adapters.slack.adapter import FILE_HOSTS
from sayso.agents import Agent, Ask
from sayso.config.wording import filled
from sayso.memory.knowledge.ingest import attached
from sayso.memory.messages import Incoming
from tests.chatting import MARKER, WORDING, echoing_model, holding, texts
from tests.fakes.server import until
from tests.fakes.slack import FakeSlack
from tests.memory.knowledge.ingest.files import pdf
from tests.nodes import echo


def could_not_read(*names):
    return filled(WORDING.attachment, files=", ".join(f"`{name}`" for name in names))


def picture(size=(3000, 30)):
    PIL.Image.new("RGBA", size).save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


@pytest.mark.storage
async def test_a_log_and_a_pdf_are_read_masked_remembered_and_forgotten(harness):
    chat = await harness.start(Agent(model := echoing_model()))
    place = await chat.direct("ana", "one")
    log = f"ERROR {MARKER} café\r\npassword: hunter2-Secret9\r\n".encode("cp1252")
    await chat.attach("ana", "see these", place, chat.file("app.log", log), chat.file("a.pdf", pdf("Invoice 77")))
    await harness.replies(place, 2)
    await chat.write("ana", "and now?", place)
    await harness.replies(place, 3)
    expected = (
        f"see these\n\n[Attached: app.log]\n```\nERROR {MARKER} café\npassword: [password]\n```\n\n[Attached: a.pdf]"
    )
    assert model.requests[1].messages[-1].text.startswith(expected)
    assert "Invoice 77" in model.requests[2].messages[-3].text
    assert not holding(harness, "hunter2")
    await harness.drained()
    await chat.command("ana", "forget me")
    assert not holding(harness)


@pytest.mark.usefixtures("hashing_embedder")
async def test_with_no_model_a_log_alone_is_searched_for(slack_harness, help_folder):
    (help_folder / "errors.md").write_text("# Errors\n\nERR-4012 means that the card has expired.")
    slack = await slack_harness.start(None, documents=help_folder)
    await slack.attach(
        "ana", "", place := ("D0ANA", None), slack.file("x.txt", b"starting\n" * 5000 + b"failed: ERR-4012")
    )
    assert "the card has expired" in (await slack_harness.replies(place))[0].text


async def test_it_names_what_it_could_not_read_and_answers_the_rest(harness):
    chat = await harness.start(Agent(echoing_model()), limits={"attachment_bytes": 100, "attachments": 3})
    place = await chat.direct("ana", "one")
    await chat.attach("ana", "", place, chat.file("a.png", picture()))
    lying = chat.file("big.log", b"x" * 101, size=1)
    files = [chat.file("[x](y)`.zip", b"PK\0\0"), lying, chat.file("ok.txt", b"fine"), chat.file("4th.txt", b"late")]
    post = await chat.attach("ana", "see this", place, *files)
    _, alone, notice, answer = texts(await harness.replies(place, 4))
    assert (alone, notice) == (could_not_read("a.png"), could_not_read("_x_(y)_.zip", "big.log", "4th.txt"))
    assert "fine" in answer
    assert "late" not in answer
    assert "big.log. It is over the limit of 100 bytes" in await chat.command("admin", f"why {chat.link(post)}")


async def test_nothing_is_fetched_from_another_host_even_by_a_redirect(harness):
    chat = await harness.start(Agent(echoing_model()))
    place = await chat.direct("ana", "one")
    async with FakeSlack() as other:
        elsewhere = other.file("x.txt", b"text")["url_private_download"]
        files = [chat.file("a.txt", b"text", url=elsewhere), chat.file("b.txt", elsewhere)]
        await chat.attach("ana", "", place, *files)
        assert texts(await harness.replies(place, 2))[1] == could_not_read("a.txt", "b.txt")
        assert other.calls == []


@pytest.mark.parametrize(
    ("url", "is_slacks"),
    [
        ("https://files.slack.com/files-pri/T1-F1/a.log", True),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com:8443/a", False),
        ("https://files.slack.com.example.com/a", False),
        ("https://files.slack.com@example.com/a", False),
        ("", False),
    ],
)
def test_an_address_is_the_platforms_only_with_its_scheme_host_and_port(url, is_slacks):
    assert is_on(url, FILE_HOSTS) is is_slacks


async def test_slacks_login_page_is_not_read_as_the_file_and_a_bare_id_is_looked_up(slack_harness):
    slack = await slack_harness.start(Agent(echoing_model()))
    place = ("D0ANA", None)
    await slack.attach("ana", "", place, {"id": slack.file("a.log", b"boom")["id"], "file_access": "check_file_info"})
    assert "boom" in (await slack_harness.replies(place))[0].text
    slack.scopes.remove("files:read")
    await slack.attach("ana", "", place, slack.file("b.log", b"boom"))
    assert (await slack_harness.replies(place, 2))[1].text == could_not_read("b.log")


@pytest.mark.parametrize("provider", ["openai_compatible", "openai", "anthropic"])
async def test_an_image_goes_to_a_model_that_sees_and_only_in_its_turn(slack_harness, model_server, provider):
    model_server.respond = lambda seen: "A black bar."
    slack = await slack_harness.start(Agent(), llm=model_server.settings(provider))
    await slack.attach("ana", "", place := ("D0ANA", None), slack.file("shot.png", picture(), "image/png"))
    await slack.write("ana", "and?", place)
    assert texts(await slack_harness.replies(place, 2)) == ["A black bar."] * 2
    assert ["image/jpeg" in json.dumps(seen.body) for seen in model_server.seen] == [True, False]


async def test_a_model_that_refuses_images_answers_without_and_the_customer_is_told(discord_harness, model_server):
    model_server.respond = lambda seen: 400 if "image/jpeg" in json.dumps(seen.body) else "What does it say?"
    chat = await discord_harness.start(Agent(), llm=model_server.settings())
    place = await chat.direct("ana", "one")
    for _ in range(2):
        await chat.attach("ana", "see", place, chat.file("shot.png", picture()))
    assert texts(await discord_harness.replies(place, 5))[1:] == [could_not_read("shot.png"), "What does it say?"] * 2
    assert len(model_server.seen) == 4
    assert chat.calls.count("file") == 1


async def test_a_flow_with_no_agent_gets_only_what_was_typed_and_its_question_stays_open(slack_harness):
    slack = await slack_harness.start(echo)
    await slack.attach("ana", "refund 42", place := ("D0ANA", None), slack.file("a.txt", b"text"))
    assert texts(await slack_harness.replies(place, 2)) == [could_not_read("a.txt"), "echo: refund 42"]
    await slack_harness.stop()
    await slack_harness.start(Ask("Which order?"))
    await slack.attach("ben", "", place := await slack.direct("ben", "hi"), slack.file("a.txt", b"text"))
    assert texts(await slack_harness.replies(place, 2)) == ["Which order?", could_not_read("a.txt")]
    assert "file" not in slack.calls


async def test_under_a_takeover_a_files_text_reaches_staff_and_the_bot_is_silent(slack_harness):
    slack = await slack_harness.start(Agent(echoing_model()), staff={"members": ["slack:U0SAM"]})
    place = await slack.direct("ana", "talk to a person")
    await slack.press("sam", card := await slack_harness.card("Claim"), "Claim")
    await until(lambda: "Claimed" in card.text)
    await slack.attach("ana", "", place, slack.file("a.log", b"boom"), slack.file("b.zip", b"\0"))
    forwarded, *copies = await slack_harness.replies(slack.under(card), 3)
    assert [copy.file[0] for copy in copies] == ["a.log", "b.zip"]
    assert "boom" in forwarded.text
    assert "b.zip" in forwarded.text
    assert texts(slack.said(place)) == [WORDING.handed_over]


def test_a_long_file_loses_its_middle_and_no_secret_at_a_cut_is_left():
    filler = "an ordinary line\n"
    text = "x" * 90 + " 4242 4242 4242 4242\n" + filler * 10_000 + "the last line"
    kept = attached.text_of(".log", text.encode("utf-16"), 10**6, 300, [])
    assert len(kept) < 350
    assert kept.endswith("the last line")
    assert "4242" not in kept


def test_an_image_is_scaled_down():
    assert PIL.Image.open(io.BytesIO(attached.image_of(picture()).data)).width == attached.LONGEST_SIDE


def test_a_message_that_0_2_0_stored_with_files_still_has_one():
    stored = {"id": "1", "conversation": "c", "place": "c", "user": {"id": "u"}, "text": "", "has_attachments": True}
    assert len(Incoming.model_validate(stored).attachments) == 1


@pytest.mark.parametrize("command", ["block", "forget"])
async def test_the_image_of_a_blocked_or_forgotten_person_is_not_read(slack_harness, command):
    slack = await slack_harness.start(Agent(model := echoing_model()), admins=[slack_harness.platform.person("boss")])
    first = await slack.attach("ana", "look", slack.support_place, slack.file(f"{MARKER}.png", picture()))
    await slack_harness.drained()
    await slack.command("boss", f"{command} {slack.person('ana')}")
    await slack.write("ben", f"{slack.naming('bot')} why?", place := slack.under(first), escape=False)
    assert texts(await slack_harness.replies(place)) == ["About why?"]
    assert not any(message.images for message in model.requests[0].messages)
    assert MARKER not in str(model.requests[0].messages)


async def test_the_name_of_an_earlier_file_is_erased_with_its_author(slack_harness):
    slack = await slack_harness.start(Agent(echoing_model()))
    first = await slack.attach("ana", "look", slack.support_place, slack.file(f"{MARKER}.bin", b"\0\1"))
    await slack.write("ben", f"{slack.naming('bot')} why?", place := slack.under(first), escape=False)
    assert texts(await slack_harness.replies(place, 2))[0] == could_not_read("….bin")
    await slack_harness.drained()
    await slack.command("ana", "forget me")
    assert not holding(slack_harness)
