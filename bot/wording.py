"""The fixed sentences that the bot says to customers."""

from ..agents import wording

WAITING = "I've sent your request to our team for approval, and will tell you here as soon as it is decided."
EDITED = "Our team changed your request before approving it."
NOTE = "A note from our team: {note}"
NOT_YOUR_REQUEST = "Only the person who asked can withdraw this request."
TOO_LATE_TO_WITHDRAW = "This request is already decided, and can no longer be withdrawn."
CHECKING = "Your request was approved, and our team is checking that it went through. I'll tell you here."
FAILED = "Sorry, something went wrong on our side, and I couldn't finish that."
TOO_LONG = "That message is over my limit of {limit:,} characters. Please send a shorter one."
TOO_FAST = "You are over the limit of {limit} questions a minute. Please wait a moment, and ask again."
MORE_TO_COME = "Another part of it is still waiting."
ONE_AT_A_TIME = "I'll come to that as soon as my question above is answered."
NOT_YOUR_QUESTION = "That question is for the person who asked."
QUESTION_CLOSED = "That question is no longer open."

# For when a decision resumes a run that then says nothing itself.
DECISIONS = {
    "approve": "Your request was approved.",
    "again": "Your request was approved.",
    "done": "Your request was approved, and has been carried out.",
    "reject": wording.REJECTED,
    "withdraw": wording.WITHDRAWN,
    "timeout": wording.EXPIRED,
    "cancel": wording.CANCELLED,
}
