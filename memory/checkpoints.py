"""The journal's stored format: each kind of checkpoint, the shape of its key, and the type of its value.

A run is saved as a list of checkpoints. A key is a path: `/review#1/tool#2` is the second tool call of the first
visit to the node `review`. A checkpoint about another one has that one's key with a suffix, such as `!decision`.

Runs outlive releases, so no kind, suffix or field here may be renamed or given a new meaning.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, NotRequired, Protocol, TypedDict, TypeVar

from .messages import Priority

T = TypeVar("T")
Json = dict[str, Any]

Kind = Literal[
    "node", "model", "tool", "tool error", "tools", "lookup", "score", "exchange", "usage",
    "say", "held", "citation", "alert", "ask", "approval", "decision", "attempt", "result", "restore", "void",
    "escalation", "session", "wait", "fact",
]  # fmt: skip


class Checkpoint(NamedTuple):
    """One saved step. A later checkpoint with the same key replaces it, and one of kind `void` removes it."""

    key: str
    kind: Kind
    value: Any = None


class ByKey(Protocol):
    """A run's checkpoints, in a Journal or in the dict that `current_steps` returns."""

    def get(self, key: str, /) -> Checkpoint | None: ...


@dataclass(frozen=True)
class Format(Generic[T]):
    """One sort of checkpoint, whose value has the type T. Its key is a `base` key followed by `suffix`."""

    kind: Kind
    suffix: str = ""

    def key(self, base: str) -> str:
        return base + self.suffix

    def at(self, base: str, value: T) -> Checkpoint:
        """Make a checkpoint of this sort for the base key."""
        return Checkpoint(base + self.suffix, self.kind, value)

    def find(self, steps: ByKey, base: str) -> T | None:
        """The value that is saved for this base key, if there is one."""
        step = steps.get(base + self.suffix)
        return step.value if step and step.kind == self.kind else None

    def matches(self, step: Checkpoint) -> bool:
        return step.kind == self.kind and step.key.endswith(self.suffix)

    def values(self, steps: Iterable[Checkpoint]) -> list[T]:
        """The values of all checkpoints of this sort, in order."""
        return [step.value for step in steps if self.matches(step)]

    def by_key(self, steps: Iterable[Checkpoint]) -> dict[str, T]:
        """Return the values of all checkpoints of this sort, by their full keys."""
        return {step.key: step.value for step in steps if self.matches(step)}


@dataclass(frozen=True)
class Flag:
    """A sort of checkpoint that has no value. The base key of a flag on the whole run is empty."""

    kind: Kind
    suffix: str

    def key(self, base: str = "") -> str:
        return base + self.suffix

    def at(self, base: str = "") -> Checkpoint:
        """Make the checkpoint that sets this flag on the base key."""
        return Checkpoint(base + self.suffix, self.kind)

    def is_set(self, steps: ByKey, base: str = "") -> bool:
        return steps.get(base + self.suffix) is not None


def void(key: str) -> Checkpoint:
    """The checkpoint that removes the one with this key."""
    return Checkpoint(key, "void")


def current_steps(saved: Iterable[Checkpoint]) -> dict[str, Checkpoint]:
    """A run's checkpoints by key, without those that were replaced or voided."""
    latest = {step.key: step for step in saved}
    return {key: step for key, step in latest.items() if step.kind != "void"}


# Visits to nodes. A visit's key is `PATH/NAME#N`.


class NodeRecord(TypedDict, total=False):
    """A finished visit, as the fields of `NodeResult`. Those that are empty are left out."""

    action: str
    grant: Json
    refused: bool
    notice: str
    changed: Json
    removed: list[str]
    to: list[str]
    ms: int


class StateChanges(TypedDict):
    """The keys of a run's state that a step has set, and those that it has removed."""

    changed: Json
    removed: list[str]


class SessionRecord(TypedDict):
    """`ctx.session` as a node saw it at one point, with the keys that the node had set or removed before that."""

    values: Json
    written: list[str]


NODE = Format[NodeRecord]("node")
START_AT = Format[str]("attempt", "!start at")
"""The node at which the run began, in place of those after START. Its base key is empty."""
SESSION = Format[SessionRecord]("session", "!session")
PAUSED_KIND = Format[str]("attempt", "!kind")
"""The kind of node at which a visit paused, so that a resume notices if the flow has changed."""
STATE_CHANGES = Format[StateChanges]("attempt", "!state")
"""What a tool or a model hook changed in the state. A replay applies it in place of running the step."""


# Steps inside a visit. A step's key is `VISIT/KIND#N`.


class ModelAnswer(TypedDict):
    """A model's answer to one call, with the tokens that it used."""

    text: str
    tool_calls: list[Json]
    input_tokens: int
    output_tokens: int
    model: str


class Usage(TypedDict):
    """The tokens that one model call used."""

    model: str
    tokens: list[int]  # input and output


class ToolIdentity(TypedDict):
    """The name and the arguments that identify a tool call."""

    name: str
    arguments: Json


class ToolResult(ToolIdentity):
    """A tool call that returned, with its result."""

    result: Any
    edited: Json | None  # the arguments, if an approver changed them


class ToolError(ToolIdentity):
    """A tool call that failed, with its error."""

    error: str  # the exception's class name: one of those that `agents/tools/calls.py` saves
    message: str


MODEL = Format[ModelAnswer]("model")
USAGE = Format[Usage]("usage")
"""Its key is `usage:ID`, because a hook may call the model several times within one step."""
TOOL = Format[ToolResult]("tool")
TOOL_ERROR = Format[ToolError]("tool error")
TOOL_BINDING = Format[ToolIdentity]("attempt", "!call")
"""The call that a step's attempts belong to, so that a replay with other arguments is refused."""
OFFERED_TOOLS = Format[list[str]]("tools")
EXCHANGE = Format[Json]("exchange")
"""A tool call and its result as a `Message`, for the conversation's history."""
LOOKUP = Format[list[Json]]("lookup")
"""The results of a search of the documents."""
SCORE = Format[Json]("score")
"""The `Verdict` of a Judge's own scorer."""


class Remembered(TypedDict):
    """A lasting fact that the run has set. With an empty `text`, it has removed the one on that topic."""

    topic: str
    text: str


FACT = Format[Remembered]("fact")


class HeldBack(TypedDict):
    """An answer that the check did not let through, with what was unfounded in it."""

    text: str
    unfounded: list[str]


HELD_BACK = Format[HeldBack]("attempt", "!held back")
INTERIM_PASSED = Flag("attempt", "!passed")
"""The text that a model wrote beside its tool calls has passed the check."""


class AttachedFile(TypedDict):
    """A file that came with one of the run's messages. It was read if it has `text`, and otherwise says why not."""

    name: str
    text: NotRequired[str]
    is_image: NotRequired[bool]
    problem: NotRequired[str]


ATTACHED = Format[list[AttachedFile]]("attempt", "!attached")
"""The files of one message. Its base key is the number of that message's turn."""
IMAGES_SEEN = Flag("attempt", "!images seen")
"""A model has been shown the images of the message whose turn is the base key."""


def scoring_path(candidate: str) -> str:
    """The path under which the steps that score a Judge's candidate are numbered."""
    return f"{candidate}!score"


def function_key(tool_step: str) -> str:
    """The base key for the STATE_CHANGES of a tool's own function, without those of its hooks."""
    return f"{tool_step}!function"


# Messages that a run sends.


class Said(TypedDict):
    """A message for the asker, with the sources that it cites."""

    text: str
    sources: list[Json]


class SavedReply(Said):
    """A run's reply, with its outcome and origin."""

    outcome: NotRequired[str]  # these two are missing in data from release 0.2.0
    origin: NotRequired[str]
    passages: NotRequired[list[str]]  # the fingerprints of those that it quotes or cites
    is_gap: NotRequired[bool]


SAY = Format[Said]("say")
NOTICE = Format[Said]("say", "!notice")
"""Tells the asker why a visit was refused."""
HELD = Format[Said]("held")
"""A message under a Judge, which is sent only if its candidate passes."""
REPLY = Format[SavedReply]("citation", "!citation")
ALERT = Format[str]("alert", "!alert")
"""A text for staff."""
MODEL_TEXT = Flag("attempt", "!model text")
"""A handler of the run has been given text from a model, so draft mode holds the run's later messages."""


# Fetching a person.


class Escalation(TypedDict):
    """A request to hand the conversation over. `cause` is in fixed words, and the other texts may be anyone's."""

    cause: str
    priority: Priority
    reason: NotRequired[str]
    summary: NotRequired[str]


class Sorted(TypedDict, total=False):
    """What was found out about a message before the flow ran."""

    is_uninvited: bool  # nobody asked the bot, so it speaks only if it has something to offer
    is_problem: bool  # and it reports one
    is_passed_on: bool  # it was added to its author's earlier thread, which staff have or will get
    is_chatter: bool
    is_not_solved: bool
    is_remark: bool  # such as "that didn't work", which no page could answer
    is_smalltalk: bool
    offers_person: bool  # a rule says so


ESCALATION = Format[Escalation]("escalation", "!escalation")
"""Its DECISION has the action `approve` if staff have the conversation, and otherwise `reject`."""
SORTED = Format[Sorted]("attempt", "!sorted")
"""Its base key is the number of the message's turn. The run's latest one holds."""
PERSON_OFFERED = Flag("attempt", "!person offered")
"""The run's asker has been offered a person, by a model or in a message of its own."""


# Waiting for a person.


class Decision(TypedDict, total=False):
    """The answer to an ASK or an APPROVAL. An ASK that has expired gets an empty one."""

    action: str  # a request's status, or `waiting` if an equal one is open, or `dropped` after a takeover
    answer: str
    arguments: Json  # if an approver edited them
    error: str  # nobody can decide it, for this reason
    withdrawn: bool
    cancelled: bool
    checking: bool  # the equal request that is open has an unknown outcome
    limit: bool  # the asker may make no further request
    unconfirmed: bool  # the equal request that is open waits for the asker to confirm it


class Result(TypedDict):
    """What came of an approved action."""

    approval: str  # the key of the APPROVAL
    result: str
    reason: NotRequired[str]  # why it was not done


ASK = Format[Json]("ask")
"""A `Question`."""
AS_WRITTEN = Format[list[str]]("attempt", "!as written")
"""The text and the choices that a function gave to `ctx.ask`. An answer holds only for those."""
CONFIRMATION = Format[Json]("ask", "!confirmation")
"""A `Question` with a tool call's arguments. Its decision's `action` is `approve` if the asker has confirmed them."""
APPROVAL = Format[Json]("approval")
"""An `ApprovalRequest`, as are the next three."""
TOOL_APPROVAL = Format[Json]("approval", "!approval")
DRAFT = Format[Json]("approval", "!draft")
UNKNOWN_OUTCOME = Format[Json]("approval", "!unknown")
"""Asks an approver to settle an attempt. Its base key is the ATTEMPT's."""
DECISION = Format[Decision]("decision", "!decision")
TAKEN = Flag("attempt", "!taken")
"""The run has read an approval's decision, and acts on it."""
RESULT = Format[Result]("result", "!result")
"""What came of an approval, for the audit record."""


WAIT = Format[float]("wait")
"""The Unix time until which a run waits."""
WAITED = Flag("attempt", "!waited")
"""That time has come."""


def has_handed_over(steps: Iterable[Checkpoint]) -> bool:
    """Whether the run has asked for a person, and staff have the conversation."""
    decisions = DECISION.by_key(steps)
    suffix = ESCALATION.suffix + DECISION.suffix
    return any(key.endswith(suffix) and decided.get("action") == "approve" for key, decided in decisions.items())


# Attempts at a `once` step.


class Attempt(TypedDict):
    """The start of one try at a `once` step."""

    name: str
    arguments: Json
    is_gated: bool
    is_confirmed: NotRequired[bool]  # by the asker


class AttemptEnd(TypedDict, total=False):
    """How an attempt ended. With neither key, the attempt had no effect."""

    result: Any
    unknown: str  # why its outcome is unknown


class LateResult(TypedDict):
    """The result of an attempt that ended after it had been given up."""

    note: str
    is_done: bool


ATTEMPT = Format[Attempt | None]("attempt")
"""Saved before the work starts, under `attempt_key`. The value is None in data from release 0.2.0."""
ATTEMPT_END = Format[AttemptEnd]("attempt", "!end")
LATE_RESULT = Format[LateResult]("attempt", "!late")
"""How an attempt ended after it was given up. Its base key is that of the UNKNOWN_OUTCOME."""
SKIPPED = Flag("attempt", "!skipped")
"""The step was left out, in a dry run."""


def attempt_key(step: str, number: int) -> str:
    """Return the key of the attempt with this number at a `once` step."""
    return f"{step}!attempt{number}"


def step_of_attempt(key: str) -> str | None:
    """The key of the `once` step, if this is the key of one of its attempts."""
    found = re.fullmatch(r"(.*)!attempt\d+", key)
    return found[1] if found else None


def is_about_an_attempt(key: str) -> bool:
    """Whether this is the key of an attempt, or of a checkpoint about one."""
    return "!attempt" in key


def confirmation_key(attempt: str) -> str:
    """The base key for the RESULT of an attempt that an approver has marked as done."""
    return f"{attempt}!marked"


# After a restore.

RESTORED = Flag("restore", "!restored")
"""The run was unfinished in the backup, so any of its actions may have happened since."""
LOOKED_INTO = Flag("restore", "!looked into")
"""People have been asked about this step or approval."""
MARKED_DONE = Flag("restore", "!marked done")
"""Staff have found that this approval's action was carried out."""
RULED_OUT = Flag("restore", "!ruled out")
"""Staff have found that the run did not go on after the backup."""


def node_path(key: str) -> str:
    """The names in a key, without its numbers and suffixes. `/refund#1/pay#2!end` gives `refund/pay`."""
    return re.sub(r"#\d+", "", key.partition("!")[0]).strip("/")
