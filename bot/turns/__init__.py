"""A turn: an inbox row becomes a run of the flow, with saved steps and replies.

crash_guard.py  dead-letters an event that keeps crashing the bot
runner.py       TurnRunner: runs the flow for one event
recorder.py     the turn's transactions: begin, save each step with its effects, and end
look_ups.py     the queries of those transactions that share a round trip
ending.py       stores how a turn ended: its reply, or silence, or a person
intake.py       gathers the whole of a message before its turn begins
files.py        fetches and reads attached files
debounce.py     joins a question that was typed as several messages, and starts its turn over
screening.py    handles a message without the flow: a block, a pause, a takeover, a request for a person
overheard.py    what is written near the bot and not to it
escalation.py   when the bot fetches or offers a person
remembering.py  the asker's facts and past, and the facts that a turn keeps
suggestions.py  drafts a reply for staff
middleware.py   rate limiting and the cache, as hooks
feedback.py     the buttons under an answer, and what the asker says of it
cancel.py       ends a run that an admin has cancelled
"""
