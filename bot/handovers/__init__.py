"""Passes a conversation to staff, and keeps it before them until it is closed.

buttons.py          what staff's presses on its card do
rating.py           the customer's press after Resolve
deadlines.py        reminds, escalates, wakes and closes when the time has come
lifecycle.py        opens and closes a hand-over, and notes who has written
edited_messages.py  keeps the new text of an edited message for staff
forwarding.py       posts the customer's messages and files under its card
updates.py          stores a change, and shows it on the card and to webhooks
correcting.py       the form that corrects the customer's facts
known.py            the customer's facts and earlier conversations on the card
briefing.py         what staff are told of the conversation so far
proposing.py        proposes what resolved a hand-over, or solved a thread, as a saved answer
saving.py           the form that saves a reply as an answer, and who may get that
cards.py            what its card shows, and the other forms that the card opens
schedule.py         when each deadline falls, and who is mentioned
"""
