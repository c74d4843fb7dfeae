"""Tells staff that something has gone wrong, without letting one person flood their channel."""

import logging

from sqlalchemy import Connection

from ..adapters import webhook
from ..config.addresses import is_local, platform_of
from ..config.schema.settings import Settings
from ..memory.messages import User, new_id
from ..memory.queues import outbox
from ..memory.queues.outbox import NOBODY, Owner
from ..memory.records import usage
from ..memory.records.runs import StoredRun
from .formatting import visible

LONGEST = 1500  # one post on either platform; an error may quote a whole message

log = logging.getLogger(__name__)


def to_staff(
    connection: Connection,
    settings: Settings,
    place: str | None,
    text: str,
    owner: Owner = NOBODY,
    level: int = logging.ERROR,
) -> None:
    """Log an alert, and queue it for the staff channel and the webhook.

    `place` is the place concerned, if any. An alert from the terminal or a test never reaches real staff.
    """
    log.log(level, "%s", text)
    if len(text) > LONGEST:
        text = f"{text[: LONGEST - 300]} … {text[-297:]}"
    full_text = f"{text}\nIn: {place}" if place else text
    channel = settings.staff.channel or settings.approvals.channel
    is_real = place is None or not is_local(place)
    if channel:
        belongs_in_channel = is_real
        if place is not None and is_local(channel):
            belongs_in_channel = platform_of(place) == platform_of(channel)
        if belongs_in_channel:
            outbox.alert(connection, channel, full_text, owner)
    if settings.staff.webhook and is_real and place != webhook.PLACE:
        outbox.alert(connection, webhook.PLACE, f"{settings.name}: {full_text}", owner)


def about_run(connection: Connection, settings: Settings, run: StoredRun, text: str, is_urgent: bool = False) -> None:
    """Alert staff about a run, and name its asker.

    Past the asker's limit of staff posts the alert is only logged, unless it `is_urgent`, as one about an action with
    an unknown outcome is.
    """
    if is_urgent or may_post_for(connection, settings, run.user, run.conversation):
        to_staff(connection, settings, run.conversation, f"{text}\nAsked by: {visible(run.user.label)}", run.owner)
    else:
        log.error("%s", text)


def may_post_for(connection: Connection, settings: Settings, person: User, place: str) -> bool:
    """Count one post to staff on account of this person. False if they are at their limit."""
    if usage.admit(connection, "staff posts", person.id, new_id(), settings.limits.staff_posts_per_minute):
        return True
    then = "Their further messages are forwarded at that pace, and further alerts about them are only logged."
    limit_reached(connection, settings, person, place, "staff_posts_per_minute", then)
    return False


def limit_reached(connection: Connection, settings: Settings, person: User, place: str, limit: str, then: str) -> None:
    """Tell staff that a person has reached a limit, at most once an hour for each person and limit.

    `limit` is the name of the setting, and `then` is a sentence that says what follows from it.
    """
    if usage.admit(connection, f"told of {limit}", person.id, new_id(), 1, usage.HOUR):
        text = f"{visible(person.label)} has reached limits.{limit} ({getattr(settings.limits, limit)}). {then}"
        to_staff(connection, settings, place, text, Owner(person.id), logging.WARNING)
