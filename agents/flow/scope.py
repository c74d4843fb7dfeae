"""What a node inherits from the flows around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from ...config.schema.graph import NodeOptions
from .hooks import Hooks, nested
from .state import DeclaredKey, Schema

if TYPE_CHECKING:
    from ..tools.tool import Tool
    from .edges import Edge
    from .graph import Flow, NodeEntry


@dataclass(frozen=True, eq=False)
class Scope:
    """The tools, hooks and options that apply at one point in a flow. Runs share it."""

    tools: Mapping[str, "Tool"]
    hooks: Hooks
    outputs: frozenset[str]
    """The state keys that nodes write for later agents to read."""
    schema: Schema = field(default_factory=dict[str, DeclaredKey])
    names: tuple[str, ...] = ()
    options: NodeOptions = field(default_factory=cache(NodeOptions))
    params: Mapping[str, Any] = field(default_factory=dict[str, Any])
    uses_rag: bool | None = None
    agents_retrieve: bool = True
    uses_mcp: bool | None = None
    mcp_tools: frozenset[str] | None = None
    edges: Sequence["Edge"] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict[str, str])
    """The descriptions of the nodes that `edges` lead to, by name."""
    is_last: bool = True
    """True if nothing runs after this node, so that its `response` is the reply."""
    is_candidate: bool = False
    """True under a Judge, where the node's output may still be discarded."""
    earlier_candidates: tuple[str, ...] = ()
    """The paths of the candidates that the Judge has already scored."""
    once: bool = False
    grants: tuple[dict[str, Any], ...] = ()
    """The approved requests that allow this visit, outermost first."""
    outer_actions: frozenset[str] = frozenset()
    """The actions that a flow further out has an edge for."""

    def inside(self, flow: "Flow") -> Self:
        """Return this scope with a flow's own tools, schema and hooks added."""
        if not (flow.tools or flow.schema or flow.hooks):
            return self
        tools = {**self.tools, **flow.tools}
        schema = {**self.schema, **flow.schema}
        return replace(self, tools=tools, schema=schema, hooks=nested(self.hooks, flow.hooks))

    def behind(self, grants: tuple[dict[str, Any], ...]) -> Self:
        """Return this scope for a visit that these approvals have allowed. Such a visit is a `once` step."""
        if grants:
            return replace(self, once=True, grants=self.grants + grants)
        return self

    def at(self, flow: "Flow", entry: "NodeEntry") -> "Scope":
        """Return the scope of one node of `flow`, given that this is the scope of `flow` itself."""
        options = entry.options
        edges = flow.edges_from(entry.name)
        # A node inside another can only narrow what that one may call.
        uses_mcp = (self.uses_mcp, options.uses_mcp, options.mcp_tools and True)
        mcp_switches = [uses for uses in uses_mcp if isinstance(uses, bool)]
        mcp_allowlists = [frozenset(names) for names in (self.mcp_tools, options.mcp_tools) if names is not None]
        uses_rag = self.uses_rag if options.uses_rag is None else options.uses_rag
        return replace(
            self,
            tools={**self.tools, **entry.tools},
            hooks=nested(self.hooks, entry.hooks),
            names=(*self.names, entry.name) if entry.name else self.names,
            options=options,
            params={**self.params, **options.params},
            uses_rag=uses_rag,
            agents_retrieve=options.uses_rag or (self.agents_retrieve and not flow.has_rag_node),
            uses_mcp=all(mcp_switches) if mcp_switches else None,
            mcp_tools=mcp_allowlists[0].intersection(*mcp_allowlists) if mcp_allowlists else None,
            edges=edges,
            descriptions={edge.target: flow.description_of(edge.target) for edge in edges},
            is_last=self.is_last and flow.is_last(entry.name),
            once=self.once or flow.is_once(entry.name),
            outer_actions=self.outer_actions.union(*(edge.actions for edge in edges)),
        )
