"""Builds approval cards. A card is plain text, escaped so that no value can pass for another line."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from ...adapters.splitting import length
from ...memory.messages import Button, ButtonId, Outgoing, User
from ...memory.records.approvals import ApprovalRecord, ApprovalRequest
from ..formatting import as_shown, clock, shortened, visible

LONGEST_TITLE = 400  # the arguments follow in full
LONGEST_SHORT_VALUE = 100
LONGEST_RECAP = 1400  # fits one post on either platform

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
CHOICES = (*(button.id for button in _APPROVAL_BUTTONS + _UNKNOWN_BUTTONS), "withdraw")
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


def choices(approval: ApprovalRecord) -> list[Button]:
    """Return the buttons that the request's card offers while it is pending."""
    if approval.review.is_known_done:
        return _UNKNOWN_BUTTONS[:1]
    return _UNKNOWN_BUTTONS if approval.request.unknown else _APPROVAL_BUTTONS


def deciders(approval: ApprovalRecord) -> list[User]:
    """Return the people who have decided the request. There are none if a rule or a deadline has."""
    was_voted = approval.status in ("approve", "again") or approval.status == approval.review.voted_for
    return list(filter(None, approval.review.votes if was_voted else [approval.decided_by]))


def outcome(approval: ApprovalRecord) -> str:
    """Say how the request was decided and by whom, as in "Approved by Ana"."""
    names = " and ".join(visible(person.label) for person in deciders(approval))
    if names:
        by = f" by {names}"
    elif approval.status == "approve":
        by = " by a rule"
    else:
        by = ""
    return OUTCOMES[approval.status].capitalize() + by


def summary(approval: ApprovalRecord) -> str:
    """Describe the request, as it stands after any edits, in one short line."""
    return summary_of(approval.request)


def summary_of(request: ApprovalRequest) -> str:
    text = request.title if request.template else f"{request.title} {as_shown(request.arguments)}"
    return shortened(text, 120)


def card(approval: ApprovalRecord, quorum: int = 1) -> Outgoing:
    """Build the request's card: with buttons and votes while it is pending, and afterwards with its outcome."""
    request = approval.request
    review = approval.review
    kind = "Approved, but outcome unknown" if request.unknown else "Approval needed"
    if request.is_restored:
        kind = "Restored, with its outcome unknown"
    lines = [f"{kind}: {shortened(request.title, LONGEST_TITLE)}", f"Asked by: {visible(approval.asker.label)}"]
    if review.account:
        lines.append(f"Account: {visible(review.account)}")
    lines += [f"  {visible(name)} = {as_shown(value)}" for name, value in request.arguments.items()]
    if request.unknown:
        lines += [
            f"What happened: {shortened(request.unknown, 500)}",
            "It was not run again. Check whether it took effect.",
        ]
    lines += [visible(note) for note in review.notes]
    if review.for_customer:
        lines.append(f"For the customer: {visible(review.for_customer)}")
    if review.recent:
        lines += ["Their recent requests:", *(f"  {line}" for line in review.recent)]
    text = "\n".join(lines)
    recap = ""
    if length(text) > LONGEST_RECAP:
        recap = _recap(lines[:2], request.arguments, review.notes)
    shown = Outgoing(text=text, recap=recap, verbatim=True, link=approval.link)
    if approval.status != "pending":
        return shown.model_copy(update={"status": outcome(approval)})
    # The revision ties a press to the arguments that its card showed.
    buttons = [
        button.model_copy(update={"id": str(ButtonId(approval.id, button.id, str(review.revision)))})
        for button in choices(approval)
    ]
    return shown.model_copy(update={"status": _progress(approval, quorum), "buttons": tuple(buttons)})


def _recap(heading: list[str], arguments: dict[str, Any], notes: Sequence[str]) -> str:
    """Summarise a long card for its last post: the action, each short value, and the notes, as far as they fit."""
    heading = [shortened(line, LONGEST_RECAP // 4) for line in heading]
    values = [f"  {visible(name)} = {as_shown(value)}" for name, value in _short_values(arguments, "")]
    notes = [shortened(note, LONGEST_RECAP // 4) for note in notes]
    room = LONGEST_RECAP - length("\n".join(heading))
    fitting = set[str]()
    for line in [*sorted(values, key=len), *reversed(notes)]:
        if length(line) < room:
            room -= length(line) + 1
            fitting.add(line)
    lines = [line for line in [*values, *notes] if line in fitting]
    return "\n".join([*heading, *lines, "The whole request stands above."])


def _short_values(arguments: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield each short value with its dotted name, looking inside the dicts and lists that are too long."""
    for name, value in arguments.items():
        if len(as_shown(value)) <= LONGEST_SHORT_VALUE:
            yield f"{prefix}{name}", value
        elif isinstance(value, dict):
            yield from _short_values(cast(dict[str, Any], value), f"{prefix}{name}.")
        elif isinstance(value, list):
            by_index = {str(index): item for index, item in enumerate(cast(list[Any], value))}
            yield from _short_values(by_index, f"{prefix}{name}.")


def _progress(approval: ApprovalRecord, quorum: int) -> str:
    """Build the status line of a pending card: the votes so far, and when it expires."""
    votes = approval.review.votes
    what = "for Mark as done" if approval.review.voted_for else "approvals"
    parts = [f"{len(votes)} of {quorum} {what}"] if quorum > 1 else []
    if votes:
        parts.append(", ".join(visible(person.label) for person in votes))
    if approval.expires:
        parts.append(f"Expires {clock(approval.expires)}")
    return " · ".join(parts)
