"""What was said in conversations.

transcript.py  adds messages, and reads the window
long_term.py   what lies beyond the window: older messages, imported chats, summaries and resets
recall.py      searches a person's older messages
browse.py      pages of conversations and documents, for the console
"""
