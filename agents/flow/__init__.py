"""The engine.

A run is never kept in memory while it waits. To resume it, the flow is walked again from START: a step
that the journal holds gives its saved result, and the first ones that it lacks are run.

graph.py builds a flow and checks.py checks it. scheduler.py decides what runs next, with joins.py and
branch.py. visit.py runs one node, and once.py guards the steps that must not repeat.
"""
