"""The web console. It shows what `admin/` works out, and changes things only through its commands.

server.py      the HTTP server, its routes, and the endpoints for health and metrics
auth.py        login links, sessions and CSRF tokens
pages.py       Overview, Conversations and Approvals
knowledge.py   the Knowledge page
playground.py  the Playground page
rendering.py   PageRequest, and the Jinja2 set-up for templates/
diagrams.py    lays out a flow's boxes and a chart's bars
"""
