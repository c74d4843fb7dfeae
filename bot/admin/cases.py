"""The command by which the console works on a hand-over. It does what the same button on the card does."""

from sqlalchemy import Connection

from ...config.addresses import platform_of
from ...config.errors import SaysoError
from ...memory.history import transcript
from ...memory.masking import masked_by_shape
from ...memory.messages import STAFF, ButtonId, ButtonPress, User
from ...memory.queues import inbox
from ...memory.records import handovers
from ...memory.records.handovers import Handover
from ..handovers import buttons
from ..profile import Profile
from ..turns import suggestions
from .dispatch import Call, Command

CHOICES = ("claim", "reply", "suggest", "resolve", "assign", "theirs", "ours", "snooze", "urgent", "normal", "back")
LATEST = 20  # messages
GONE = "That case is gone. It may have been erased."


async def _work(call: Call) -> str:
    """Apply the form's `choice` to the hand-over `id`. For `suggest`, return the draft."""
    form, profile = call.form or {}, call.bot.profile
    choice = form.get("choice", "")
    handover = await call.database.read(handovers.find, form.get("id", ""))
    if handover is None or choice not in CHOICES:
        raise SaysoError(GONE)
    most = call.settings.limits.message_characters
    if len(form.get("reply", "")) > most:
        raise SaysoError(f"A reply can have {most:,} characters (limits.message_characters). Nothing was sent.")
    # Whoever has a shell has every role.
    member = (
        call.user.model_copy(update={"roles": tuple(profile.team)})
        if platform_of(call.user.id) == "shell"
        else call.user
    )
    values = {name: masked_by_shape(form.get(name, ""), call.settings.memory.mask) for name in ("reply", "time")}
    values["owner"] = form.get("owner", "")
    press = ButtonPress(id=form["key"], place="", user=member, button=str(ButtonId(handover.id, choice)), values=values)
    assignee = await _assignee(call, member, values["owner"]) if choice == "assign" else None
    suggestion = await suggestions.suggest(call.database, profile, handover) if choice == "suggest" else None
    writer = call.database.locking(handover.conversation, handover.customer.id)
    await writer.write(_apply, profile, press, buttons.Prepared(assignee, suggestion), form.get("seen", ""))
    return suggestion.text if suggestion else ""


async def _assignee(call: Call, member: User, person_id: str) -> User | None:
    if person_id in ("", member.id):
        return member if person_id else None
    return await call.bot.look_up(User(id=person_id), call.bot.profile.team) or User(id=person_id)


def last_message(connection: Connection, handover: Handover) -> int:
    """Return the id of the conversation's latest message, by which a stale page is told from a fresh one."""
    return max((row.id for row in transcript.latest(connection, handover.conversation, LATEST)), default=0)


def _refuse_if_stale(connection: Connection, handover: Handover, press: ButtonPress, seen: str) -> None:
    """Raise SaysoError if something has been written that this person should read first."""
    last_seen = int(seen) if seen.isascii() and seen.isdigit() and len(seen) < 19 else 0
    unseen = [row for row in transcript.latest(connection, handover.conversation, LATEST) if row.id > last_seen]
    choice = press.button_id.choice
    if choice == "resolve" and any(row.role == "user" for row in unseen):
        raise SaysoError("The customer has written since that page was loaded. Read it, and then resolve.")
    if choice == "reply" and any(row.author == STAFF and row.author_id != press.user.id for row in unseen):
        raise SaysoError("A colleague has just replied, so yours was not sent. Read theirs, and send yours if it fits.")


def _apply(connection: Connection, profile: Profile, press: ButtonPress, prepared: buttons.Prepared, seen: str) -> None:
    handover = handovers.find(connection, press.button_id.subject)
    if handover is None:
        raise SaysoError(GONE)
    turn = inbox.add_bare_id(connection, f"console:{press.id}")
    if turn is None:  # this very form has been sent before
        return
    if handover.is_open:
        _refuse_if_stale(connection, handover, press, seen)
    buttons.act(connection, profile.settings, profile.team, handover, press, turn, prepared)


WORK = Command("hand-over", "staff", _work)
