"""Saves staff's reply as an answer. By default it reaches nobody who could not read the conversation."""

import re

from sqlalchemy import Connection

from ...agents.grounding import references
from ...config.addresses import channel_of, is_local
from ...config.schema.settings import Settings
from ...memory.history import transcript
from ...memory.messages import ButtonId, Field, Form, User
from ...memory.records import handovers, proposals, saved_answers
from ...memory.records.handovers import Handover
from .cards import fitted

OWN, EVERYONE, IF_IMPERSONAL = "own", "everyone", "if impersonal"
LOOKED_BACK = 50  # messages, for the names of those who have written

_STREET = "street|road|rd|avenue|ave|lane|drive|boulevard|blvd|square"
_DETAILS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"  # an email address
    rf"|\b\d{{1,5}}[a-z]? (?:[A-Z][\w'.-]* ){{1,3}}(?:St|Way|Close|Court)\b"
    rf"|\b\d{{1,5}}[a-z]? (?:[\w'.-]+ ){{1,2}}(?i:{_STREET})\b"
    r"|\b[A-ZÄÖÜ][\w-]+(?:straße|strasse|str\.|weg|platz|gasse) \d+"
    r"|\b(?i:rue|calle|avenida|rua) [\w' -]{3,30}"
    r"|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"  # a British postcode
    r"|https?://\S*[?=]\S+"  # a link that was made for someone
    r"|(?<![\w$€£.,])\+?\d(?:[ ()./-]{0,2}\d){4,}|#\d{3,}"  # a phone number, a postcode or an order
    r"|\b(?i:order|invoice|account|ticket|code|pin)(?: is| number|:)? \d{3,}"
    r"|\b(?i:(?:use|enter|apply|with) (?:the |your )?(?:code|voucher|coupon)|mrs?|ms|dr)[.:]? "
    r"(?!at |on |in |from |that )\w{3,}"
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


def details_in(connection: Connection, handover: Handover, text: str) -> list[str]:
    """Return the personal details in a text, with the names of those who have written in the conversation."""
    said = transcript.latest(connection, handover.conversation, LOOKED_BACK)
    names = {handover.customer.name, handover.account, *(row.author for row in said if row.role == "user")}
    return personal_details(text, names)


def own_scope(handover: Handover) -> str:
    return saved_answers.account_scope(handover.account) if handover.account else handover.customer.id


def may_be_for_everyone(handover: Handover, details: list[str]) -> bool:
    """Whether an answer is for everyone unless staff say otherwise: it is from an open channel, and has no details."""
    is_open_channel = not handover.account and handover.audience == channel_of(handover.place)
    return is_open_channel and not details


def form(connection: Connection, handover: Handover) -> Form:
    texts = {"question": handover.question, "answer": handover.answer}
    details = {name: details_in(connection, handover, text) for name, text in texts.items()}
    fields = [
        Field(name=name, label=name.capitalize(), value=fitted(text), hint=_pointing_out(details[name]))
        for name, text in texts.items()
    ]
    choices = {OWN: f"Only {handover.account or 'this customer'}", EVERYONE: "Everyone"}
    if may_be_for_everyone(handover, [*details["question"], *details["answer"]]):
        choices = {IF_IMPERSONAL: "Everyone, unless it has names, addresses or codes"} | choices
    hint = "Before it goes to everyone, take out names, addresses and codes. Not all are recognised."
    readers = Field(name="readers", label="Who may get it", value=next(iter(choices)), choices=choices, hint=hint)
    return Form(id=str(ButtonId(handover.id, "save")), title="Save as answer", fields=(*fields, readers))


def _pointing_out(details: list[str]) -> str:
    return f"May be personal: {', '.join(details)}" if details else ""


def save(connection: Connection, handover: Handover, question: str, answer: str, readers: str) -> str:
    """Save the answer, and return what to tell the member of staff."""
    details = details_in(connection, handover, f"{question}\n{answer}")
    choice = readers.strip().lower()
    is_for_everyone = choice == EVERYONE or (choice != OWN and may_be_for_everyone(handover, details))
    scope = None if is_for_everyone else own_scope(handover)
    number = saved_answers.save(connection, question, answer, scope)
    handovers.change(connection, handover, is_saved=True)
    proposals.withdraw(connection, handover.conversation)
    lines = [f"Saved as answer {number}, for {saved_answers.describe_scope(scope)}. /sayso answers lists them all."]
    return "\n".join(filter(None, [*lines, _pointing_out(details)]))
