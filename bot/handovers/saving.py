"""Saves staff's reply as an answer. By default it reaches nobody who could not read the conversation."""

import re

from sqlalchemy import Connection

from ...agents.grounding import references
from ...config.addresses import channel_of, is_local
from ...config.schema.settings import Settings
from ...memory.history import transcript
from ...memory.messages import ButtonId, Field, Form, User
from ...memory.records import saved_answers
from ...memory.records.handovers import Handover
from .cards import fitted

EVERYONE = "everyone"
LOOKED_BACK = 50  # messages, for the names of those who have written

_DETAILS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"  # an email address
    r"|\b\d{1,5}[a-z]? (?:[A-Z][\w'.-]* ){1,3}(?i:street|st|road|rd|avenue|ave|lane|drive|way|boulevard|blvd|square)\b"
    r"|\b[A-ZÄÖÜ][\w-]+(?:straße|strasse|str\.|weg|platz|gasse) \d+"
    r"|\b(?i:rue|calle|avenida|rua) [\w' -]{3,30}"
    r"|https?://\S*[?=]\S+"  # a link that was made for someone
    r"|(?<![\w$€£.,])\+?\d(?:[ ()./-]{0,2}\d){4,}|#\d{3,}"  # a phone number, a postcode or an order
    r"|\b(?i:order|invoice|account|ticket) \d{3,}"
)
_CALLED_BY_NAME = re.compile(
    r"\b(?:(?i:hi|hello|hey|dear|thanks|sorry|regards|my name is|this is|i am|i'm)|Mrs?|Ms|Dr)[,.]? "
    r"(?!I\b|[Tt]here\b|[Tt]eam\b|[Ww]e\b)([A-Z][a-zà-ÿ]+(?: [A-Z][a-zà-ÿ]+)?)"
)


def personal_details(text: str, known_names: set[str]) -> list[str]:
    """Return the names, addresses and codes in a text, as far as they can be told by their shape."""
    words = {word for name in known_names for word in re.findall(r"\w{2,}", name)}
    names = [found[0] for word in sorted(words) for found in re.finditer(rf"(?i)\b{word}\b", text)]
    found = [*_CALLED_BY_NAME.findall(text), *names, *_DETAILS.findall(text), *references.codes_in(text)]
    unique = list(dict.fromkeys(found))
    return [one for one in unique if not any(one != other and one in other for other in unique)]


def scopes_for(settings: Settings, customer: User, place: str, audience: str | None) -> list[str]:
    """Return the scopes of the saved answers that may be given in a place. A person's are given only in private."""
    account = settings.account_of(place)
    scopes = [saved_answers.account_scope(account.name)] if account else []
    if audience is None or is_local(place):
        scopes.append(customer.id)
    return scopes


def _known_names(connection: Connection, handover: Handover) -> set[str]:
    said = transcript.latest(connection, handover.conversation, LOOKED_BACK)
    return {handover.customer.name, handover.account, *(row.author for row in said if row.role == "user")}


def _own_scope(connection: Connection, handover: Handover) -> str | None:
    """Return the scope that an answer from this conversation has, unless staff choose everyone."""
    if handover.account:
        return saved_answers.account_scope(handover.account)
    is_private = handover.audience != channel_of(handover.place)
    text = f"{handover.question}\n{handover.answer}"
    if is_private or personal_details(text, _known_names(connection, handover)):
        return handover.customer.id
    return None


def form(connection: Connection, handover: Handover) -> Form:
    names = _known_names(connection, handover)
    scope = _own_scope(connection, handover)

    def text_field(name: str, label: str, text: str) -> Field:
        details = personal_details(text, names)
        return Field(name=name, label=label, value=fitted(text), hint=_pointing_out(details))

    fields = [
        text_field("question", "Question", handover.question),
        text_field("answer", "Answer" if scope else "Answer (any customer may get it)", handover.answer),
    ]
    if scope:
        choices = {"own": f"Only {handover.account or 'this customer'}", EVERYONE: "Everyone"}
        hint = "Before you choose Everyone, take out names, addresses and codes."
        fields.append(Field(name="readers", label="Who may get it", value="own", choices=choices, hint=hint))
    return Form(id=str(ButtonId(handover.id, "save")), title="Save as answer", fields=tuple(fields))


def _pointing_out(details: list[str]) -> str:
    return f"May be personal: {', '.join(details)}" if details else ""


def save(connection: Connection, handover: Handover, question: str, answer: str, readers: str) -> str:
    """Save the answer, and return what to tell the member of staff."""
    scope = None if readers.strip().lower() == EVERYONE else _own_scope(connection, handover)
    number = saved_answers.save(connection, question, answer, scope)
    lines = [f"Saved as answer {number}, for {saved_answers.describe_scope(scope)}. /sayso answers lists them all."]
    details = personal_details(f"{question}\n{answer}", _known_names(connection, handover))
    if details and scope is None:
        lines.append(f"{_pointing_out(details)}. To change it: /sayso answers edit {number} QUESTION | ANSWER")
    return "\n".join(lines)
