"""Works out what has really been done in a run and earlier in its conversation, and which claims that backs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ...memory import checkpoints
from ...memory.amounts import amounts_in
from ..flow.journal import Journal
from ..flow.templates import as_text
from ..tools.tool import Tool
from . import claims
from .claims import OTHER, Claim
from .figures import KnownFigures, figures_in

_READS = re.compile(
    r"\b(?:get|list|look|lookup|search|find|check|read|fetch|query|show|view|status|info|details|describe|calculator)\b"
)
_WRITES = re.compile(r"\b(?:set|update|change|edit|add|create|delete|remove|send|reset|put|post|save|book|issue)\b")
_KINDS = {
    "refund": re.compile(r"refund|reimburs|credit|\bpay|money|return|erstatt|rembours|reembols|返金"),
    "cancel": re.compile(r"cancel|unsubscri|terminat|storn|kündig|annul|résili|解約"),
    "escalate": re.compile(r"escalat|ticket|case|notif|alert|page|forward|hand|transfer|staff|team|issue|mail|message"),
}


@dataclass(frozen=True)
class Deed:
    """A tool call that succeeded, or a node that has run. `is_earlier` is true for one from an earlier turn."""

    name: str
    result: str
    description: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict[str, Any])
    is_gated: bool = False
    has_effects: bool = True
    """False for a tool that is declared repeatable, and for an ordinary node."""
    is_earlier: bool = False

    @property
    def _name_in_words(self) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[_/-]", " ", self.name).lower()

    @property
    def only_reads(self) -> bool:
        """Whether it is a mere look-up. A tool does not declare that, so its name has to tell."""
        name = self._name_in_words
        is_named_for_an_action = _WRITES.search(name) or name.startswith(tuple(_KINDS))
        if self.is_gated or (is_named_for_an_action and not name.endswith(("status", "policy", "info", "details"))):
            return False
        return bool(_READS.search(name)) or name.endswith("policy")

    def backs(self, claim: Claim) -> bool:
        if not claim.is_own and claims.reports(self.result, claim.kind):
            return True
        return not self.only_reads and self._is_of_kind(claim.kind) and self._fits_figures(claim)

    def _is_of_kind(self, kind: str) -> bool:
        name = self._name_in_words
        named = {each for each, words in _KINDS.items() if words.search(name)}
        if kind == OTHER:
            return self.has_effects or bool(named or _WRITES.search(name))
        if kind in named or claims.reports(self.result, kind):
            return True
        if self.has_effects and _KINDS[kind].search(self.description.lower()):
            return True
        return self.is_gated and not named  # a person has approved it, and its name does not say what it is

    def _fits_figures(self, claim: Claim) -> bool:
        """Whether a claim is about this deed, and not about the same action with another amount or order."""
        stated = figures_in(claim.sentence)
        if not self.is_earlier:
            amounts = amounts_in(dict(self.arguments))
            stated = [figure for figure in stated if amounts and figure.unit == "money"]
        if not stated:
            return True
        known = KnownFigures([self.result, *self.facts])
        return any(map(known.has, stated))

    @property
    def facts(self) -> list[str]:
        """What an action's arguments say was done. An amount is also given as if it were in cents."""
        if self.only_reads:  # its arguments are only the model's own words
            return []
        from_cents = [f"${Decimal(str(amount)) / 100}" for amount in amounts_in(dict(self.arguments)).values()]
        return [as_text(dict(self.arguments)), *from_cents]


def of_run(journal: Journal, tools: Mapping[str, Tool]) -> list[Deed]:
    """Return what the run has done so far. `tools` has those that are known by name, for their descriptions."""
    deeds: list[Deed] = []
    attempts = {checkpoints.step_of_attempt(key): attempt for key, attempt in _attempts(journal)}
    for key, call in checkpoints.TOOL.by_key(journal).items():
        tool = tools.get(call["name"])
        is_gated = checkpoints.TOOL_APPROVAL.find(journal, key) is not None
        description = tool.spec.description if tool else ""
        arguments = call["edited"] or call["arguments"]
        has_effects = not tool.repeatable if tool else key in attempts
        deeds.append(
            Deed(call["name"], as_text(call["result"]), description, arguments, is_gated, has_effects or is_gated)
        )
    for key, visit in checkpoints.NODE.by_key(journal).items():
        changed = visit.get("changed", {})
        is_an_answer = checkpoints.REPLY.find(journal, key) is not None
        is_a_wait = any(step.kind in ("approval", "ask") for step in [*journal.below(key), *_about(journal, key)])
        if is_an_answer or visit.get("refused") or (is_a_wait and key not in attempts):
            continue
        attempt = attempts.get(key)
        name = checkpoints.node_path(key).rpartition("/")[2]
        is_gated = bool(attempt and attempt["is_gated"])
        deeds.append(Deed(name, as_text(changed), is_gated=is_gated, has_effects=key in attempts))
    return deeds


def _attempts(journal: Journal) -> Iterable[tuple[str, checkpoints.Attempt | None]]:
    return [(step.key, step.value) for step in journal if checkpoints.step_of_attempt(step.key)]


def _about(journal: Journal, key: str) -> list[checkpoints.Checkpoint]:
    return [step for step in journal if step.key.startswith(f"{key}!")]
