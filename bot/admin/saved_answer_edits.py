"""Lists and changes the saved answers, from a command's text or from the console's form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...config.errors import ConfigError, SaysoError
from ...memory.masking import masked_by_shape
from ...memory.records import proposals, saved_answers
from ..formatting import shortened

_ADD = re.compile(r"add\s++(?P<question>[^|]*[^|\s])\s*+\|\s*+(?P<answer>.+)", re.DOTALL)
_EDIT = re.compile(r"edit\s+(?P<number>\d{1,9})\s++(?:(?P<question>[^|]*[^|\s])\s*+\|\s*+)?(?P<answer>.+)", re.DOTALL)
_REMOVE = re.compile(r"remove\s+(?P<number>\d{1,9})")


@dataclass(frozen=True)
class Edit:
    """A change to the saved answers. With no `number` it adds an answer, and with no `answer` it removes one."""

    number: int | None = None
    question: str = ""
    answer: str = ""
    opened_version: str | None = None
    """In the console, the answer's time of saving when the page was opened. It detects an edit made in between."""

    def __str__(self) -> str:
        if not self.answer:
            return f"remove {self.number}"
        verb = "add" if self.number is None else f"edit {self.number}"
        return f"{verb} {self.question[:200]} | {self.answer[:300]}"


def from_text(text: str) -> Edit:
    """Parse what follows `/sayso answers`: an `add`, an `edit` or a `remove`."""
    found = _ADD.fullmatch(text) or _EDIT.fullmatch(text) or _REMOVE.fullmatch(text)
    if found is None:
        raise ConfigError(
            "write: answers add QUESTION | ANSWER, answers edit N [QUESTION |] ANSWER, answers remove N, "
            "or answers proposed."
        )
    parts = found.groupdict("")
    number = int(parts["number"]) if "number" in parts else None
    return Edit(number, parts.get("question", ""), parts.get("answer", ""))


def from_form(form: Mapping[str, str], mask: Sequence[re.Pattern[str]]) -> Edit:
    """Read an edit from the console's form, with the secrets in its text masked."""
    typed_id = form.get("id", "")
    number = int(typed_id) if re.fullmatch(r"[1-9][0-9]{0,17}", typed_id) else None
    opened_version = form.get("saved", "") if number else None
    if "remove" in form:
        return Edit(number or 0, opened_version=opened_version)
    return Edit(number, *question_and_answer(form, mask), opened_version)


def question_and_answer(form: Mapping[str, str], mask: Sequence[re.Pattern[str]]) -> tuple[str, str]:
    """Return the two texts of a console's form, with their secrets masked."""
    question = masked_by_shape(form.get("question", "").strip(), mask)
    answer = masked_by_shape(form.get("answer", "").strip(), mask)
    if not (question and answer):
        raise SaysoError("An answer needs both a question and a text. Go back, and fill in both.")
    return question, answer


def apply(connection: Connection, edit: Edit) -> str:
    """Make the change, and return what to tell the person."""
    if edit.number is None:
        return f"Saved as answer {saved_answers.save(connection, edit.question, edit.answer)}."
    if edit.opened_version not in (None, str(saved_answers.saved_at(connection, edit.number))):
        raise SaysoError(
            "This answer was changed or removed after you opened the page, so nothing was saved. "
            "Go back, copy your text, and reload."
        )
    if edit.answer:
        is_found = saved_answers.edit(connection, edit.number, edit.question, edit.answer)
    else:
        is_found = saved_answers.remove(connection, edit.number)
    return "Done." if is_found else "There is no saved answer of that number."


def listing(connection: Connection) -> str:
    """List the saved answers with their numbers, shortened for the chat."""
    lines = [
        f"{saved.id}. {shortened(saved.question, 120)} (for {saved.readers})\n   {shortened(saved.answer, 300)}"
        for saved in saved_answers.everything(connection)
    ]
    proposed = proposals.count_open(connection)
    waiting = [f"Proposed, and waiting for staff: {proposed}. `answers proposed` lists them."] if proposed else []
    return "\n".join([*(lines or ["No answer is saved yet."]), *waiting])
