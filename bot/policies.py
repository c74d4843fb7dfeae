"""Who may approve what, and where the card goes."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..adapters.local import PLATFORM as LOCAL
from ..agents import Agent, Approval, Flow, Tool
from ..config.errors import ConfigError
from ..config.fields import platform_of
from ..config.schema import ApprovalSettings, Settings
from ..memory.approvals import Request


class Policies:
    def __init__(self, settings: Settings, flow: Flow, tools: Mapping[str, Tool], platforms: Collection[str]) -> None:
        channel = settings.approvals.channel or settings.staff.channel
        self._defaults = settings.approvals.model_copy(update={"channel": channel})
        self._platforms = set(platforms) - {LOCAL}
        self._own: dict[str, list[ApprovalSettings]] = {}
        for action, own, where in _gated(flow, tools):
            self._own.setdefault(action, []).append(own)
            try:
                self._check(action, self._defaults.overridden_by(own))
            except ConfigError as error:
                raise ConfigError(error.problem, where) from None

    def of(self, request: Request) -> ApprovalSettings:
        """As the bot is set up now, so that an approver who was removed since the request no longer counts."""
        declared = self._own.get(request.action, [])
        own = declared[0] if len(declared) == 1 else ApprovalSettings.model_validate(request.policy)
        policy = self._defaults.overridden_by(own)
        self._check(request.action, policy)
        return policy

    def everyone_named(self) -> set[str]:
        policies = [self._defaults, *(own for declared in self._own.values() for own in declared)]
        return {person for policy in policies for person in policy.approvers}

    def _check(self, action: str, policy: ApprovalSettings) -> None:
        what = 'the {} "{}"'.format(*action.split(":", 1))
        if not policy.approvers:
            raise ConfigError(
                f'{what} needs approval, and has no approvers. Add approvals: {{approvers: ["slack:U…"]}}'
            )
        if not self._platforms and not policy.channel:
            return
        if not policy.channel:
            raise ConfigError(f"{what} needs a channel for its cards. Set approvals.channel or staff.channel.")
        platform = platform_of(policy.channel)
        if self._platforms and platform not in self._platforms:
            raise ConfigError(
                f"the cards of {what} go to {policy.channel}. Add adapters.{platform}, or another channel."
            )
        platforms = {platform_of(person) for person in policy.approvers}
        if platforms - {platform, LOCAL} or (self._platforms and platform not in platforms):
            raise ConfigError(
                f"the cards of {what} go to {policy.channel}, so name its approvers by their {platform} ids."
            )


def _gated(flow: Flow, bot_tools: Mapping[str, Tool]) -> Iterator[tuple[str, ApprovalSettings, str]]:
    toolsets: list[tuple[Mapping[str, Any], str]] = [(bot_tools, ""), (flow.tools, flow.where)]
    for path, placed in flow.descendants():
        toolsets.append((placed.tools, placed.where))
        if isinstance(placed.node, Agent | Flow):
            toolsets.append((placed.node.tools, placed.where))
        if isinstance(placed.node, Approval):
            yield f"node:{path}", placed.node.settings, placed.where
    for tool, where in {tool: where for tools, where in toolsets for tool in tools.values()}.items():
        if tool.policy:
            yield f"tool:{tool.name}", tool.policy, where
