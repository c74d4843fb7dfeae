"""Every fixed sentence and label that customers see. The `wording` section of the config replaces them by name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Protocol

from . import languages


class Reader(Protocol):
    """Someone who is told a sentence. `language` is a code such as `de`, or empty if it is not known."""

    @property
    def language(self) -> str: ...


@dataclass(eq=False)
class OwnSentences:
    """The sentences that an operator has written, by name. Those in `general` serve for every language."""

    general: Mapping[str, str] = field(default_factory=dict[str, str])
    by_language: Mapping[str, Mapping[str, str]] = field(default_factory=dict[str, Mapping[str, str]])
    _built: dict[str, "Wording"] = field(default_factory=dict[str, "Wording"])

    def wording(self, language: str) -> "Wording":
        """Return the sentences for a language. The operator's own come before the shipped translation."""
        if language not in self._built:
            sentences = {**languages.table(language, "wording"), **self.general, **self.by_language.get(language, {})}
            self._built[language] = Wording(**sentences, own=self)
        return self._built[language]


@dataclass(frozen=True)
class Wording:
    """A bot's sentences in one language. Code reads them from `settings.wording.to(customer)`."""

    not_covered: str = (
        "Our documents do not cover that, and I don't want to guess. A person on our team can help with it."
    )
    rest_not_covered: str = "Our documents do not cover the rest. A person on our team can help with it."
    closest: str = "This is the closest that I found in our documents:"
    closest_in_outage: str = "I can't write an answer just now. This is the closest that I found in our documents:"
    offer_person: str = "If that does not answer it, a person on our team can help."
    no_other_answer: str = (
        "Sorry that it did not help. I have nothing better, but a person on our team can look into it."
    )
    model_down: str = "Sorry, I can't answer that just now. Please try again in a few minutes."
    done_without_model: str = (
        "I have acted on your request, but can't write a full answer just now. No need to ask again."
    )
    unsure: str = "I could not find an answer that I am sure of. A person on our team can help with it."
    greeting: str = "Hello! What can I help you with?"
    thanks: str = "You're welcome!"
    upset: str = "I'm sorry about this. Tell me what went wrong, and I'll try to help."
    failed: str = "Sorry, something went wrong on our side, and I couldn't finish that."
    too_long: str = "That message is over my limit of {limit} characters. Please send a shorter one."
    too_fast: str = "You are over the limit of {limit} questions a minute. Please wait a moment, and ask again."
    too_many_calls: str = (
        "That needs more than my limit of {limit} actions for one message. Please ask for less at a time."
    )
    too_many_requests: str = (
        "You have reached my limit of {limit} open requests, so I have not sent this one. Please ask later."
    )
    too_many_handovers: str = (
        "Our team already has {limit} open conversations of yours, which is my limit. Please write in one."
    )
    too_many_erasures: str = "You have reached my limit of {limit} erasures a day. Ask again tomorrow, or ask our team."
    attachment: str = "I could not read {files}. Please put what matters in text."
    paused: str = "I can't answer just now. Please try again later."
    retracted: str = "Our team has withdrawn this answer, because it was not right."

    waiting: str = "I've sent your request to our team for approval, and will tell you here as soon as it is decided."
    drafted: str = "Someone on our team is checking my answer. You will get it here."
    approved: str = "Your request was approved."
    to_approve_again: str = "Your request has to be approved once more. I'll tell you here as soon as it is decided."
    approved_during_pause: str = (
        "Your request was approved, but has to wait a little. I'll tell you here when it is done."
    )
    carried_out: str = "Your request was approved, and has been carried out."
    rejected: str = "Your request was not approved."
    withdrawn: str = "You have withdrawn your request."
    expired: str = "Nobody decided on your request in time, so it has expired. You can ask again."
    already_waiting: str = "That request is already waiting for approval. I'll tell you as soon as it is decided."
    still_waiting: str = "Your request is still waiting for approval. I'll tell you here as soon as it is decided."
    cancelled: str = "Your request could not be completed, and our team has cancelled it."
    edited: str = "Our team changed your request before approving it."
    note: str = "A note from our team: {note}"
    not_your_request: str = "Only the person who asked can withdraw this request."
    too_late_to_withdraw: str = "This request is already decided, and can no longer be withdrawn."
    checking: str = "Your request was approved, and our team is checking that it went through. I'll tell you here."
    already_done: str = "This has been done, so there is no need to ask for it again: {actions}."
    not_done: str = "Sorry, this could not be carried out: {actions}."
    maybe_done: str = "This may have gone through, and our team has been asked to check: {actions}."
    rest_failed: str = "Something went wrong on our side after that, and I could do no more."
    rest_cancelled: str = "Our team has stopped anything further."
    lost_in_restore: str = (
        "Sorry, we had to restore our records, and lost what you were still waiting for here. Please ask again."
    )
    more_to_come: str = "Another part of it is still waiting."

    about: str = "Request: {request}"
    done: str = "This has been done: {actions}."
    confirmed: str = "Confirmed"
    not_confirmed: str = "Not confirmed"
    declined: str = "All right, I have not done it."
    confirmation_expired: str = "You did not confirm in time, so I have not done it. You can ask again."
    confirm_above: str = "Please use the buttons above to confirm it, or not."
    confirmed_during_pause: str = "Thank you. It has to wait a little, and I'll tell you here when it is done."
    choose: str = "Please choose one of: {choices}."
    unanswered: str = "I didn't get an answer, so I have stopped here. Write again whenever you like."
    one_at_a_time: str = "I'll come to that as soon as my question above is answered."
    not_your_question: str = "That is for the person who asked."
    question_closed: str = "That question is no longer open."

    handed_over: str = "I've passed this on to our team. A person will answer you here."
    out_of_hours: str = (
        "I've passed this on to our team. They are away now, and back on {opens}. They will answer you here."
    )
    already_handed_over: str = "Our team already has this, and will answer you here."
    still_trying: str = "I have not reached our team yet. I'll keep trying, and tell you here."
    not_handed_over: str = "Sorry, I could not reach our team. Please try again later, or contact us another way."
    handover_closed: str = (
        "This has been quiet for a long time, so it is now closed. Ask for a person again if you need one."
    )
    ask_person: str = "Would you like a person on our team to look at this?"
    no_person: str = "Sorry, I can't bring a person into this chat. Please contact us another way."
    resolved: str = "Our team has marked this as resolved. If it is not, just say so."
    ask_rating: str = "How did we do?"
    closed_without_reply: str = (
        "We have not heard back from you, so we have closed this. If you still need help, write here again."
    )
    from_staff: str = "From {name} on our team:"
    feedback_thanks: str = "Thank you for telling us."

    help: str = (
        "Mention me, or send me a direct message, and I'll answer.\n"
        "/sayso memory      what I keep about you\n"
        "/sayso reset       start afresh\n"
        "/sayso forget me   erase all that I keep about you"
    )
    nothing_kept: str = "I keep no messages of yours."
    kept: str = "I keep {count} messages of yours, with my answers, since {since}. The latest:"
    kept_facts: str = "What I have noted about you:"
    how_to_remove_fact: str = "To remove a note, use /sayso memory remove TOPIC, or /sayso memory remove all."
    no_such_fact: str = "I have no note of yours on that topic. /sayso memory lists them."
    facts_removed: str = "Notes removed: {count}. Your messages stay, until you use /sayso forget me."
    kept_for: str = "Each is erased after {days} days."
    kept_choices: str = (
        "/sayso reset makes me start afresh, and /sayso forget me erases it all. Our team can export it for you."
    )
    reset: str = "Starting afresh: I will no longer use what you said before. To erase it too, use /sayso forget me."
    how_to_forget: str = "To erase all that I keep about you, for good, use /sayso forget me."
    confirm_forget: str = "This erases all that I keep about you, for good, and ends anything that you are waiting for."
    only_for_you: str = "I'll show that only to you."
    erased_by_staff: str = "Our team has erased your data, which also ends what you were waiting for here."
    kept_until_settled: str = (
        "Kept for now: requests that are being carried out, or whose outcome is unknown ({count}). "
        "Each is erased as soon as it is settled."
    )
    out_of_reach: str = (
        "Kept: audit rows, without the person and any text, the bare ids of messages, and hashes that name nobody. "
        "Out of reach: the conversation on the chat platform, backups outside the bot's folder, logs and traces, the "
        "model's provider, systems that tools wrote to, and whatever other people quoted."
    )

    helpful_label: str = "Helpful"
    not_helpful_label: str = "Not helpful"
    person_label: str = "Talk to a person"
    withdraw_label: str = "Withdraw"
    confirm_label: str = "Confirm"
    cancel_label: str = "Cancel"
    good_label: str = "Good"
    bad_label: str = "Bad"
    forget_label: str = "Erase my data"
    show_label: str = "Show me"
    source_label: str = "Source"

    own: OwnSentences = field(default_factory=OwnSentences, compare=False, repr=False)

    def to(self, reader: Reader) -> "Wording":
        """Return the sentences in this person's language, as far as there are any."""
        return self.in_language(reader.language)

    def in_language(self, language: str) -> "Wording":
        return self.own.wording(language)

    def named(self, sentence: str, request: str) -> str:
        """Return a sentence with a second line that names the request which it is about, if that has a name."""
        if not (sentence and request):
            return sentence
        return f"{sentence}\n{filled(self.about, request=request)}"

    def refusal(self, action: str) -> str:
        """Return the sentence for why a gated step did not run. `action` is `reject`, `timeout` or `waiting`."""
        return {"reject": self.rejected, "timeout": self.expired, "waiting": self.already_waiting}[action]

    def decision(self, status: str) -> str:
        """Return the sentence for a decision, which is sent if the resumed run says nothing itself."""
        return {
            "approve": self.approved,
            "again": self.approved,
            "done": self.carried_out,
            "reject": self.rejected,
            "withdraw": self.withdrawn,
            "timeout": self.expired,
            "cancel": self.cancelled,
        }[status]

    @property
    def own_source_label(self) -> str:
        """The operator's label for sources. Empty for the default, which adapters also write in the plural."""
        return "" if self.source_label == Wording.source_label else self.source_label


DEFAULTS: dict[str, str] = {each.name: each.default for each in fields(Wording) if isinstance(each.default, str)}

_BLANK = re.compile(r"\{(\w*)\}")


def blanks_in(sentence: str) -> set[str]:
    """Return the names of the `{blank}` placeholders in a sentence."""
    return set(_BLANK.findall(sentence))


def filled(sentence: str, **values: object) -> str:
    """Replace each `{blank}` in the sentence by its value. Unlike `str.format`, this leaves other braces alone."""
    return _BLANK.sub(lambda blank: str(values[blank[1]]), sentence)
