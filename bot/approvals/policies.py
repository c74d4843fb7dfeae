"""Works out who may approve a request, how many of them must, and where its card goes."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...agents import Approval, Flow, FlowError, Tool
from ...agents.flow.edges import Expression
from ...agents.flow.state import DeclaredKey, check_types
from ...agents.flow.templates import keys_in
from ...agents.tools.registry import ToolRegistry
from ...agents.tools.tool import BadArguments
from ...config.addresses import LOCAL, is_group, platform_of
from ...config.errors import ConfigError, suggest
from ...config.schema.approvals import ApprovalSettings, RuleSettings
from ...config.schema.settings import Settings
from ...memory.records.approvals import ApprovalRequest
from . import draft_mode


@dataclass(frozen=True)
class Gate:
    """An approval node or a gated tool in the current profile.

    `own` holds the settings that it overrides, `arguments` the names that rules may read, and `where` its file and
    line.
    """

    own: ApprovalSettings
    arguments: list[str]
    where: str
    tool: Tool | None = None


class Policies:
    """The approval settings of every gate in a bot. Creating it checks them, and raises ConfigError for a mistake."""

    def __init__(
        self,
        settings: Settings,
        flow: Flow,
        tools: Mapping[str, Tool],
        registry: ToolRegistry,
        platforms: Collection[str],
    ) -> None:
        channel = settings.approvals.channel or settings.staff.channel
        self._defaults = settings.approvals.model_copy(update={"channel": channel})
        self._staff = settings.staff
        self._platforms = set(platforms) - {LOCAL}
        self._registry = registry
        flows = [flow, *filter(None, (entry.node.inner() for _, entry in flow.descendants()))]
        self._schema: dict[str, DeclaredKey] = {key: kind for inner in flows for key, kind in inner.schema.items()}
        self._gates: dict[str, list[Gate]] = {}
        for action, gate in _gates(flow, {**registry.single_tools, **tools}):
            self._gates.setdefault(action, []).append(gate)
            try:
                self._check(action, self._defaults.overridden_by(gate.own))
                _check_rules(gate.own.rules, gate.arguments)
            except ConfigError as error:
                raise ConfigError(error.problem, gate.where) from None
        known = [name for gates in self._gates.values() for gate in gates for name in gate.arguments]
        knows_all_arguments = known and not registry.servers
        _check_rules(self._defaults.rules, known if knows_all_arguments else None)

    def of(self, request: ApprovalRequest, needs_people: bool = False) -> ApprovalSettings:
        """Return the request's policy under the current config, with its rules applied.

        With `needs_people`, `quorum: 0` rules are left out.
        """
        policy = self._defaults.overridden_by(self._own_settings(request))
        self._check(request.action, policy)
        candidates: list[tuple[int, list[str]]] = []
        arguments = self._for_rules(request)
        for rule in policy.rules:
            holds = _holds(rule, arguments)
            if holds is None:  # it may apply, so it can raise the quorum, but never lowers it or names approvers
                candidates.append((max(_quorum(rule, policy), policy.quorum), []))
            elif holds and not (needs_people and rule.quorum == 0):
                candidates.append((_quorum(rule, policy), rule.approvers))
        if not candidates:
            return policy
        quorum, approvers = max(candidates, key=lambda candidate: (candidate[0], bool(candidate[1])))
        return policy.model_copy(update={"quorum": quorum, "approvers": approvers or policy.approvers})

    def for_card(self, request: ApprovalRequest) -> ApprovalSettings:
        """Return the policy for a request that has a card. People decide it, so its quorum is at least 1.

        If a rule approved an action whose outcome is then unknown, one approver may run it again.
        """
        policy = self.of(request, needs_people=not request.step)
        return policy if policy.quorum else policy.model_copy(update={"quorum": 1})

    def everyone_for(self, request: ApprovalRequest) -> list[str]:
        """Return the people and groups that may have a say in the request.

        The list is empty if nobody can decide it.
        """
        try:
            policy = self.for_card(request)
        except ConfigError:
            return []
        return [*policy.approvers, *policy.escalate_to]

    def unclear_rules(self, request: ApprovalRequest) -> list[str]:
        """Return the conditions of the rules that cannot be evaluated for the request's arguments."""
        rules = self._defaults.overridden_by(self._own_settings(request)).rules
        arguments = self._for_rules(request)
        return [rule.when for rule in rules if _holds(rule, arguments) is None]

    def _own_settings(self, request: ApprovalRequest) -> ApprovalSettings:
        """Return the settings of the request's gate, or those stored with the request if the gate is gone."""
        if request.action == draft_mode.ACTION:
            platforms = (platform_of(self._staff.channel or ""), LOCAL)
            readers = [person for person in self._staff.members if platform_of(person) in platforms]
            own: dict[str, Any] = {"approvers": readers, "channel": self._staff.channel, "quorum": 1, "rules": []}
            return ApprovalSettings.model_construct(**own)
        stored = ApprovalSettings.model_validate(request.policy)
        gates = self._gates_of(request)
        if gates and any(gate.own != gates[0].own for gate in gates):
            raise ConfigError(f"there are several tools named {request.title}, and their approvals have changed.")
        return gates[0].own if gates else stored

    def _gates_of(self, request: ApprovalRequest) -> list[Gate]:
        """Return the gates that the request may have come from.

        Nodes may have different tools of one name, so gates whose settings match the request's are preferred.
        """
        gates = self._gates.get(request.action, [])
        stored = ApprovalSettings.model_validate(request.policy)
        return [gate for gate in gates if gate.own.model_dump() == stored.model_dump()] or gates

    def _tool_of(self, request: ApprovalRequest) -> Tool | None:
        kind, _, name = request.action.partition(":")
        gates = self._gates_of(request)
        if kind != "tool" or len({gate.tool for gate in gates}) > 1:
            return None
        return gates[0].tool if gates else self._registry.tools().get(name)

    def _for_rules(self, request: ApprovalRequest) -> dict[str, Any]:
        """Return the request's arguments in the form in which rules read them."""
        tool = self._tool_of(request)
        if tool:
            with suppress(BadArguments):  # the tool has changed since
                return tool.for_rules(request.arguments)
        return request.arguments

    def validated(self, request: ApprovalRequest, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check edited arguments as the tool or the state schema would, and return them."""
        if request.action.startswith("node:"):
            check_types(self._schema, arguments)
        tool = self._tool_of(request)
        return tool.checked(arguments) if tool else arguments

    def actions(self) -> set[str]:
        """Return the actions that need approval, each as `tool:NAME` or `node:PATH`."""
        return set(self._gates)

    def everyone_named(self) -> set[str]:
        """Return every person and group that any approval setting names."""
        policies = [self._defaults, *(gate.own for gates in self._gates.values() for gate in gates)]
        return {person for policy in policies for person in policy.everyone}

    def _check(self, action: str, policy: ApprovalSettings) -> None:
        """Raise ConfigError if the policy is incomplete, or could never be met."""
        what = 'the {} "{}"'.format(*action.split(":", 1))
        if not policy.approvers:
            raise ConfigError(
                f'{what} needs approval, and has no approvers. Add approvals: {{approvers: ["slack:U…"]}}'
            )
        if bool(policy.escalate_after) != bool(policy.escalate_to):
            raise ConfigError(f"{what} has only one of escalate_after and escalate_to. Give both.")
        needs = [(_quorum(rule, policy), rule.approvers or policy.approvers) for rule in policy.rules]
        for quorum, people in [(policy.quorum, policy.approvers), *needs]:
            if quorum > len(set(people)) and not any(map(is_group, people)):
                raise ConfigError(f"{what} needs {quorum} approvers, and has fewer. Name more, or lower the quorum.")
        if self._platforms or policy.channel:
            self._check_channel(what, policy)

    def _check_channel(self, what: str, policy: ApprovalSettings) -> None:
        if not policy.channel:
            raise ConfigError(f"{what} needs a channel for its cards. Set approvals.channel or staff.channel.")
        platform = platform_of(policy.channel)
        cards = f"the cards of {what} go to {policy.channel}"
        if self._platforms and platform not in self._platforms:
            raise ConfigError(f"{cards}. Add adapters.{platform}, or another channel.")
        named = {platform_of(person) for person in policy.everyone}
        names_other_platform = bool(named - {platform, LOCAL})
        has_approver_there = platform in map(platform_of, policy.approvers)
        if names_other_platform or (self._platforms and not has_approver_there):
            raise ConfigError(f"{cards}, so name its approvers by their {platform} ids.")


def _quorum(rule: RuleSettings, policy: ApprovalSettings) -> int:
    return policy.quorum if rule.quorum is None else rule.quorum


def _holds(rule: RuleSettings, arguments: dict[str, Any]) -> bool | None:
    """Whether the rule applies to the arguments. Returns None if it cannot be evaluated, as for an amount in text."""
    expression = Expression(rule.when)
    if expression.names and expression.names.isdisjoint(arguments):
        return False
    try:
        return expression.holds(arguments, is_strict=True)
    except FlowError:
        return None


def _check_rules(rules: list[RuleSettings], arguments: list[str] | None) -> None:
    """Raise ConfigError if a rule reads a name that is not in `arguments`. None allows any name."""
    for rule in rules:
        for name in Expression(rule.when).names:
            if arguments is not None and name not in arguments:
                raise ConfigError(
                    f'the rule "{rule.when}" reads "{name}", which is no argument. {suggest(name, arguments)}'
                )


def _gates(flow: Flow, bot_tools: Mapping[str, Tool]) -> Iterator[tuple[str, Gate]]:
    """Yield each approval node and gated tool, with its action: `node:PATH` or `tool:NAME`."""
    for path, entry in flow.descendants():
        if isinstance(entry.node, Approval):
            yield f"node:{path}", Gate(entry.node.settings, keys_in(entry.node.settings.ask), entry.where)
    where_by_tool = dict.fromkeys(bot_tools.values(), "") | dict(flow.all_tools())
    for tool, where in where_by_tool.items():
        if tool.policy:
            arguments = list(tool.spec.parameters.get("properties", {}))
            yield f"tool:{tool.name}", Gate(tool.policy, arguments, where, tool)
