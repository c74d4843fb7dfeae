"""The web console. It shows what `admin/` works out, and changes things only through its commands.

server.py         the HTTP server, its routes, and the endpoints for health and metrics
auth.py           login links, sessions, roles and CSRF tokens
forms.py          carries a form out once, and keeps what was typed if that fails
viewer.py         what staff who are not admins may see
rendering.py      PageRequest, and the Jinja2 set-up for templates/

overview.py       what needs attention, and the report
inbox.py          the open cases, and the page of one
colleagues.py     staff's names, and their notes under a card
conversations.py  the list, the search, and a transcript
timeline.py       puts a conversation's messages and events in order
customers.py      a customer's page
approvals.py      the requests, the page of one, and the audit record
spreadsheets.py   those as CSV
knowledge.py      gaps, answers, sources and documents
answers.py        the editor of an answer
playground.py     a chat with the bot
diagrams.py       lays out a flow's boxes and a chart's bars
"""
