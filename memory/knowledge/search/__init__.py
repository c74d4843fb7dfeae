"""Turns a question into ranked passages.

hybrid.py    combines keywords, vectors and the conversation, and decides whether to decline
ranking.py   the arithmetic of scores
corpus.py    the passages that one audience may see, in memory
excerpts.py  widens the best passages with the text around them
"""
