"""Says things, inside a transaction: to the asker of a run, or to staff."""

import logging

from sqlalchemy import Connection

from ..adapters import webhook
from ..config.fields import is_trial, platform_of
from ..config.schema import Settings
from ..memory import handovers, history, outbox
from ..memory.messages import Message, Outgoing
from ..memory.runs import StoredRun
from . import streaming
from .desk import handing_over

log = logging.getLogger(__name__)


def tell(connection: Connection, run: StoredRun, turn: int, message: Outgoing, key: str | None = None) -> bool:
    """False while staff have the conversation. A draft is then dropped, and news of a decision goes to them."""
    if handover := handovers.silencing(connection, run.conversation):
        if turn != run.turn:
            handing_over.under_card(connection, handover, f"The bot would have told the customer: {message.text}")
        return False
    outbox.post(connection, run.place, message, run.user.id, turn, key)
    history.add(connection, run, turn, Message(role="assistant", text=message.text))
    return True


def conclude(connection: Connection, run: StoredRun, turn: int, reply: Outgoing | None) -> bool:
    """The last word of a turn, which takes the place of its preview. False if staff have silenced it."""
    is_on_its_way = streaming.finish(connection, run, turn, reply)
    if reply and is_on_its_way:
        history.add(connection, run, turn, Message(role="assistant", text=reply.text))
    return is_on_its_way or reply is None or tell(connection, run, turn, reply)


def alert(connection: Connection, settings: Settings, about: str | None, text: str, person: str | None = None) -> None:
    """`about` is the place concerned, if any. A trial in the terminal or a test never reaches real staff."""
    log.error("%s", text)
    whole = f"{text}\nIn: {about}" if about else text
    channel = settings.staff.channel or settings.approvals.channel
    is_real = about is None or not is_trial(about)
    if channel and (about is None or (platform_of(about) == platform_of(channel) if is_trial(channel) else is_real)):
        outbox.alert(connection, channel, whole, person)
    if settings.staff.webhook and is_real and about != webhook.PLACE:
        outbox.alert(connection, webhook.PLACE, f"{settings.name}: {whole}", person)
