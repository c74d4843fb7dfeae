"""The way out: a reply becomes an outbox row, and the row becomes a post.

replies.py    stores a message to the customer, in the outbox and in the history
streaming.py  shows an answer while it is written
sender.py     OutboxSender: sends each row once and in order, through any outage
"""
