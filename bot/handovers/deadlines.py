"""Acts on the deadlines of hand-overs, and passes on the questions that the bot has left unanswered."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from ...config.schema.settings import Settings
from ...memory.checkpoints import Escalation
from ...memory.queues import inbox
from ...memory.records import handovers, runs
from ...memory.records.handovers import Handover
from ...memory.records.usage import DAY
from . import forwarding, lifecycle, schedule, updates

UNANSWERED: Escalation = {"cause": "the customer has had no answer", "priority": "normal"}


def is_due(connection: Connection, platforms: Collection[str]) -> bool:
    return bool(handovers.due(connection, platforms) or runs.due_for_staff(connection, platforms))


def act_on_due(connection: Connection, settings: Settings, platforms: Collection[str]) -> None:
    for run in runs.due_for_staff(connection, platforms):
        runs.note(connection, run.id, staff_due=None)
        if settings.staff.channel and not run.to_erase and handovers.open_in(connection, run.conversation) is None:
            lifecycle.request(connection, settings, run, run.turn, UNANSWERED)
    for handover in handovers.due(connection, platforms):
        if handover.forward_at:
            handover = forwarding.forward(connection, settings, handover)
        if _has_come(handover.closes_at):
            _close(connection, settings, handover)
            continue
        if handover.status == "taken" and _has_come(handover.silent_until):
            quiet_at = handover.silent_until
            handover = updates.change(connection, settings, handover, silent_until=0, quiet_at=quiet_at)
            text = "Nobody has written for a while, so the bot answers there again. The hand-over stays open."
            updates.under_card(connection, handover, text, handover.data_owner)
        _get_attention(connection, settings, handover)


def _has_come(moment: float) -> bool:
    return 0 < moment <= time.time()


def _close(connection: Connection, settings: Settings, handover: Handover) -> None:
    """Close a hand-over that has waited on its customer, unless a message of theirs is about to be read."""
    if inbox.waiting_in(connection, handover.conversation, 1):
        updates.change(connection, settings, handover, closes_at=time.time() + 60)
        return
    lifecycle.close(connection, settings, handover, "quiet" if handover.status == "handed back" else "no reply")
    wording = settings.wording.to(handover.customer)
    text = wording.handover_closed if handover.status == "handed back" else wording.closed_without_reply
    updates.tell_customer(connection, handover, text)


def _get_attention(connection: Connection, settings: Settings, handover: Handover) -> None:
    """Post the one notice that is due, if any, and store the next deadline."""
    staff = settings.staff
    now = time.time()
    urgency = "URGENT. " if handover.priority == "urgent" else ""
    if _has_come(schedule.wake_at(staff, handover)):
        woken = lifecycle.waiting_on_us(settings, handover)
        handover = updates.change(connection, settings, handover, **woken, reminded=now)
        lifecycle.notify(
            connection, settings, handover, "The snooze has ended", schedule.responsible(settings, handover)
        )
    elif _has_come(schedule.escalation_at(staff, handover)):
        handover = updates.change(connection, settings, handover, is_escalated=True, reminded=now)
        what = f"{urgency}Escalated to {', '.join(staff.escalate_to)}, with no answer yet"
        lifecycle.notify(connection, settings, handover, what, _with_second_group(settings, handover))
    elif _has_come(schedule.reminder_at(staff, handover)):
        handover = updates.change(connection, settings, handover, reminded=now, reminders=handover.reminders + 1)
        lifecycle.notify(
            connection, settings, handover, f"{urgency}Reminder, no answer yet", _with_second_group(settings, handover)
        )
    elif _has_come(schedule.quiet_at(staff, handover)):
        handover = updates.change(connection, settings, handover, quiet_at=now + DAY, reminders=handover.reminders + 1)
        text = "This is still open, and is waiting on us. Answer it, or press Wait on customer, Snooze or Resolve."
        second = staff.escalate_to if handover.reminders > 1 else []
        mentions = list(dict.fromkeys([*schedule.responsible(settings, handover), *second]))
        updates.under_card(connection, handover, text, handover.data_owner, None, mentions)
    else:
        if (
            handover.to_tell is not None
            and _has_come(handover.created + schedule.SLOW_CARD_SECONDS)
            and not handover.reminded
        ):
            text = settings.wording.to(handover.customer).still_trying
            updates.tell_customer(connection, handover, text, handover.to_tell)
        updates.change(connection, settings, handover)


def _with_second_group(settings: Settings, handover: Handover) -> tuple[str, ...]:
    second = settings.staff.escalate_to if handover.is_escalated else []
    return tuple(dict.fromkeys([*second, *schedule.responsible(settings, handover)]))
