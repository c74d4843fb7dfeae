"""The way out: a reply becomes an outbox row, and the row becomes a post.

replies.py      stores a message to the customer, in the outbox and in the history
streaming.py    shows an answer while it is written
file_copies.py  copies a customer's file to staff
sender.py       OutboxSender: sends each row once and in order, through any outage
"""
