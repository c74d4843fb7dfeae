"""Queues events for the operator's `webhooks`, in the transaction that makes them true."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection

from ..adapters.signed_webhooks import lane_of
from ..config.addresses import is_local
from ..config.schema.settings import Settings
from ..memory.messages import User, new_id
from ..memory.queues import outbox
from ..memory.queues.outbox import Owner
from ..memory.records import runs
from ..memory.records.runs import StoredRun


def subscribers(settings: Settings, subject: Literal["handover", "approval", "gap"], place: str) -> tuple[str, ...]:
    """Return the names of the webhooks that want this subject. What happens in the terminal or a test reaches none."""
    if is_local(place):
        return ()
    return tuple(name for name, webhook in settings.webhooks.items() if subject in webhook.events)


def person(user: User) -> dict[str, Any]:
    return {"id": user.id, "name": user.name, "email": user.email}


def emit(
    connection: Connection, names: Sequence[str], kind: str, data: dict[str, Any], owner: Owner, once: bool = False
) -> None:
    """Queue an event for these webhooks. The events about one `data["id"]` arrive in order.

    With `once`, nothing is queued if the same event about it has been before.
    """
    timestamp = datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="seconds")
    for name in names:
        key = f"{kind}:{data['id']}:{name}" if once else new_id()
        if not outbox.has(connection, key):
            body = {"id": f"evt_{new_id()}", "type": kind, "timestamp": timestamp, "data": data}
            outbox.event(connection, lane_of(name, data["id"]), key, json.dumps(body), owner)


def gap_found(connection: Connection, settings: Settings, run: StoredRun, cause: str) -> None:
    """Announce that a run's question got no good answer."""
    names = subscribers(settings, "gap", run.place)
    if names:
        account = settings.account_of(run.place)
        data = {
            "id": run.id,
            "question": runs.question_of(connection, run),
            "cause": cause,
            "account": account and account.name,
            "link": run.link,
        }
        emit(connection, names, "gap.found", data, run.owner, once=True)
