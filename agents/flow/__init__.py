"""The engine that defines, checks and runs flows.

A run is never kept in memory while it waits. To resume it, the flow is walked again from START. A step that the
journal holds gives its saved result, and the first steps that it lacks are run.

What a flow is:

graph.py         Flow: named nodes, and the edges between them
node.py          Node, the base class of all that a flow runs
edges.py         edges, their conditions, and which nodes they connect
keywords.py      the keywords of a node, as a type
checks.py        finds a flow's mistakes before it runs
drawing.py       a flow as text, Mermaid or JSON

How it runs:

run.py           Run: one execution, with its Services and its Conversation
scheduler.py     decides which node runs next
branches.py      the state of a branch, and how branches join and merge
visit.py         runs one node, with its hooks, timeout and retries
once.py          guards the steps that must not happen twice
in_flight.py     tracks work that a timeout could not stop
journal.py       a run's saved steps, and the one way to wait for a person
deadlines.py     timeouts, and cancelling a run
threads.py       runs users' functions, whether async or plain

What a node works with:

context.py       `ctx`, which each node, tool and hook is given
session.py       `ctx.session`, which lasts from turn to turn
asking_first.py  tells whether a function could act twice because it pauses
facts.py         `ctx.facts`, which last from one conversation to the next
waiting.py       `ctx.ask` and `ctx.wait`
dependencies.py  opens and closes `ctx.deps`
subjects.py      shows a tool call to the customer
scope.py         what a node inherits from the flows around it
state.py         the state as JSON, and its schema
reply.py         a reply, with its origin, outcome and sources
hooks.py         functions around a turn, a node, a model call or a tool call
templates.py     text with `{key}` from the state
errors.py        the ways in which a step can end without a result
"""
