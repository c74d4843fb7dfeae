"""Short ways to write the flows under test."""

import asyncio

from sayso.agents import Flow


def flow_of(nodes, *edges, **settings):
    """A node may be (node, options). An edge is "a,b > c,d", then perhaps an action and a condition."""
    flow = Flow(**settings)
    for name, node in nodes.items():
        node, options = node if isinstance(node, tuple) else (node, {})
        flow.node(name, node, **options)
    for edge in edges:
        ends, *rest = edge if isinstance(edge, tuple) else (edge,)
        sources, targets = (side.strip().split(",") for side in ends.split(">"))
        flow.edge(sources, targets, *rest)
    return flow


def setting(action=None, after=0, log=None, **values):
    async def node(ctx):
        await asyncio.sleep(after)
        ctx.state.update(values)
        if log is not None:
            log.append(ctx.node)
        return action

    return node


async def count(state):
    state["n"] = state.get("n", 0) + 1
