"""Lists, accepts and dismisses the answers that are proposed to staff."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...config.errors import ConfigError, SaysoError
from ...memory.records import proposals, saved_answers
from ...memory.records.proposals import Proposal
from ..formatting import shortened
from ..handovers.saving import personal_details
from .saved_answer_edits import question_and_answer, save_new

LISTED = 10
VERBS = ("proposed", "accept", "dismiss")

_ANY_NUMBER = 2**62
_COMMAND = re.compile(
    r"(?P<verb>proposed|accept|dismiss)(?:\s++(?P<number>\d{1,9}))?(?:\s++for\s++(?P<readers>everyone|them))?"
    r"(?:\s++(?P<question>[^|]*[^|\s])\s*+\|\s*+(?P<answer>.+))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Choice:
    """What a member of staff does with a proposal. `readers` is `everyone`, `them`, or empty for the default."""

    verb: str
    number: int = 0
    readers: str = ""
    question: str = ""
    answer: str = ""
    opened_version: str | None = None
    """As in an `Edit`."""

    def __str__(self) -> str:
        return f"{self.verb} {self.number}"


def from_text(text: str) -> Choice:
    found = _COMMAND.fullmatch(text)
    if found is None or not (found["number"] or found["verb"] == "proposed"):
        raise ConfigError(
            "write: answers proposed [N], answers accept N [for everyone|them] [QUESTION | ANSWER], "
            "or answers dismiss N."
        )
    parts = found.groupdict("")
    return Choice(parts["verb"], int(parts["number"] or 0), parts["readers"], parts["question"], parts["answer"])


def from_form(form: Mapping[str, str], mask: Sequence[re.Pattern[str]]) -> Choice:
    number = int(form["proposal"]) if re.fullmatch(r"[0-9]{1,18}", form["proposal"]) else 0
    for verb in ("dismiss", "reopen"):
        if verb in form:
            return Choice(verb, number)
    readers = "everyone" if form.get("readers") == "everyone" else "them"
    return Choice("accept", number, readers, *question_and_answer(form, mask), form.get("saved", ""))


def apply(connection: Connection, choice: Choice) -> str:
    """Carry out the choice, and return what to tell the person."""
    if choice.verb == "proposed" and not choice.number:
        return _listing(connection)
    if choice.verb == "reopen":
        return "It is proposed again." if proposals.reopen(connection, choice.number) else "It is not dismissed."
    proposal = proposals.find(connection, choice.number)
    if proposal is None:
        raise SaysoError("No open proposal has that number. It may have been decided, or erased.")
    if choice.verb == "proposed":
        return f"{proposal.question}\n\n{proposal.answer}\n\n{proposal.link}\n{_how_to_decide(proposal)}"
    if choice.verb == "dismiss":
        proposals.dismiss(connection, proposal.id)
        return "Dismissed."
    proposals.close(connection, proposal.id)
    question = choice.question or proposal.question
    answer = choice.answer or proposal.answer
    is_impersonal = proposal.is_impersonal and not personal_details(f"{question}\n{answer}", set())
    is_for_everyone = choice.readers == "everyone" or (is_impersonal and not choice.readers)
    scope = None if is_for_everyone else proposal.scope
    number = save_new(connection, question, answer, scope, choice.opened_version)
    return f"Saved as answer {number}, for {saved_answers.describe_scope(scope)}."


def _how_to_decide(proposal: Proposal) -> str:
    readers = saved_answers.describe_scope(None if proposal.is_impersonal else proposal.scope)
    return (
        f"`answers accept {proposal.id}` saves it for {readers}, and `answers dismiss {proposal.id}` drops it. "
        f"To change it: answers accept {proposal.id} for everyone QUESTION | ANSWER"
    )


def _listing(connection: Connection) -> str:
    newest = proposals.newest(connection, _ANY_NUMBER, LISTED)
    lines = [f"{each.id}. {shortened(' '.join(each.question.split()), 120)}" for each in newest]
    older = proposals.count_open(connection) - len(newest)
    if older:
        lines.append(f"{older} more are older. They are listed as these are decided, and are all in the console.")
    return "\n".join([*lines, "`answers proposed N` shows one."]) if lines else "No answer is proposed."
