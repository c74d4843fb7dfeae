"""Until it is closed, all that the customer's side writes or attaches reaches staff."""

import pytest

from tests.bot.handovers.desk import HOUR, PERSON, card, cards, hand_over, posts_with, press, say, shown, start
from tests.chatting import MARKER, WORDING, holding
from tests.fakes.discord import FakeDiscord
from tests.fakes.server import until
from tests.harness import BotHarness

PICTURE = b"\x89PNG\r\n\x1a\n\0not really"


def files_under(chat, case):
    return [post.file for post in chat.said(chat.under(case)) if post.file]


@pytest.mark.storage
async def test_after_idleness_the_owner_is_told_keeps_it_and_gets_the_customers_messages(harness, clock):
    chat = await start(harness)
    place, case = await hand_over(chat)
    await say(harness, "sam", "let me check", place)
    clock.advance(4 * HOUR)
    assert (await shown(chat, chat.under(case), "still open")).mentioned == {chat.person("sam")}
    await until(lambda: "Claimed by sam" in case.text and "while idle" in case.text)
    await say(harness, "ana", "have you heard back from the warehouse?", place)
    assert (await shown(chat, chat.under(case), "warehouse")).mentioned == {chat.person("sam")}
    assert chat.said(place)[-1].text == WORDING.already_handed_over
    clock.advance(HOUR)
    assert (await shown(chat, chat.staff_place, "Reminder")).mentioned == {chat.person("sam")}


@pytest.mark.storage
async def test_after_a_hand_back_staff_see_both_sides_and_get_it_back_when_the_bot_is_stuck(harness, help_folder):
    chat = await start(harness, documents=help_folder)
    place, case = await hand_over(chat)
    await press(chat, "sam", case, "Claim", "Claimed")
    await press(chat, "sam", case, "Hand back", "Handed back")
    await say(harness, "ana", "Can I return an item?", place)
    await shown(chat, chat.under(case), "Can I return an item?")
    assert "30 days" in (await shown(chat, chat.under(case), "The bot answered")).text
    await say(harness, "ana", "Which of your kites flies best in a light wind?", place)
    assert (await shown(chat, chat.staff_place, "Needs a person again")).mentioned == {chat.person("sam")}
    assert not posts_with(chat, place, WORDING.not_covered)


@pytest.mark.storage
async def test_a_colleague_is_forwarded_even_before_the_card_and_goes_with_their_own_erasure(harness):
    chat = await start(harness, gather=0.5)
    place = await chat.mention("ana", PERSON)
    await until(lambda: chat.working)  # on Discord, the thread then exists
    await chat.write("ben", f"same here, {MARKER}", place)
    await shown(chat, chat.under(case := await card(chat)), MARKER)
    await chat.command("ben", "forget me")
    await until(lambda: not posts_with(chat, chat.under(case), MARKER))
    assert holding(harness) == []


@pytest.mark.storage
async def test_files_are_copied_with_secrets_masked_and_removed_with_their_sender(harness):
    chat = await start(harness)
    await harness.replies(place := await chat.direct("ana", "hello"))
    await chat.attach("ana", PERSON, place, chat.file("before.png", PICTURE, "image/png"))
    case = await card(chat)
    await press(chat, "sam", case, "Claim", "Claimed")
    await chat.attach("ana", "", place, chat.file(f"{MARKER}.log", b"caf\xe9 4242 4242 4242 4242"))
    await until(lambda: len(files_under(chat, case)) == 2)
    picture, (name, log) = files_under(chat, case)
    assert (picture, name) == (("before.png", PICTURE), f"{MARKER}.log")
    assert log.startswith(b"caf\xe9 ")
    assert b"4242 4242" not in log
    await harness.drained()
    await chat.command("ana", "forget me")
    await until(lambda: not files_under(chat, case))
    assert holding(harness) == []


async def test_a_file_crosses_to_the_other_platform(slack_harness, tmp_path):
    async with FakeDiscord() as discord:
        slack = await start(slack_harness, adapters=[slack_harness.adapter(), BotHarness(discord, tmp_path).adapter()])
        await shown(discord, place := await discord.direct("ana", PERSON), WORDING.handed_over)
        await discord.attach("ana", "", place, discord.file("a.png", PICTURE, "image/png"))
        case = await card(slack)
        assert await until(lambda: files_under(slack, case)) == [("a.png", PICTURE)]
        await slack_harness.stop()


async def test_a_file_that_cannot_be_copied_is_named_and_holds_nothing_up(slack_harness):
    chat = await start(slack_harness, limits={"attachment_bytes": 100})
    place, case = await hand_over(chat, is_direct=True)
    chat.refusal = lambda method, _: method == "files.getUploadURLExternal" and "missing_scope"
    await chat.attach("ana", "", place, chat.file("big.zip", b"0" * 101), chat.file("a.png", PICTURE))
    await chat.write("ana", "see those", place)
    await shown(chat, chat.under(case), "see those")
    assert "limits.attachment_bytes" in (await shown(chat, chat.under(case), "The file big.zip")).text
    assert "missing_scope" in (await shown(chat, chat.under(case), "The file a.png")).text


async def test_what_the_card_cuts_short_and_the_start_of_a_refused_message_are_forwarded(slack_harness):
    chat = await start(slack_harness, limits={"message_characters": 500})
    place, case = await hand_over(chat, text=f"{PERSON}. {'It is a long story. ' * 15}The end.", is_direct=True)
    await shown(chat, chat.under(case), "The end.")
    await chat.write("ana", "Too much. " * 60, place)
    await shown(chat, chat.under(case), "Too much.")


async def test_saying_that_it_is_not_solved_after_resolve_opens_a_new_hand_over(slack_harness):
    chat = await start(slack_harness)
    place, case = await hand_over(chat)
    await press(chat, "sam", case, "Resolve", "Resolved")
    await say(slack_harness, "ana", "thanks", place)
    assert len(cards(chat)) == 1
    await say(slack_harness, "ana", "it's still broken", place)
    assert "written again" in (await card(chat, 2)).text


async def test_a_message_that_crosses_with_resolve_is_not_lost(slack_harness):
    chat = await start(slack_harness, gather=1)
    place, case = await hand_over(chat, text=f"{PERSON}?")
    await chat.write("ana", "one more thing, the lid is missing", place)
    await press(chat, "sam", case, "Resolve", "Resolved")
    await until(lambda: any("the lid is missing" in post.text for post in [*cards(chat), *chat.said(chat.under(case))]))


@pytest.mark.storage
async def test_what_the_customer_writes_in_the_channel_reaches_staff_and_a_strangers_talk_does_not(harness):
    chat = await start(harness)
    _, case = await hand_over(chat)
    await chat.write("ben", "unrelated", chat.support_place)
    stray = await chat.attach("ana", f"order 1001, {MARKER}", chat.support_place, chat.file("a.png", PICTURE))
    await until(lambda: files_under(chat, case))
    assert [MARKER in post.text for post in chat.said(chat.under(case))] == [True, False]
    await chat.delete(stray)
    await until(lambda: not chat.said(chat.under(case)))


async def test_someone_who_had_joined_is_not_dropped_when_the_customer_is_forgotten(harness):
    chat = await start(harness)
    place, case = await hand_over(chat)
    await chat.write("ben", "me too, my order is 1002", place)
    await shown(chat, chat.under(case), "1002")
    await chat.command("ana", "forget me")
    own = await card(chat, 2)
    assert "Customer: ben" in own.text
    await chat.write("ben", "any update?", place)
    await shown(chat, chat.under(own), "any update?")


@pytest.mark.storage
@pytest.mark.parametrize("is_direct", [False, True])
async def test_an_edit_reaches_staff_once_and_goes_with_its_message(harness, is_direct):
    chat = await start(harness)
    place, case = await hand_over(chat, is_direct=is_direct)
    post = await say(harness, "ana", "it is order 1001", place)
    for _ in range(2):
        await chat.rewrite(post, f"it is order {MARKER}, card 4242 4242 4242 4242")
    forwarded = await shown(chat, chat.under(case), f"ana: (edited) it is order {MARKER}")
    await say(harness, "ana", "and that is all", place)
    assert posts_with(chat, chat.under(case), "(edited)") == [forwarded]
    assert "4242 4242" not in forwarded.text
    await chat.delete(post)
    await until(lambda: not posts_with(chat, chat.under(case), MARKER))


async def test_an_edit_by_staff_or_by_someone_forgotten_is_not_forwarded(harness):
    chat = await start(harness)
    place, case = await hand_over(chat)
    posts = [await say(harness, name, "the lid is missing", place) for name in ("ben", "sam")]
    await chat.command("ben", "forget me")
    for post in posts:
        await chat.rewrite(post, MARKER)
    await say(harness, "ana", "and that is all", place)
    await shown(chat, chat.under(case), "that is all")
    assert holding(harness) == []


async def test_an_edit_from_before_the_hand_over_is_on_its_card_and_ends_no_offer(harness):
    chat = await start(harness)
    post = await say(harness, "ana", "Where is order 1001?", await chat.direct("ana", "hi"))
    await chat.rewrite(post, "Where is order 1002?")
    await until(lambda: holding(harness, "order 1002"))
    await chat.write("ana", "yes", post.place)
    assert "Summary: (edited) Where is order 1002?" in (await card(chat)).text
