"""Every fixed sentence and label that customers see. The `wording` section replaces them by their lower-case names."""

import re
import string
from collections.abc import Mapping

from .errors import suggest
from .fields import wrong_key

NOT_COVERED = "Our documents do not cover that, and I don't want to guess. A person on our team can help with it."
MODEL_DOWN = "Sorry, I can't answer that just now. Please try again in a few minutes."
DONE_WITHOUT_MODEL = "I have acted on your request, but can't write a full answer just now. No need to ask again."
UNSURE = "I could not find an answer that I am sure of. A person on our team can help with it."
GREETING = "Hello! What can I help you with?"
THANKS = "You're welcome!"
FAILED = "Sorry, something went wrong on our side, and I couldn't finish that."
TOO_LONG = "That message is over my limit of {limit} characters. Please send a shorter one."
TOO_FAST = "You are over the limit of {limit} questions a minute. Please wait a moment, and ask again."
TOO_MANY_CALLS = "That needs more than my limit of {limit} actions for one message. Please ask for less at a time."
TOO_MANY_REQUESTS = "You have reached my limit of {limit} open requests, so I have not sent this one. Please ask later."
TOO_MANY_HANDOVERS = "Our team already has {limit} open conversations of yours, which is my limit. Please write in one."
TOO_MANY_ERASURES = "You have reached my limit of {limit} erasures a day. Ask again tomorrow, or ask our team."
ATTACHMENT = "I can't read attachments. Please put what matters in text."
PAUSED = "I can't answer just now. Please try again later."
RETRACTED = "Our team has withdrawn this answer, because it was not right."

WAITING = "I've sent your request to our team for approval, and will tell you here as soon as it is decided."
DRAFTED = "Someone on our team is checking my answer. You will get it here."
APPROVED = "Your request was approved."
TO_APPROVE_AGAIN = "Your request has to be approved once more. I'll tell you here as soon as it is decided."
APPROVED_DURING_PAUSE = "Your request was approved, but has to wait a little. I'll tell you here when it is done."
CARRIED_OUT = "Your request was approved, and has been carried out."
REJECTED = "Your request was not approved."
WITHDRAWN = "You have withdrawn your request."
EXPIRED = "Nobody decided on your request in time, so it has expired. You can ask again."
ALREADY_WAITING = "That request is already waiting for approval. I'll tell you as soon as it is decided."
STILL_WAITING = "Your request is still waiting for approval. I'll tell you here as soon as it is decided."
CANCELLED = "Your request could not be completed, and our team has cancelled it."
EDITED = "Our team changed your request before approving it."
NOTE = "A note from our team: {note}"
NOT_YOUR_REQUEST = "Only the person who asked can withdraw this request."
TOO_LATE_TO_WITHDRAW = "This request is already decided, and can no longer be withdrawn."
CHECKING = "Your request was approved, and our team is checking that it went through. I'll tell you here."
ALREADY_DONE = "This has been done, so there is no need to ask for it again: {actions}."
NOT_DONE = "Sorry, this could not be carried out: {actions}."
MAYBE_DONE = "This may have gone through, and our team has been asked to check: {actions}."
REST_FAILED = "Something went wrong on our side after that, and I could do no more."
REST_CANCELLED = "Our team has stopped anything further."
LOST_IN_RESTORE = (
    "Sorry, we had to restore our records, and lost what you were still waiting for here. Please ask again."
)
MORE_TO_COME = "Another part of it is still waiting."

CHOOSE = "Please choose one of: {choices}."
UNANSWERED = "I didn't get an answer, so I have stopped here. Write again whenever you like."
ONE_AT_A_TIME = "I'll come to that as soon as my question above is answered."
NOT_YOUR_QUESTION = "That is for the person who asked."
QUESTION_CLOSED = "That question is no longer open."

HANDED_OVER = "I've passed this on to our team. A person will answer you here."
OUT_OF_HOURS = "I've passed this on to our team. They are away now, and back on {opens}. They will answer you here."
ALREADY_HANDED_OVER = "Our team already has this, and will answer you here."
STILL_TRYING = "I have not reached our team yet. I'll keep trying, and tell you here."
NOT_HANDED_OVER = "Sorry, I could not reach our team. Please try again later, or contact us another way."
HANDOVER_CLOSED = "This has been quiet for a long time, so it is now closed. Ask for a person again if you need one."
FROM_STAFF = "From {name} on our team:"
FEEDBACK_THANKS = "Thank you for telling us."

HELP = """Mention me, or send me a direct message, and I'll answer.
/sayso memory      what I keep about you
/sayso reset       start afresh
/sayso forget me   erase all that I keep about you"""
NOTHING_KEPT = "I keep no messages of yours."
KEPT = "I keep {count} messages of yours, with my answers, since {since}. The latest:"
KEPT_FOR = "Each is erased after {days} days."
KEPT_CHOICES = "/sayso reset makes me start afresh, and /sayso forget me erases it all. Our team can export it for you."
RESET = "Starting afresh: I will no longer use what you said before. To erase it too, use /sayso forget me."
HOW_TO_FORGET = "To erase all that I keep about you, for good, use /sayso forget me."
ERASED_BY_STAFF = "Our team has erased your data, which also ends what you were waiting for here."
KEPT_UNTIL_SETTLED = (
    "Kept for now: requests that are being carried out, or whose outcome is unknown ({count}). "
    "Each is erased as soon as it is settled."
)
OUT_OF_REACH = (
    "Kept: audit rows, without the person and any text, the bare ids of messages, and hashes that name nobody. "
    "Out of reach: the conversation on the chat platform, backups outside the bot's folder, logs and traces, the "
    "model's provider, systems that tools wrote to, and whatever other people quoted."
)

HELPFUL_LABEL = "Helpful"
NOT_HELPFUL_LABEL = "Not helpful"
PERSON_LABEL = "Talk to a person"
WITHDRAW_LABEL = "Withdraw"
SOURCE_LABEL = "Source"

DEFAULTS = {name.lower(): text for name, text in globals().items() if name.isupper()}
LONGEST_LABEL = 60

REFUSALS = {"reject": REJECTED, "timeout": EXPIRED, "waiting": ALREADY_WAITING}
# For when a decision resumes a run that then says nothing itself.
DECISIONS = {
    "approve": APPROVED,
    "again": APPROVED,
    "done": CARRIED_OUT,
    "reject": REJECTED,
    "withdraw": WITHDRAWN,
    "timeout": EXPIRED,
    "cancel": CANCELLED,
}


def _blanks(text: str) -> set[str]:
    return set(re.findall(r"\{(\w*)\}", text))


def checked(given: dict[str, str]) -> dict[str, str]:
    for name, text in given.items():
        if name not in DEFAULTS:
            raise wrong_key(name, f"there is no such sentence. {suggest(name, DEFAULTS)}")
        if name.endswith("_label") and len(text) > LONGEST_LABEL:
            raise wrong_key(name, f"a label can have {LONGEST_LABEL} characters. Shorten it")
        if unknown := _blanks(text) - _blanks(DEFAULTS[name]):
            raise wrong_key(name, f"this sentence has no {{{min(unknown)}}}. It is: {DEFAULTS[name]}")
    return given


def _blank(name: str) -> str:
    """A pattern for a blank's value. A name is bounded, since customers can repeat the word before it at will."""
    return f"(?P<{name}>.{{1,100}})" if name in ("name", "limit", "count", "days") else f"(?P<{name}>.{{1,4000}})"


def reworded(text: str, own: Mapping[str, str]) -> str:
    """With each fixed sentence in it replaced by the operator's."""
    for name, replacement in own.items():
        if not name.endswith("_label"):
            pieces = string.Formatter().parse(DEFAULTS[name])
            pattern = "".join(re.escape(fixed) + (_blank(blank) if blank else "") for fixed, blank, *_ in pieces)
            text = re.sub(
                pattern, lambda found, new=replacement: re.sub(r"\{(\w+)\}", lambda b: found[b[1]], new), text
            )
    return text


def relabelled(label: str, own: Mapping[str, str]) -> str:
    return next((new for name, new in own.items() if name.endswith("_label") and DEFAULTS[name] == label), label)
