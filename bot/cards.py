"""What an approval card shows. It is plain text, in which no value can pass for another line."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Any

from ..memory.approvals import Approval
from ..memory.messages import Button, Outgoing

_APPROVAL_BUTTONS = [
    Button(label="Approve", id="approve", style="primary"),
    Button(label="Reject", id="reject", style="danger"),
]
_UNKNOWN_BUTTONS = [
    Button(label="Mark as done", id="done", style="primary"),
    Button(label="Run again", id="again"),
    Button(label="Cancel", id="cancel", style="danger"),
]
_OUTCOMES = {
    "approve": "Approved by {}",
    "reject": "Rejected by {}",
    "done": "Marked as done by {}",
    "again": "Run again by {}",
    "cancel": "Cancelled by {}",
    "timeout": "Expired with no decision",
    "void": "Withdrawn, because its run failed",
}


def visible(text: str) -> str:
    """Line breaks, and characters that hide or reorder text, written out as escapes."""
    hidden = ("Cc", "Cf", "Zl", "Zp", "Cs", "Co")
    return "".join(json.dumps(char)[1:-1] if unicodedata.category(char) in hidden else char for char in text)


def as_shown(value: Any) -> str:
    return visible(json.dumps(value, ensure_ascii=False))


def clock(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def choices(approval: Approval) -> list[Button]:
    return _UNKNOWN_BUTTONS if approval.request.unknown else _APPROVAL_BUTTONS


def outcome(approval: Approval) -> str:
    return _OUTCOMES[approval.status].format(visible(approval.decided_by.label) if approval.decided_by else "")


def card(approval: Approval) -> Outgoing:
    request = approval.request
    lines = [f"{'Approved, but outcome unknown' if request.unknown else 'Approval needed'}: {visible(request.title)}"]
    lines += [f"Asked by: {visible(approval.asker.label)}"]
    lines += [f"  {visible(name)} = {as_shown(value)}" for name, value in request.arguments.items()]
    if request.unknown:
        lines += [
            f"What happened: {visible(request.unknown)}",
            "It was not run again. Check whether it took effect.",
        ]
    text = "\n".join(lines)
    if approval.status != "pending":
        return Outgoing(text=text, verbatim=True, status=outcome(approval))
    buttons = tuple(button.model_copy(update={"id": f"{approval.id}:{button.id}"}) for button in choices(approval))
    status = f"Expires {clock(approval.expires)}" if approval.expires else ""
    return Outgoing(text=text, verbatim=True, status=status, buttons=buttons)
