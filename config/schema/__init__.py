"""The sections of config.yaml, as pydantic models. Their descriptions are the text of docs/config.md.

settings.py       the top level, with `llm`, `memory`, `http` and `limits`
graph.py          `agent`, `graph`, nodes and edges, and the file as a whole
approvals.py      `approvals`
staff.py          `staff`, `channels` and `access`
rag.py            `rag`
mcp.py            `mcp`
observability.py  `health`, `middleware` and `observability`
providers.py      what is known of each model provider
fields.py         the kinds of value that settings are made of
validation.py     turns pydantic's errors into messages that name the line and the fix
"""
