"""What the tests of the desk share: a bot with staff, and ways to wait for what it posts."""

from sayso.memory.queues import inbox
from tests.chatting import WORDING
from tests.fakes.server import until

PERSON = "I want to talk to a person"
MINUTE, HOUR, DAY = 60, 3600, 86400


async def start(harness, node=None, staff=(), **settings):
    """`sam` and `kim` are the members."""
    members = [harness.platform.person(name) for name in ("sam", "kim")]
    return await harness.start(node, staff={"members": members, "weekly_report": False, **dict(staff)}, **settings)


def support_channel(chat):
    return "slack:C0SUPPORT" if chat.name == "slack" else f"discord:{chat.support_place}"


def posts_with(chat, place, text):
    return [post for post in chat.said(place) if text in post.text]


async def shown(chat, place, text, count=1):
    await until(lambda: len(posts_with(chat, place, text)) >= count)
    return posts_with(chat, place, text)[count - 1]


def cards(chat):
    return [post for post in chat.said(chat.staff_place) if "and-over: " in post.versions[0]]


async def card(chat, count=1):
    await until(lambda: len(cards(chat)) >= count)
    return cards(chat)[count - 1]


async def hand_over(chat, name="ana", text=PERSON, is_direct=False):
    """Returns the customer's place, and the card."""
    before = len(cards(chat))
    place = await (chat.direct if is_direct else chat.mention)(name, text)
    await shown(chat, place, WORDING.handed_over)
    return place, await card(chat, before + 1)


async def press(chat, name, post, label, then):
    """Press a button, and wait until its message says `then`."""
    await until(lambda: label in post.buttons)
    await chat.press(name, post, label)
    await until(lambda: then in post.text)


async def taken_up(harness, post):
    """Wait until the bot has done all that it does for a person's message."""
    chat = harness.platform
    key = f"slack:{post.place[0]}:{post.id}" if chat.name == "slack" else f"discord:{post.id}"
    await until(lambda: harness.runtime.database.read(inbox.find, key))
    await harness.drained()
    await harness.drained()
    return post


async def say(harness, name, text, place=None):
    """Write in a place, by default the support channel, and wait until the bot has dealt with it."""
    chat = harness.platform
    return await taken_up(harness, await chat.write(name, text, place or chat.support_place))
