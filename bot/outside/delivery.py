"""Carries out an application's stored request: it queues the message, or creates the run."""

import logging
from functools import partial

from sqlalchemy import Connection

from ...adapters.adapter import Adapter, Undeliverable, look_up
from ...config.errors import ConfigError, describe
from ...memory import checkpoints
from ...memory.database import Database
from ...memory.history import transcript
from ...memory.masking import masked
from ...memory.messages import Destination, Incoming, Outgoing, User
from ...memory.queues import inbox, outbox
from ...memory.queues.inbox import Event
from ...memory.queues.outbox import Owner
from ...memory.records import flags, handovers, runs, usage
from .. import alerts
from ..handovers import updates as handover_updates
from ..profile import CurrentProfile, Profile
from ..retrying import until_it_works
from . import recipients

LONGEST_WAIT_SECONDS = 30
ALERTS_PER_MINUTE = 10

log = logging.getLogger(__name__)


async def take(database: Database, current_profile: CurrentProfile, adapter: Adapter, event: Event) -> None:
    """Find a request's recipient, through any outage of the platform, and then carry the request out."""

    def note_failure(error: Exception) -> None:
        log.warning("Cannot find %s, and will keep trying: %s", event.lane, describe(error))

    find = partial(recipients.find, database, adapter, event.lane)
    try:
        destination, user = await until_it_works(find, note_failure, Undeliverable, 0.5, LONGEST_WAIT_SECONDS)
    except Undeliverable as error:
        return await database.write(_give_up, current_profile(), event, describe(error))
    if "state" in event.body and user is not recipients.NOBODY:
        user = await look_up(adapter, user, current_profile().team)
    await database.locking(event.lane, destination.conversation, user.id).write(
        _carry_out, current_profile(), event, destination, user
    )


def _carry_out(connection: Connection, profile: Profile, event: Event, destination: Destination, user: User) -> None:
    if not inbox.is_pending(connection, event.id):  # its recipient has been forgotten meanwhile
        return
    if flags.is_blocked(connection, user.id):
        log.info("A request from outside was dropped, because %s is blocked", user.id)
        inbox.assign(connection, event.id, "", user.id)
        return inbox.finish(connection, event.id, digest=event.body["digest"], ignored="this person is blocked")
    if flags.is_paused(connection, destination.place):
        inbox.assign(connection, event.id, event.lane, user.id)
        return inbox.hold(connection, event)
    if "node" in event.body:
        try:
            profile.flow.check_start(event.body["node"])
        except ConfigError as error:  # the flow has changed since the request was accepted
            return _give_up(connection, profile, event, error.problem)
    if destination.person:
        inbox.follow(connection, destination.place, user.id)
    if "text" in event.body:
        _send(connection, profile, event, destination, user)
    else:
        _start(connection, event, destination, user)
    inbox.assign(connection, event.id, destination.conversation, user.id)
    inbox.finish(connection, event.id, digest=event.body["digest"])


def _send(connection: Connection, profile: Profile, event: Event, destination: Destination, user: User) -> None:
    """Queue the message, and add it to the history. It goes out under a hand-over too, whose staff are told of it."""
    owner = Owner(user.id)
    outbox.post(connection, destination.place, Outgoing(text=event.body["text"]), owner, event.id)
    kept = masked(event.body["text"], profile.services.mask)
    line = {"turn": event.id, "user_id": user.id, "role": "assistant", "author": "", "text": kept}
    transcript.add_outside_runs(connection, destination.conversation, destination.audience, **line)
    handover = handovers.open_in(connection, destination.conversation)
    if handover:
        handover_updates.under_card(connection, handover, f"Your application has told the customer: {kept}", owner)


def _start(connection: Connection, event: Event, destination: Destination, user: User) -> None:
    """Create the run, and queue its first turn behind the conversation's others."""
    where = destination.model_dump(exclude={"person"})
    run = runs.create(connection, event.id, Incoming(id="", user=user, text="", **where), event.body["state"])
    runs.note(connection, run.id, is_from_outside=True)
    if "node" in event.body:
        runs.append(connection, run.id, [checkpoints.START_AT.at("", event.body["node"])])
    if inbox.RESTORED in event.body:
        runs.append(connection, run.id, [checkpoints.RESTORED.at()])
    inbox.add_resume(connection, run.conversation, run.id, **{inbox.UNPROMPTED: True})


def _give_up(connection: Connection, profile: Profile, event: Event, reason: str) -> None:
    """End a request that cannot be carried out. Staff are alerted, and past ALERTS_PER_MINUTE only the log is."""
    if not inbox.is_pending(connection, event.id):
        return
    inbox.finish(connection, event.id, digest=event.body["digest"], ignored="it could not be carried out")
    what = "A message" if "text" in event.body else "A run"
    text = f"{what} from your application for {event.lane} was dropped. {reason}"
    if usage.admit(connection, "refused from outside", "", str(event.id), ALERTS_PER_MINUTE):
        alerts.to_staff(connection, profile.settings, event.lane, text, Owner(event.lane))
    else:
        log.error("%s", text)
