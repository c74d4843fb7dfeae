"""A turn: an inbox row becomes a run of the flow, with saved steps and replies.

crash_guard.py  dead-letters an event that keeps crashing the bot
runner.py       TurnRunner: runs the flow for one event
recorder.py     the turn's transactions: begin, save each step with its effects, and end
debounce.py     joins a question that was typed as several quick messages
screening.py    handles a message without the flow: a block, a pause, a takeover, a request for a person
middleware.py   rate limiting and the cache, as hooks
feedback.py     the buttons under an answer
cancel.py       ends a run that an admin has cancelled
"""
