"""Who is mentioned about a hand-over and when, and what staff can do with it."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from sayso.agents import Agent, ToolCall
from sayso.bot.testing import ScriptedModel
from sayso.config.schema.staff import OfficeHours
from tests.bot.handovers.desk import DAY, HOUR, MINUTE, PERSON, card, hand_over, posts_with, press, say, shown, start
from tests.chatting import MARKER, NO_RECALL, WORDING, back_up, change_settings, holding, refunds, restore
from tests.fakes.server import until


def people(chat, *names):
    return set(map(chat.person, names))


def to_hour(clock, hour):
    now = datetime.fromtimestamp(time.time(), UTC)
    clock.advance((now.replace(hour=hour, minute=0, second=1) + timedelta(days=1) - now).total_seconds() % DAY)


async def test_a_card_mentions_the_members_and_nobody_whom_the_customer_or_the_model_names(harness):
    chat = harness.platform
    pings = f"@everyone <!channel> {chat.naming('ceo')} <@&123>"
    model = ScriptedModel(ToolCall(name="talk_to_person", arguments={"reason": pings, "summary": pings}), pings)
    await start(harness, Agent(model), staff={"members": [chat.person("sam"), chat.group]}, memory=NO_RECALL)
    place, case = await hand_over(chat, text=f"waive it {pings}")
    await say(harness, "ana", pings, place)
    assert case.mentioned == {chat.person("sam"), chat.group}
    assert [post for post in chat.posts if post.pings] == [case]


async def test_an_approval_and_its_reminder_mention_its_approvers(harness, clock):
    chat = harness.platform
    await start(
        harness,
        refunds(lambda _: None),
        approvals={"remind_after": "1h", "escalate_after": "90m", "escalate_to": chat.group},
    )
    await chat.direct("ana", "5")
    assert (await harness.card()).mentioned == people(chat, "lead")
    clock.advance(HOUR)
    assert (await shown(chat, chat.staff_place, "Reminder")).mentioned == people(chat, "lead")
    clock.advance(HOUR / 2)
    assert (await shown(chat, chat.staff_place, "Escalated")).mentioned == {chat.person("lead"), chat.group}


async def test_reminders_repeat_for_the_owner_and_then_for_all_until_someone_answers(slack_harness, clock):
    chat = await start(slack_harness)
    place, case = await hand_over(chat)
    await press(chat, "sam", case, "Claim", "Claimed")
    mentioned = []
    for count in (1, 2, 3):
        clock.advance(30 * MINUTE)
        mentioned.append((await shown(chat, chat.staff_place, "Reminder", count)).mentioned)
    assert mentioned == [people(chat, "sam"), people(chat, "sam"), people(chat, "sam", "kim")]
    await say(slack_harness, "sam", "Here you are.", place)
    clock.advance(4 * HOUR)
    await shown(chat, chat.under(case), "still open")
    assert len(posts_with(chat, chat.staff_place, "Reminder")) == 3


@pytest.mark.storage
@pytest.mark.one_platform
async def test_at_night_nobody_is_reminded_and_only_working_time_counts_towards_escalation(harness, clock):
    chat = harness.platform
    hours = {"timezone": "UTC", "days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]}
    staff = {"hours": hours, "escalate_after": "20m", "escalate_to": chat.group}
    to_hour(clock, 22)
    await start(harness, staff=staff)
    await shown(chat, await chat.direct("ana", PERSON), "They are away now")
    await harness.stop()
    to_hour(clock, 8)
    await start(harness, staff=staff)
    await harness.settle()
    assert len(chat.said(chat.staff_place)) == 1
    to_hour(clock, 9)
    await shown(chat, chat.staff_place, "Reminder")
    assert not posts_with(chat, chat.staff_place, "Escalated")
    clock.advance(20 * MINUTE)
    assert (await shown(chat, chat.staff_place, "Escalated")).mentioned == people(chat, "sam", "kim") | {chat.group}


@pytest.mark.parametrize(
    ("hours", "start_at", "seconds", "expected"),
    [
        ({}, "2027-01-01 16:30", HOUR, "2027-01-04 09:30"),
        ({}, "2027-01-02 12:00", 0, "2027-01-04 09:00"),
        ({"opens": "22:00", "closes": "06:00"}, "2027-01-02 05:00", 2 * HOUR, "2027-01-04 23:00"),
        ({"timezone": "Europe/Berlin"}, "2027-03-26 15:30", HOUR, "2027-03-29 07:30"),
    ],
)
def test_working_time_skips_weekends_and_follows_night_shifts_and_summer_time(hours, start_at, seconds, expected):
    begun = datetime.fromisoformat(start_at).replace(tzinfo=UTC).timestamp()
    ended = OfficeHours(**{"timezone": "UTC", **hours}).after(begun, seconds)
    assert f"{datetime.fromtimestamp(ended, UTC):%Y-%m-%d %H:%M}" == expected


async def test_it_is_assigned_only_to_staff_who_are_then_mentioned(harness, clock):
    chat = harness.platform
    chat.group_members.add("joe")
    await start(harness, staff={"members": [chat.person("sam"), chat.group]})
    _, case = await hand_over(chat)
    await chat.edit("sam", case, "Assign", owner="ana")
    assert "not staff" in await harness.told_privately("sam")
    await chat.edit("sam", case, "Assign", owner="joe")
    assert (await shown(chat, chat.under(case), "has assigned")).mentioned == people(chat, "joe")
    await press(chat, "sam", case, "Make urgent", "URGENT")
    assert "Assigned to joe" in case.text
    clock.advance(10 * MINUTE)
    assert (await shown(chat, chat.staff_place, "URGENT. Reminder")).mentioned == people(chat, "joe")


async def test_an_owner_who_has_left_the_config_is_not_mentioned(slack_harness, clock):
    chat = await start(slack_harness)
    _, case = await hand_over(chat)
    await press(chat, "sam", case, "Claim", "Claimed")
    change_settings(
        slack_harness.bot, staff=slack_harness.bot.settings.staff.model_copy(update={"members": [chat.person("kim")]})
    )
    clock.advance(30 * MINUTE)
    assert (await shown(chat, chat.staff_place, "Reminder")).mentioned == people(chat, "kim")


async def test_a_snooze_stops_the_reminders_until_it_ends_or_the_customer_writes(slack_harness, clock):
    chat = await start(slack_harness)
    place, case = await hand_over(chat)
    await chat.edit("sam", case, "Snooze", time="soon")
    assert "such as 30m" in await slack_harness.told_privately("sam")
    await chat.edit("sam", case, "Snooze", time="2 hours")
    await until(lambda: "Snoozed" in case.text)
    clock.advance(2 * HOUR)
    assert (await shown(chat, chat.staff_place, "snooze has ended")).mentioned == people(chat, "sam")
    assert not posts_with(chat, chat.staff_place, "Reminder")
    await chat.edit("sam", case, "Snooze")
    await until(lambda: "Snoozed" in case.text)
    await say(slack_harness, "ana", "it has got worse", place)
    assert "Waiting on us" in case.text


@pytest.mark.storage
async def test_waiting_on_the_customer_closes_after_days_and_their_late_reply_reopens(harness, clock):
    chat = await start(harness)
    place, case = await hand_over(chat)
    await chat.press("sam", case, "Wait on customer")
    assert "Reply first" in await harness.told_privately("sam")
    await say(harness, "sam", "Shall I send a new one?", place)
    await press(chat, "sam", case, "Wait on customer", "Waiting on the customer")
    clock.advance(2 * DAY)
    said = len(chat.said(place))
    await say(harness, "ana", "ok", place)
    assert (await shown(chat, chat.under(case), "ana: ok")).mentioned == people(chat, "sam")
    assert len(chat.said(place)) == said
    await press(chat, "sam", case, "Wait on customer", "Waiting on the customer")
    clock.advance(3 * DAY)
    await shown(chat, place, WORDING.closed_without_reply)
    await until(lambda: "did not reply" in case.text)
    await chat.write("ana", "sorry, I was away. The serial is 77", place)
    assert "The serial is 77" in (await card(chat, 2)).text


async def test_after_resolve_the_customer_alone_rates_it_once(harness):
    chat = await start(harness)
    place, case = await hand_over(chat)
    await chat.press("sam", case, "Resolve")
    asked = await shown(chat, place, WORDING.ask_rating)
    good = asked.buttons["Good"]
    await chat.press("sam", asked, "Good")
    assert WORDING.not_your_question in await harness.told_privately("sam")
    await press(chat, "ana", asked, "Bad", WORDING.feedback_thanks)
    await chat.press("ana", asked, "Good", good)
    await harness.told_privately("ana")
    await until(lambda: "Rated bad" in case.text)


@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_a_suggestion_is_private_has_its_source_fills_the_reply_and_goes_with_the_customer(harness, help_folder):
    model = ScriptedModel(f"You have 30 days, {MARKER} [1].")
    chat = await start(harness, Agent(model, tools=["calculator"]), documents=help_folder, memory=NO_RECALL)
    place, case = await hand_over(chat, text=f"How long do I have to return an item? {PERSON}")
    await chat.press("ana", case, "Suggest a reply")
    assert "Only staff" in await harness.told_privately("ana")
    await chat.press("sam", case, "Suggest a reply")
    assert "Source: returns.md" in await harness.told_privately("sam")
    assert [tool.name for tool in model.requests[0].tools] == ["search_documents"]
    assert not any(MARKER in post.text for post in chat.posts)
    assert await chat.edit("kim", case, "Reply to customer") == {"reply": None}
    assert await chat.edit("sam", case, "Reply to customer", reply="30 days!") == {
        "reply": f"You have 30 days, {MARKER}."
    }
    await shown(chat, place, "30 days!")
    await chat.command("ana", "forget me")
    assert holding(harness) == []


@pytest.mark.usefixtures("hashing_embedder")
async def test_with_no_model_the_suggestion_is_the_passage_or_nothing(open_chat, help_folder):
    async with open_chat(None, documents=help_folder) as chat:
        await chat.send(PERSON)
        assert "nothing to suggest" in (await chat.press("Suggest a reply", "sam"))[0].text
        await chat.send("Can I return an item?")
        (draft,) = await chat.press("Suggest a reply", "sam")
    assert "within 30 days" in draft.text
    assert WORDING.offer_person not in draft.text


async def test_a_restore_closes_nothing_that_the_customer_has_answered_and_reopens_nothing(open_chat, clock):
    async with open_chat(None) as chat:
        for name in ("ana", "ben"):
            await chat.send(PERSON, name, name)
            await chat.press("Reply to customer", "sam", name, {"reply": "Which one?"})
            await chat.press("Wait on customer", "sam", name)
        await back_up(chat.bot)
        await chat.send("the blue one", "ana", "ana")
        await chat.press("Resolve", "sam", "ben")
    await restore(chat.bot)
    clock.advance(4 * DAY)
    async with open_chat(None) as chat:
        await until(lambda: any("Reminder" in message.text for message in chat.messages))
        (line,) = (await chat.command("pending", "sam")).splitlines()
    assert "local:ana" in line
    assert "Waiting on us" in line


async def test_reminders_follow_the_staff_channel(slack_harness, clock):
    chat = await start(slack_harness)
    await hand_over(chat)
    moved = slack_harness.bot.settings.staff.model_copy(update={"channel": "slack:C0NEWSTAFF"})
    change_settings(slack_harness.bot, staff=moved)
    clock.advance(30 * MINUTE)
    assert (await shown(chat, ("C0NEWSTAFF", None), "Reminder")).mentioned == people(chat, "sam", "kim")
