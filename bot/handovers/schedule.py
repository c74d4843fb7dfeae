"""Works out when a hand-over's deadlines fall, and who is mentioned about it."""

import time

from ...config.addresses import is_playground, platform_of
from ...config.schema.settings import Settings
from ...config.schema.staff import StaffSettings
from ...memory.messages import User
from ...memory.records.handovers import Handover

SLOW_CARD_SECONDS = 30
REMINDERS_OF_OWNER_ALONE = 2  # after these the members are mentioned too, since the owner may be away


def _within_hours(staff: StaffSettings, moment: float) -> float:
    """Return the first time within working hours that is not before this moment, nor before now."""
    if staff.hours is None:
        return moment
    earliest = max(moment, time.time())
    inside = staff.hours.after(earliest, 0)
    return moment if inside == earliest else inside


def reminder_at(staff: StaffSettings, handover: Handover) -> float:
    """Return the time of the next reminder that the customer waits, or 0 if none will come."""
    if not handover.asked or handover.snoozed_until or is_playground(handover.place):
        return 0
    every = staff.remind_after
    if handover.priority == "urgent":
        every = min(every, staff.remind_urgent_after)
    return _within_hours(staff, max(handover.asked, handover.reminded) + every)


def escalation_at(staff: StaffSettings, handover: Handover) -> float:
    """Return the time of the escalation, or 0 if none will come. Only working hours count towards it."""
    if not (staff.escalate_after and handover.asked) or handover.is_escalated or handover.snoozed_until:
        return 0
    if staff.hours:
        return _within_hours(staff, staff.hours.after(handover.asked, staff.escalate_after))
    return handover.asked + staff.escalate_after


def quiet_at(staff: StaffSettings, handover: Handover) -> float:
    """Return when the owner is told that nothing has happened, or 0 if something else will get their attention."""
    if handover.asked or handover.closes_at or handover.snoozed_until or is_playground(handover.place):
        return 0
    return _within_hours(staff, handover.quiet_at or handover.silent_until or handover.created + staff.idle)


def wake_at(staff: StaffSettings, handover: Handover) -> float:
    return handover.snoozed_until and _within_hours(staff, handover.snoozed_until)


def next_deadline(staff: StaffSettings, handover: Handover) -> float | None:
    deadlines = [handover.forward_at, handover.closes_at]
    deadlines += [when(staff, handover) for when in (reminder_at, escalation_at, quiet_at, wake_at)]
    if handover.status == "taken":
        deadlines.append(handover.silent_until)
    slow = handover.created + SLOW_CARD_SECONDS
    if handover.to_tell is not None and time.time() < slow:
        deadlines.append(slow)
    return min(filter(None, deadlines), default=None)


def can_be_mentioned(settings: Settings, person: User, place: str) -> bool:
    """Whether the config names this person or one of their groups, and they are on the platform of the place."""
    named = [*settings.support_staff, *settings.admins, *settings.approvals.approvers]
    return person.is_among(named) and platform_of(person.id) == platform_of(place)


def responsible(settings: Settings, handover: Handover) -> tuple[str, ...]:
    """Return whom to mention about a hand-over: its owner, or else the members."""
    owner = handover.owner
    if owner is None or not can_be_mentioned(settings, owner, handover.card_place):
        return tuple(settings.staff.members)
    if handover.reminders > REMINDERS_OF_OWNER_ALONE:
        return tuple(dict.fromkeys([owner.id, *settings.staff.members]))
    return (owner.id,)
