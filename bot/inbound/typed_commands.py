"""Runs the commands that anyone may use when they come as a message, such as "forget me".

Slack shares no slash command with another organisation, so in Slack Connect this is the only way to use them.
"""

import re
from contextlib import suppress

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, Undeliverable, split
from ...memory.messages import Button, ButtonId, ButtonPress, Incoming, Outgoing, User, new_id
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import NOBODY, Owner
from ...memory.records import asks, handovers, usage
from ..admin import own_data
from ..admin.commands import COMMANDS, answer_in_chat, wording_for
from ..admin.dispatch import RunningBot
from ..profile import Profile

CHOICES = ("forget", "memory")
PER_MINUTE = 10

_COMMAND = re.compile(
    r"(?:please,? )?(?P<prefix>/?sayso )?(?P<name>[a-z][\w-]*)(?P<me> me)?"
    r"(?P<removal>(?<=memory) (?:remove|forget|delete) .+?)?(?:,? please)?[.!?]*"
)
_SAFE_IN_PUBLIC = ("help", "reset")


def _parsed(text: str) -> re.Match[str] | None:
    found = _COMMAND.fullmatch(" ".join(text[:120].lower().replace("`", "").split()))
    command = COMMANDS.get(found["name"]) if found else None
    if not (found and command and command.role == "anyone"):
        return None
    if found["name"] == "forget":
        return found if found["me"] or found["prefix"] else None
    return None if found["me"] else found


def may_be_command(text: str) -> bool:
    return _parsed(text) is not None


def is_erasure(message: Incoming) -> bool:
    found = _parsed(message.text)
    return found is not None and found["name"] == "forget"


def is_command(connection: Connection, profile: Profile, message: Incoming) -> bool:
    """Whether a message is a command. A bare word such as "help" is not, where it could mean something else."""
    found = _parsed(message.text)
    if found is None or (message.attachments and found["name"] != "forget"):
        return False
    if found["prefix"] or found["me"]:
        return message.addressed or inbox.first_asker(connection, message.place) is not None
    if not message.addressed or asks.unanswered(connection, message.conversation):
        return False
    if found["removal"]:  # "memory delete failed" is a question
        return bool(own_data.named_in(connection, message.user.id, found["removal"]))
    if found["name"] == "help" and handovers.open_in(connection, message.conversation):
        return False
    has_own_flow = not (profile.is_one_agent or profile.settings.account_of(message.place))
    return found["name"] == "memory" or not has_own_flow


async def take(bot: RunningBot, adapter: Adapter, event: Event) -> None:
    """Answer a message that is a command. An erasure is only offered, with a button to confirm it."""
    message = Incoming.model_validate(event.body)
    found = _parsed(message.text)
    reply = None
    if found and await bot.database.locking(message.user.id).write(
        usage.admit, "commands", message.user.id, message.id, PER_MINUTE
    ):
        reply = await _reply(bot, adapter, message, found["name"], found["removal"] or "")
    await bot.database.locking(event.lane).write(_finish, event, message, reply)


async def _reply(bot: RunningBot, adapter: Adapter, message: Incoming, name: str, removal: str) -> Outgoing | None:
    """Return the reply to post, or None if the answer has been given in private."""
    wording = await wording_for(bot.database, bot.profile.settings, message.user)
    if name == "forget":
        confirm = Button(label=wording.forget_label, id=str(ButtonId(new_id(), "forget")), style="danger")
        return Outgoing(text=wording.confirm_forget, buttons=(confirm,))
    if name in _SAFE_IN_PUBLIC or removal:
        return Outgoing(text=await _answer(bot, message.user, name + removal))
    # The answer repeats what the person has written. It is sent at once, so that the outbox keeps no copy.
    with suppress(Undeliverable):
        if message.audience is None:
            answer = Outgoing(text=await _answer(bot, message.user, name), verbatim=True)
            async with bot.database.while_lock_is_held():
                for part in split(adapter, answer):
                    await adapter.post(message.place, part, new_id())
        elif adapter.answers_privately_without_press:
            place = message.audience if message.opens else message.place  # a thread with no reply is not shown
            press = ButtonPress(id=message.id, place=place, user=message.user, button="")
            await adapter.answer_privately(press, await _answer(bot, message.user, name))
        else:
            show = Button(label=wording.show_label, id=str(ButtonId(new_id(), "memory")))
            return Outgoing(text=wording.only_for_you, buttons=(show,))
    return None


async def _answer(bot: RunningBot, user: User, command: str) -> str:
    """Run a command. Where the answer names others, it names them as they are written in a message."""
    return (await answer_in_chat(bot, user, command, "message")).replace("/sayso ", "sayso ")


def _finish(connection: Connection, event: Event, message: Incoming, reply: Outgoing | None) -> None:
    if not inbox.is_pending(connection, event.id):  # its author has been forgotten meanwhile
        return
    if reply:
        key = ButtonId.parse(reply.buttons[0].id).subject if reply.buttons else None
        outbox.post(connection, message.place, reply, Owner(message.user.id), event.id, key)
    inbox.finish(connection, event.id, ignored="it is a command, and was answered as one")


async def take_press(bot: RunningBot, adapter: Adapter, press: ButtonPress) -> None:
    """Carry out the command under which its author has pressed the button."""
    database = bot.database
    key = press.button_id.subject
    wording = await wording_for(database, bot.profile.settings, press.user)
    post = await database.read(outbox.find, key)
    author = await database.read(outbox.owner_of, key)
    if post is None or author != press.user.id:
        refusal = wording.not_your_question if author else wording.question_closed
        await database.write(outbox.answer_privately, press, refusal)
    elif press.button_id.choice == "memory":
        with suppress(Undeliverable):
            await adapter.answer_privately(press, await _answer(bot, press.user, "memory"))
    else:
        # Neither message names the person, or it would be stored about them after the erasure.
        await database.write(outbox.edit, post.lane, key, Outgoing(text=post.message.text), NOBODY)
        receipt = await _answer(bot, press.user, "forget me")
        await database.write(outbox.post, post.lane, Outgoing(text=receipt), NOBODY, None)
