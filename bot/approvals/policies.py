"""Who may approve what, how many of them, and where the card goes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...adapters.local import PLATFORM as LOCAL
from ...agents import Approval, Flow, FlowError, Tool
from ...agents.flow.conditions import Expression
from ...agents.flow.state import DeclaredKey, check_types
from ...agents.templates import keys_in
from ...agents.tools.catalogue import Catalogue
from ...config.approval_schema import ApprovalSettings, RuleSettings
from ...config.errors import ConfigError, suggest
from ...config.fields import platform_of
from ...config.schema import Settings
from ...memory.approvals import Request


@dataclass(frozen=True)
class Gate:
    """An approval node or a gated tool, as the bot has it now."""

    own: ApprovalSettings
    arguments: list[str]
    where: str
    tool: Tool | None = None


class Policies:
    def __init__(
        self,
        settings: Settings,
        flow: Flow,
        tools: Mapping[str, Tool],
        catalogue: Catalogue,
        platforms: Collection[str],
    ) -> None:
        channel = settings.approvals.channel or settings.staff.channel
        self._defaults = settings.approvals.model_copy(update={"channel": channel})
        self._platforms = set(platforms) - {LOCAL}
        self._catalogue = catalogue
        flows = [flow, *filter(None, (placed.node.inner() for _, placed in flow.descendants()))]
        self._schema: dict[str, DeclaredKey] = {key: kind for inner in flows for key, kind in inner.schema.items()}
        self._gates: dict[str, list[Gate]] = {}
        for action, gate in _gates(flow, {**catalogue.singles, **tools}):
            self._gates.setdefault(action, []).append(gate)
            try:
                self._check(action, self._defaults.overridden_by(gate.own))
                _check_rules(gate.own.rules, gate.arguments)
            except ConfigError as error:
                raise ConfigError(error.problem, gate.where) from None
        known = [name for gates in self._gates.values() for gate in gates for name in gate.arguments]
        _check_rules(self._defaults.rules, known if known and not catalogue.servers else None)

    def of(self, request: Request) -> ApprovalSettings:
        """As the bot is set up now, so that an approver who was removed no longer counts, with the rules applied."""
        gates = self._gates.get(request.action, [])
        own = gates[0].own if len(gates) == 1 else ApprovalSettings.model_validate(request.policy)
        policy = self._defaults.overridden_by(own)
        self._check(request.action, policy)
        matching = [rule for rule in policy.rules if _applies(rule, policy, request.arguments)]
        if not matching:
            return policy
        rule = max(matching, key=lambda rule: (_quorum(rule, policy), bool(rule.approvers)))
        return policy.model_copy(
            update={"quorum": _quorum(rule, policy), "approvers": rule.approvers or policy.approvers}
        )

    def validated(self, request: Request, arguments: dict[str, Any]) -> dict[str, Any]:
        """Edited arguments, checked as the tool or the state would check them."""
        kind, _, name = request.action.partition(":")
        if kind == "node":
            check_types(self._schema, arguments)
            return arguments
        gates = self._gates.get(request.action, [])
        tool = gates[0].tool if len(gates) == 1 else self._catalogue.tools().get(name)
        return tool.checked(arguments) if tool else arguments

    def everyone_named(self) -> set[str]:
        policies = [self._defaults, *(gate.own for gates in self._gates.values() for gate in gates)]
        return {person for policy in policies for person in policy.everyone}

    def _check(self, action: str, policy: ApprovalSettings) -> None:
        what = 'the {} "{}"'.format(*action.split(":", 1))
        if not policy.approvers:
            raise ConfigError(
                f'{what} needs approval, and has no approvers. Add approvals: {{approvers: ["slack:U…"]}}'
            )
        if bool(policy.escalate_after) != bool(policy.escalate_to):
            raise ConfigError(f"{what} has only one of escalate_after and escalate_to. Give both.")
        needs = [(_quorum(rule, policy), rule.approvers or policy.approvers) for rule in policy.rules]
        for quorum, people in [(policy.quorum, policy.approvers), *needs]:
            if quorum > len(set(people)) and not any(":group:" in person or ":role:" in person for person in people):
                raise ConfigError(f"{what} needs {quorum} approvers, and has fewer. Name more, or lower the quorum.")
        if self._platforms or policy.channel:
            self._check_channel(what, policy)

    def _check_channel(self, what: str, policy: ApprovalSettings) -> None:
        if not policy.channel:
            raise ConfigError(f"{what} needs a channel for its cards. Set approvals.channel or staff.channel.")
        platform, cards = platform_of(policy.channel), f"the cards of {what} go to {policy.channel}"
        if self._platforms and platform not in self._platforms:
            raise ConfigError(f"{cards}. Add adapters.{platform}, or another channel.")
        named = {platform_of(person) for person in policy.everyone}
        if named - {platform, LOCAL} or (self._platforms and platform not in map(platform_of, policy.approvers)):
            raise ConfigError(f"{cards}, so name its approvers by their {platform} ids.")


def _quorum(rule: RuleSettings, policy: ApprovalSettings) -> int:
    return policy.quorum if rule.quorum is None else rule.quorum


def _applies(rule: RuleSettings, policy: ApprovalSettings, arguments: dict[str, Any]) -> bool:
    """A rule that cannot be worked out, as for an amount that is text, applies only if it is the stricter way."""
    expression = Expression(rule.when)
    if expression.names and expression.names.isdisjoint(arguments):
        return False
    try:
        return expression.holds(arguments)
    except FlowError:
        return _quorum(rule, policy) >= policy.quorum


def _check_rules(rules: list[RuleSettings], arguments: list[str] | None) -> None:
    for rule in rules:
        for name in Expression(rule.when).names:
            if arguments is not None and name not in arguments:
                raise ConfigError(
                    f'the rule "{rule.when}" reads "{name}", which is no argument. {suggest(name, arguments)}'
                )


def _gates(flow: Flow, bot_tools: Mapping[str, Tool]) -> Iterator[tuple[str, Gate]]:
    for path, placed in flow.descendants():
        if isinstance(placed.node, Approval):
            yield f"node:{path}", Gate(placed.node.settings, keys_in(placed.node.settings.ask), placed.where)
    for tool, where in (dict.fromkeys(bot_tools.values(), "") | dict(flow.all_tools())).items():
        if tool.policy:
            yield f"tool:{tool.name}", Gate(tool.policy, list(tool.spec.parameters.get("properties", {})), where, tool)
