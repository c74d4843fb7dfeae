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
    """`place` is the place concerned, if any. A trial in the terminal or a test never reaches real staff."""
    log.log(level, "%s", text)
    text = text if len(text) <= LONGEST else f"{text[: LONGEST - 300]} … {text[-297:]}"
    whole = f"{text}\nIn: {place}" if place else text
    channel = settings.staff.channel or settings.approvals.channel
    is_real = place is None or not is_local(place)
    if channel and (place is None or (platform_of(place) == platform_of(channel) if is_local(channel) else is_real)):
        outbox.alert(connection, channel, whole, owner)
    if settings.staff.webhook and is_real and place != webhook.PLACE:
        outbox.alert(connection, webhook.PLACE, f"{settings.name}: {whole}", owner)


def about_run(connection: Connection, settings: Settings, run: StoredRun, text: str, is_urgent: bool = False) -> None:
    """Past the asker's limit of posts it is only logged, unless it `is_urgent`, as an action in doubt is."""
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
    """Name the setting to staff, once an hour for each person and limit."""
    if usage.admit(connection, f"told of {limit}", person.id, new_id(), 1, usage.HOUR):
        text = f"{visible(person.label)} has reached limits.{limit} ({getattr(settings.limits, limit)}). {then}"
        to_staff(connection, settings, place, text, Owner(person.id), logging.WARNING)
