"""A week at a desk with three staff and two accounts, checked against what the platform itself has seen."""

import csv
import io
import statistics
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from sayso.memory import User
from tests.bot.handovers.desk import DAY, HOUR, MINUTE, PERSON, card, cards, posts_with, press, say, shown, taken_up
from tests.chatting import WORDING
from tests.fakes.server import until

STAFF = ("sam", "kim", "joe")
RETURNS = "Can I return an item?"


class Week:
    """Plays the people, and keeps its own count of what they did."""

    def __init__(self, harness, clock, documents):
        self.harness, self.chat, self.clock, self.documents = harness, harness.platform, clock, documents
        self.acme = self.chat.support_place
        self.zeta = ("C0ZETA", None) if self.chat.name == "slack" else "603"
        if self.chat.name == "discord":
            self.chat.channels[self.zeta] = self.chat._channel(self.zeta, 0)
        self.for_staff, self.endings, self.opened = [], [], {}
        self.first_responses, self.times_to_resolve = [], []

    async def start(self):
        chat = self.chat
        ids = [f"slack:{place[0]}" if chat.name == "slack" else f"discord:{place}" for place in (self.acme, self.zeta)]
        accounts = [{"name": "Acme", "owner": chat.person("sam")}, "Zeta"]
        await self.harness.start(
            None,
            documents=self.documents,
            staff={"members": list(map(chat.person, STAFF)), "hours": {"timezone": "UTC"}},
            channels={
                id: {"account": account, "answer": "questions"} for id, account in zip(ids, accounts, strict=True)
            },
        )

    def go_to(self, weekday, hour):
        now = datetime.fromtimestamp(time.time(), UTC)
        then = (now + timedelta((weekday - now.weekday()) % 7)).replace(hour=hour, minute=0, second=5)
        self.clock.advance((then - now).total_seconds() % (7 * DAY))

    async def customer(self, name, text, place):
        """Write something that staff must get to see."""
        self.for_staff.append(text)
        return await say(self.harness, name, text, place)

    async def opens(self, account):
        case = await card(self.chat, len(self.opened) + 1)
        self.opened[case.id] = time.time()
        self.endings.append((account, "handed_over"))
        return case

    async def first_reply(self, name, case, text):
        await self.chat.edit(name, case, "Reply to customer", reply=text)
        await shown(self.chat, self.chat.under(case), text)
        self.first_responses.append(time.time() - self.opened[case.id])

    async def resolve(self, name, case, place, customer, rating):
        await press(self.chat, name, case, "Resolve", "Resolved")
        self.times_to_resolve.append(time.time() - self.opened[case.id])
        await press(
            self.chat, customer, await shown(self.chat, place, WORDING.ask_rating), rating, WORDING.feedback_thanks
        )


async def play(week):
    harness, chat, clock = week.harness, week.chat, week.clock
    # Monday: the bot solves two, and an outage at Acme draws in two colleagues.
    thread = chat.under(await say(harness, "ana", RETURNS, week.acme))
    await say(harness, "ana", "thanks, that worked", thread)
    await say(harness, "zoe", RETURNS, week.zeta)
    week.endings += [("Acme", "solved_confirmed"), ("Zeta", "solved_assumed")]
    await say(harness, "zoe", "good morning", week.zeta)
    outage = chat.under(await week.customer("ana", "URGENT: production is down", week.acme))
    case = await week.opens("Acme")
    await shown(chat, outage, WORDING.handed_over)
    clock.advance(5 * MINUTE)
    await week.first_reply("sam", case, "let me check")
    await week.customer("abe", "the Leeds office sees it as well", outage)
    await week.customer("amy", "same in York", week.acme)
    clock.advance(5 * HOUR)
    await shown(chat, chat.staff_place, "Reminder")
    await week.customer("ana", "what did you find?", outage)
    await week.resolve("sam", case, outage, "abe", "Good")

    # Tuesday night: a direct message with a file, and another message while the bot is down.
    week.go_to(1, 23)
    await shown(chat, direct := await chat.direct("dan", PERSON), "They are away now")
    case = await week.opens(None)
    await taken_up(harness, await chat.attach("dan", "", direct, chat.file("shot.png", b"\0png", "image/png")))
    reminders = len(posts_with(chat, chat.staff_place, "Reminder"))
    await harness.stop()
    await chat.write("dan", "it is the blue one", direct)
    week.for_staff.append("it is the blue one")
    clock.advance(3 * HOUR)
    await week.start()
    await shown(chat, chat.under(case), "it is the blue one")
    assert len(posts_with(chat, chat.staff_place, "Reminder")) == reminders
    week.go_to(2, 9)
    await shown(chat, chat.staff_place, "Reminder", reminders + 1)
    await chat.edit("kim", case, "Assign", owner="joe")
    await until(lambda: "Assigned to joe" in case.text)
    await week.first_reply("joe", case, "A new one is on its way.")
    clock.advance(HOUR)
    await week.resolve("joe", case, direct, "dan", "Bad")

    # Wednesday: nobody answers Zeta's problem, and its customer then goes quiet.
    problem = chat.under(await week.customer("zak", "Our kite does not load", week.zeta))
    clock.advance(15 * MINUTE)
    case = await week.opens("Zeta")
    clock.advance(20 * MINUTE)
    await week.first_reply("kim", case, "Which kite?")
    await press(chat, "kim", case, "Wait on customer", "Waiting on the customer")

    # Friday: one is declined, and one is still open when the week ends.
    week.go_to(4, 16)
    await harness.replies(await chat.direct("eve", "Do you sell hats?"))
    week.endings.append((None, "unsolved"))
    await week.customer("amy", "can someone from your team look at this?", week.acme)
    await week.opens("Acme")
    week.go_to(6, 12)
    await shown(chat, problem, WORDING.closed_without_reply)
    week.go_to(0, 9)


@pytest.mark.long
@pytest.mark.storage
@pytest.mark.usefixtures("hashing_embedder")
async def test_staff_see_every_message_and_the_report_equals_a_count_from_outside(harness, clock, help_folder):
    week, chat = Week(harness, clock, help_folder), harness.platform
    week.go_to(0, 10)
    await week.start()
    await play(week)
    posted = await shown(chat, chat.staff_place, "Report from")

    seen = [post for place in [chat.staff_place, *map(chat.under, cards(chat))] for post in chat.said(place)]
    assert [text for text in week.for_staff if not any(text in post.text for post in seen)] == []
    assert [post.file[0] for post in seen if post.file] == ["shot.png"]
    assert {one for post in chat.posts for one in post.mentioned} == set(map(chat.person, STAFF))

    assert f"Conversations: {len(week.endings)} (0)" in posted.text
    table = await harness.runtime.receiver.command(User(id=chat.person("sam")), "report csv")
    rows = {(row["by"], row["name"]): row for row in reversed(list(csv.DictReader(io.StringIO(table))))}
    total = rows["all", ""]
    for account in ("Acme", "Zeta", ""):
        row = rows["account", account] if account else total
        counted = Counter(ending for own, ending in week.endings if account in (own, ""))
        assert {name: int(row[name]) for name in counted} == counted
        assert int(row["conversations"]) == counted.total()
    for name, times in {"first_response": week.first_responses, "resolve": week.times_to_resolve}.items():
        assert int(total[f"{name}_median_seconds"]) == pytest.approx(statistics.median(times), abs=30)
        assert int(total[f"{name}_p90_seconds"]) == pytest.approx(max(times), abs=30)
    assert [total[name] for name in ("resolved", "backlog", "rated_good", "rated_bad")] == ["2", "1", "1", "1"]
    by_member = {name.split()[0]: row["handed_over"] for (by, name), row in rows.items() if by == "member"}
    assert by_member == {"sam": "2", "joe": "1", "kim": "1"}
