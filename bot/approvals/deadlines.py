"""Reminds of, escalates and expires waiting requests. Deadlines are stored, so they fire after a restart too."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from ...config.errors import ConfigError
from ...memory.queues import outbox
from ...memory.records import approvals, audit
from ...memory.records.approvals import ApprovalRecord
from ..formatting import clock, visible
from . import cards, requests
from .policies import Policies

AT_A_TIME = 200  # keeps the transaction short when many fall due together


def act_on_due(connection: Connection, policies: Policies, platforms: Collection[str]) -> None:
    """Expire, escalate or send a reminder for the requests whose deadline has come."""
    for approval in approvals.due(connection, platforms, AT_A_TIME):
        if approval.expires and approval.expires <= time.time():
            requests.settle(connection, approval, "timeout", None)
            continue
        try:
            _remind_or_escalate(connection, policies, approval)
        except ConfigError:  # its approvers have been removed from the config, so it can only expire
            approvals.revise(connection, approval.id, approval.review, approval.expires)


def _remind_or_escalate(connection: Connection, policies: Policies, approval: ApprovalRecord) -> None:
    """Escalate the request or remind its channel, if either is due, and store its next deadline."""
    policy = policies.for_card(approval.request)
    review = approval.review
    now = time.time()
    about = f"{cards.summary(approval)}\nAsked by {visible(approval.asker.label)} at {clock(approval.created)}."
    if policy.escalate_after and not review.is_escalated and approval.created + policy.escalate_after <= now:
        second_group = ", ".join(policy.escalate_to)
        approval = requests.revise(connection, approval, policy, is_escalated=True, reminded=now)
        text = f"Escalated: {about}\nIts card can now also be decided by {second_group}."
        outbox.alert(connection, approval.place, text, approval.owner, None, requests.to_mention(approval, policy))
        audit.record(connection, approval, "escalated", None, second_group)
    elif policy.remind_after and (review.reminded or approval.created) + policy.remind_after <= now:
        text = f"Reminder, still waiting for a decision: {about}"
        outbox.alert(connection, approval.place, text, approval.owner, None, requests.to_mention(approval, policy))
        audit.record(connection, approval, "reminded", None)
        requests.revise(connection, approval, policy, reminded=now)
    else:
        requests.revise(connection, approval, policy)
