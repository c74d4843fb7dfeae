"""Passes a conversation to staff.

lifecycle.py  opens a hand-over, forwards the customer's messages, and acts on its deadlines
cards.py      what its card shows, and the forms that the card opens
buttons.py    what a press on its card does
"""
