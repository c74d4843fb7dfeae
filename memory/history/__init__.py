"""What was said in conversations.

transcript.py   adds messages, and reads the window
browse.py       pages of conversations and documents, for the console
word_index.py   the full-text index, for the console's search
imports.py      adds the messages of old chats
episodes.py     a person's earlier conversations, and the records of how each went
long_term.py    what lies beyond the window: vectors, summaries and resets
lines.py        a stored message, as those read it

recall.py       searches a person's older messages
ranking.py      scores them
dates.py        finds the dates that a question names
blocks.py       the format of recall's index
block_store.py  stores that index
"""
