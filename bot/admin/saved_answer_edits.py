"""Lists and changes the saved answers, from a command's text or from the console's form."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...config.errors import ConfigError, SaysoError
from ...memory.masking import masked_by_shape
from ...memory.records import proposals, saved_answers
from ...memory.records.saved_answers import SavedAnswer
from ..formatting import shortened

_ADD = re.compile(r"add\s++(?P<question>[^|]*[^|\s])\s*+\|\s*+(?P<answer>.+)", re.DOTALL)
_EDIT = re.compile(r"edit\s+(?P<number>\d{1,9})\s++(?:(?P<question>[^|]*[^|\s])\s*+\|\s*+)?(?P<answer>.+)", re.DOTALL)
_REMOVE = re.compile(r"remove\s+(?P<number>\d{1,9})")


class Conflict(SaysoError):
    """Saving would replace a text that the person has not seen. `current` is that answer, unless it was removed."""

    def __init__(self, problem: str, current: SavedAnswer | None) -> None:
        super().__init__(problem)
        self.current = current


@dataclass(frozen=True)
class Edit:
    """A change to the saved answers. With no `number` it adds an answer, and with no `answer` it removes one."""

    number: int | None = None
    question: str = ""
    answer: str = ""
    opened_version: str | None = None
    """In the console, the time of saving of the answer that the page showed, or "" if it showed none."""
    brings_back: str = ""
    """The id of a removed text. The answer gets that text's readers."""

    def __str__(self) -> str:
        if self.brings_back:
            return "bring back"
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
    opened_version = form.get("saved", "")
    if "remove" in form:
        return Edit(number or 0, opened_version=opened_version)
    return Edit(number, *question_and_answer(form, mask), opened_version, form.get("removed", ""))


def question_and_answer(form: Mapping[str, str], mask: Sequence[re.Pattern[str]]) -> tuple[str, str]:
    """Return the two texts of a console's form, with their secrets masked."""
    question = masked_by_shape(form.get("question", "").strip(), mask)
    answer = masked_by_shape(form.get("answer", "").strip(), mask)
    if not (question and answer):
        raise SaysoError("An answer needs both a question and a text. Fill in both.")
    return question, answer


def apply(connection: Connection, edit: Edit) -> str:
    """Make the change, and return what to tell the person."""
    if edit.brings_back:
        return _bring_back(connection, edit)
    if edit.number is None:
        return f"Saved as answer {save_new(connection, edit.question, edit.answer, None, edit.opened_version)}."
    current = saved_answers.find(connection, edit.number)
    if current is None and edit.answer and edit.opened_version is not None:
        raise Conflict("This answer was removed after you opened it, so nothing was saved.", None)
    if current is None:
        return "There is no saved answer of that number."
    if edit.answer and (edit.question or current.question, edit.answer) == (current.question, current.answer):
        return "Done."
    if edit.opened_version not in (None, str(current.saved)):
        raise Conflict("This answer was changed after you opened it, so nothing was saved.", current)
    if edit.answer:
        saved_answers.edit(connection, edit.number, edit.question, edit.answer)
    else:
        saved_answers.remove(connection, edit.number)
    return "Done."


def save_new(connection: Connection, question: str, answer: str, scope: str | None, opened_version: str | None) -> int:
    """Save an answer, and return its number. From the console, it replaces another only if the page showed that."""
    same = saved_answers.to_same_question(connection, question, scope) if opened_version is not None else None
    if same is None:
        return saved_answers.save(connection, question, answer, scope)
    if same.answer != answer:
        if opened_version != str(same.saved):
            raise Conflict("This question has an answer already, so nothing was saved.", same)
        saved_answers.edit(connection, same.id, question, answer)
    return same.id


def _bring_back(connection: Connection, edit: Edit) -> str:
    """Save a removed text again, for the same readers. It takes the place of what its answer says now."""
    removed = next(iter(saved_answers.removed(connection, id=edit.brings_back)), None)
    if removed is None:
        raise SaysoError("That text is no longer kept. It has been brought back already, or erased.")
    current = saved_answers.find(connection, removed.number)
    if current is None and not saved_answers.to_same_question(connection, edit.question, removed.scope):
        number = removed.number  # by which an erasure finds its earlier texts
        saved_answers.put(connection, SavedAnswer(number, edit.question, edit.answer, time.time(), removed.scope))
    elif current is None:
        number = save_new(connection, edit.question, edit.answer, removed.scope, edit.opened_version)
    elif edit.opened_version == str(current.saved):
        number = current.id
        saved_answers.edit(connection, number, edit.question, edit.answer)
    else:
        raise Conflict("This answer was changed after you opened it, so nothing was saved.", current)
    saved_answers.drop_removed(connection, removed.id)
    return f"Brought back as answer {number}."


def listing(connection: Connection) -> str:
    """List the saved answers with their numbers, shortened for the chat."""
    lines = [
        f"{saved.id}. {shortened(saved.question, 120)} (for {saved.readers})\n   {shortened(saved.answer, 300)}"
        for saved in saved_answers.everything(connection)
    ]
    proposed = proposals.count_open(connection)
    waiting = [f"Proposed, and waiting for staff: {proposed}. `answers proposed` lists them."] if proposed else []
    return "\n".join([*(lines or ["No answer is saved yet."]), *waiting])
