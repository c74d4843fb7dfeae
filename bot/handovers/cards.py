"""Builds a hand-over's card, and the forms that its buttons open."""

from ...adapters.splitting import cut
from ...memory.messages import Button, ButtonId, Field, Form, Outgoing, User
from ...memory.records.handovers import Handover
from ..formatting import clock, shortened, visible

LONGEST_FIELD = 2900  # Slack's inputs take 3,000

LABELS = {
    "claim": "Claim",
    "reply": "Reply to customer",
    "suggest": "Suggest a reply",
    "resolve": "Resolve",
    "save": "Save as answer",
    "facts": "Correct facts",
    "assign": "Assign",
    "theirs": "Wait on customer",
    "ours": "Wait on us",
    "snooze": "Snooze",
    "urgent": "Make urgent",
    "normal": "Make normal",
    "back": "Hand back",
}
WITH_A_FORM = ("reply", "save", "facts", "assign", "snooze")

_ENDINGS = {
    "no reply": "Closed, because the customer did not reply",
    "quiet": "Closed, because nothing more came after it was handed back",
    "retention": "Closed, because it is past the retention period",
    "erased": "Closed, because its customer was forgotten",
}


def choices(handover: Handover) -> list[str]:
    """Return the keys of `LABELS` that the card offers now."""
    if not handover.is_open:
        return ["save"] if handover.answer else []
    is_offered = {
        "claim": not handover.silences_bot,
        "save": bool(handover.answer),
        "facts": bool(handover.facts),
        "theirs": not handover.closes_at,
        "ours": not handover.asked or bool(handover.snoozed_until),
        "urgent": handover.priority == "normal",
        "normal": handover.priority == "urgent",
        "back": handover.silences_bot,
    }
    return [choice for choice in LABELS if is_offered.get(choice, True)]


def _label(person: User | None) -> str:
    return visible(person.label) if person else "someone"


def status_text(handover: Handover) -> str:
    """Describe who has the hand-over and who is waited for, as in "Resolved by Ana"."""
    if handover.status == "failed":
        return "Could not be posted"
    if handover.status == "resolved":
        text = (
            _ENDINGS[handover.ending]
            if handover.ending
            else f"Resolved by {_label(handover.closed_by or handover.owner)}"
        )
        if handover.is_rated_good is None:
            return text
        return f"{text}. Rated {'good' if handover.is_rated_good else 'bad'}"
    return f"{_who_has_it(handover)}. {_who_is_waited_for(handover)}"


def _who_has_it(handover: Handover) -> str:
    owner = _label(handover.owner)
    if handover.status == "waiting":
        return f"Assigned to {owner}" if handover.owner else "Not claimed"
    if handover.status == "handed back":
        return f"Handed back to the bot, from {owner}"
    if handover.silent_until:
        return f"Claimed by {owner}. The bot is silent there"
    return f"Claimed by {owner}. Handed back to the bot while idle"


def _who_is_waited_for(handover: Handover) -> str:
    if handover.snoozed_until:
        return f"Snoozed until {clock(handover.snoozed_until)}"
    if handover.closes_at:
        return f"Waiting on the customer, and closes on {clock(handover.closes_at)}"
    return "Waiting on us, because the last reply was not delivered" if handover.is_reply_refused else "Waiting on us"


def reason_of(handover: Handover) -> str:
    return "".join(quote.text for quote in handover.stated_reason) or handover.reason


def summary_of(handover: Handover) -> str:
    """Return the summary that came with the hand-over, or else the customer's question."""
    return "".join(quote.text for quote in handover.brief) or shortened(" ".join(handover.question.split()), 300)


def card(handover: Handover) -> Outgoing:
    title = "URGENT hand-over" if handover.priority == "urgent" else "Hand-over"
    lines = [f"{title}: {reason_of(handover)}"]
    if summary_of(handover):
        lines.append(f"Summary: {summary_of(handover)}")
    if handover.tried:
        lines.append(f"The bot tried: {'; '.join(handover.tried)}")
    lines.append(f"Customer: {_label(handover.customer)}")
    if handover.account:
        lines.append(f"Account: {visible(handover.account)}")
    if handover.account_notes:
        lines.append(f"Notes: {shortened(' '.join(handover.account_notes.split()), 400)}")
    for heading, own in [("The customer has stated:", handover.facts), ("Earlier:", handover.episodes)]:
        if own:
            lines += [heading, *(f"  {line}" for line in own)]
    if handover.summary and (handover.facts or handover.episodes):
        lines.append("This conversation:")
    lines += [quote.text for quote in handover.summary]
    buttons = tuple(Button(label=LABELS[choice], id=str(ButtonId(handover.id, choice))) for choice in choices(handover))
    return Outgoing(
        text="\n".join(lines),
        verbatim=True,
        link=handover.link,
        ticket=handover.ticket,
        status=status_text(handover),
        buttons=buttons,
        mentions=handover.mentioned if handover.status == "waiting" else (),
    )


def fitted(text: str) -> str:
    """Return as much of a text as a form's field can hold."""
    return "".join(cut(text, LONGEST_FIELD)[:1])


def form(handover: Handover, choice: str, member: User) -> Form:
    """Build the form with which this member replies, assigns or snoozes."""
    button = str(ButtonId(handover.id, choice))
    if choice == "assign":
        owner = Field(name="owner", label="The new owner", is_person=True)
        return Form(id=button, title="Assign", fields=(owner,), submit="Assign")
    if choice == "snooze":
        hint = "Such as 30m, 4h or 2d. A message from the customer ends it."
        length = Field(name="time", label="For how long", value="1d", hint=hint)
        return Form(id=button, title="Snooze", fields=(length,), submit="Snooze")
    draft = "".join(each.text for each in handover.suggestions if each.member_id == member.id)
    reply = Field(name="reply", label="The customer will read this", value=fitted(draft))
    return Form(id=button, title="Reply to customer", fields=(reply,), submit="Send")
