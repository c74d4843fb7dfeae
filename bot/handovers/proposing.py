"""Proposes to staff, as a saved answer, what resolved a hand-over or solved a forum's thread."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from ...config.addresses import channel_of, is_playground
from ...config.schema.settings import Settings
from ...memory.masking import masked
from ...memory.messages import Incoming
from ...memory.queues import outbox
from ...memory.records import flags, proposals, saved_answers
from ...memory.records.handovers import Handover
from ...memory.records.proposals import Proposal
from . import saving
from .cards import fitted


def from_handover(connection: Connection, handover: Handover) -> None:
    """Propose staff's replies in a hand-over that has been resolved, unless they have saved them already."""
    if not (handover.question and handover.answer) or handover.is_saved or is_playground(handover.place):
        return
    details = saving.details_in(connection, handover, f"{handover.question}\n{handover.answer}")
    proposal = Proposal(
        handover.conversation,
        handover.link,
        fitted(handover.question),
        fitted(handover.answer),
        saving.own_scope(handover),
        saving.may_be_for_everyone(handover, details),
        [handover.customer.id, handover.id],
    )
    proposals.add(connection, proposal)


def from_thread(
    connection: Connection, settings: Settings, team: Collection[str], messages: Sequence[Incoming]
) -> None:
    """Propose the replies in a thread, and tell staff. Theirs are taken if there are any, and else other people's."""
    first, *rest = messages
    said = [each for each in rest if each.text.strip() and not flags.is_blocked(connection, each.user.id)]
    by_others = [each for each in said if each.user.id != first.user.id]
    replies = [each for each in by_others if each.user.is_among(team)] or by_others
    if not replies or flags.is_blocked(connection, first.user.id):
        return
    texts = (first.text, "\n\n".join(reply.text for reply in replies))
    question, answer = (fitted(masked(text, settings.memory.mask)) for text in texts)
    account = settings.account_of(first.place)
    scope = saved_answers.account_scope(account.name) if account else first.user.id
    details = saving.personal_details(f"{question}\n{answer}", {each.user.name for each in messages})
    is_impersonal = not (account or details) and first.audience == channel_of(first.place)
    made_from = [id for each in (first, *replies) for id in (each.user.id, each.id)]
    proposal = Proposal(first.conversation, first.link, question, answer, scope, is_impersonal, made_from)
    number = proposals.add(connection, proposal)
    if number and settings.staff.channel:
        text = f"A solved thread is proposed as a saved answer. To read it: /sayso answers proposed {number}"
        outbox.alert(connection, settings.staff.channel, text, outbox.Owner(first.user.id), None, (), first.link)
