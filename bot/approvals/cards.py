"""What an approval card shows. It is plain text, in which no value can pass for another line."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Any

from ...memory.approvals import Approval
from ...memory.messages import Button, Outgoing

LONGEST_TITLE = 400  # the arguments follow in full

_APPROVAL_BUTTONS = [
    Button(label="Approve", id="approve", style="primary"),
    Button(label="Reject", id="reject", style="danger"),
    Button(label="Edit", id="edit"),
]
_UNKNOWN_BUTTONS = [
    Button(label="Mark as done", id="done", style="primary"),
    Button(label="Run again", id="again"),
    Button(label="Cancel", id="cancel", style="danger"),
]
OUTCOMES = {
    "pending": "waiting",
    "approve": "approved",
    "reject": "rejected",
    "withdraw": "withdrawn",
    "done": "marked as done",
    "again": "run again",
    "cancel": "cancelled",
    "timeout": "expired",
    "void": "closed, because its run failed",
    "restored": "replaced by a new card, after a restore",
}


def visible(text: str) -> str:
    """Line breaks, and characters that hide or reorder text, written out as escapes."""
    hidden = ("Cc", "Cf", "Zl", "Zp", "Cs", "Co")
    return "".join(json.dumps(char)[1:-1] if unicodedata.category(char) in hidden else char for char in text)


def as_shown(value: Any) -> str:
    return visible(json.dumps(value, ensure_ascii=False))


def shortened(text: str, limit: int) -> str:
    return visible(text if len(text) <= limit else f"{text[:limit]}…")


def clock(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")


def choices(approval: Approval) -> list[Button]:
    return _UNKNOWN_BUTTONS if approval.request.unknown else _APPROVAL_BUTTONS


def outcome(approval: Approval) -> str:
    deciders = approval.review.votes if approval.status in ("approve", "again") else [approval.decided_by]
    names = " and ".join(visible(person.label) for person in deciders if person)
    by = f" by {names}" if names else " by a rule" if approval.status == "approve" else ""
    return OUTCOMES[approval.status].capitalize() + by


def summary(approval: Approval) -> str:
    request = approval.request
    return shortened(request.title if request.template else f"{request.title} {as_shown(request.arguments)}", 120)


def card(approval: Approval, quorum: int = 1) -> Outgoing:
    request, review = approval.request, approval.review
    kind = "Approved, but outcome unknown" if request.unknown else "Approval needed"
    kind = "Restored, with its outcome unknown" if request.is_restored else kind
    lines = [f"{kind}: {shortened(request.title, LONGEST_TITLE)}", f"Asked by: {visible(approval.asker.label)}"]
    lines += [f"  {visible(name)} = {as_shown(value)}" for name, value in request.arguments.items()]
    if request.unknown:
        lines += [
            f"What happened: {shortened(request.unknown, 500)}",
            "It was not run again. Check whether it took effect.",
        ]
    lines += [visible(note) for note in review.notes]
    lines += [f"For the customer: {visible(review.for_customer)}"] if review.for_customer else []
    lines += ["Their recent requests:", *(f"  {line}" for line in review.recent)] if review.recent else []
    shown = Outgoing(text="\n".join(lines), verbatim=True, link=approval.link)
    if approval.status != "pending":
        return shown.model_copy(update={"status": outcome(approval)})
    # The revision ties a press to the arguments that its card showed.
    buttons = [
        button.model_copy(update={"id": f"{approval.id}:{button.id}:{review.revision}"}) for button in choices(approval)
    ]
    return shown.model_copy(update={"status": _progress(approval, quorum), "buttons": tuple(buttons)})


def _progress(approval: Approval, quorum: int) -> str:
    votes = approval.review.votes
    parts = [f"{len(votes)} of {quorum} approvals"] if quorum > 1 else []
    parts += [", ".join(visible(person.label) for person in votes)] if votes else []
    parts += [f"Expires {clock(approval.expires)}"] if approval.expires else []
    return " · ".join(parts)
