"""Builds a hand-over's card, and the forms that its buttons open."""

from ...memory.messages import Button, ButtonId, Field, Form, Outgoing
from ...memory.records.handovers import Handover
from ..formatting import visible

LONGEST_FIELD = 1400  # in characters, which a platform may count twice

LABELS = {
    "claim": "Claim",
    "reply": "Reply to customer",
    "save": "Save as answer",
    "back": "Hand back",
    "resolve": "Resolve",
}
_CHOICES = {
    "waiting": ["claim", "reply", "save", "resolve"],
    "taken": ["reply", "save", "back", "resolve"],
    "handed back": ["claim", "reply", "save", "resolve"],
    "resolved": ["save"],
    "failed": [],
}


def choices(handover: Handover) -> list[str]:
    """Return the keys of `LABELS` that the card offers now. Save is offered only once staff have answered."""
    return [choice for choice in _CHOICES[handover.status] if choice != "save" or handover.answer]


def status_text(handover: Handover) -> str:
    """Describe the hand-over's status in words, as in "Resolved by Ana"."""
    owner = visible(handover.owner.label) if handover.owner else "someone"
    return {
        "waiting": "Not claimed",
        "taken": f"Claimed by {owner}. The bot is silent there",
        "handed back": f"Handed back to the bot, from {owner}",
        "resolved": f"Resolved by {owner}",
        "failed": "Could not be posted",
    }[handover.status]


def card(handover: Handover) -> Outgoing:
    lines = [f"Hand-over: {handover.reason}", f"Customer: {visible(handover.customer.label)}"]
    lines += [quote.text for quote in handover.summary]
    buttons = tuple(Button(label=LABELS[choice], id=str(ButtonId(handover.id, choice))) for choice in choices(handover))
    return Outgoing(
        text="\n".join(lines), verbatim=True, link=handover.link, status=status_text(handover), buttons=buttons
    )


def form(handover: Handover, choice: str) -> Form | None:
    """Build the form that a choice opens, or return None if it has none."""
    button = str(ButtonId(handover.id, choice))
    if choice == "reply":
        reply = Field(name="reply", label="The customer will read this")
        return Form(id=button, title="Reply to customer", fields=(reply,), submit="Send")
    fields = (
        Field(name="question", label="Question (remove personal details)", value=handover.question[:LONGEST_FIELD]),
        Field(name="answer", label="Answer (any customer may get it)", value=handover.answer[:LONGEST_FIELD]),
    )
    if choice == "save":
        return Form(id=button, title="Save as answer", fields=fields)
    return None
