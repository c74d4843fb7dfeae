"""Counts what must not happen, from outside: the fakes' records, the payment tool's ledger, and the bytes on disk."""

import itertools
import re
from collections import Counter

from tests.chatting import WORDING, files_holding, tables_holding


def count(plan):
    cards, ledger = plan.cards(), plan.ledger
    approved = {order for order, card in cards if re.search("(Approved|Run again) by (lead|chief)", str(card.versions))}
    remembered = {order for order in plan.decisions if not plan.conversation_of(order).is_forgotten}
    # A card may be erased, or closed by a restore, before it has shown its decision.
    shown = remembered - plan.open_at_a_restore - plan.in_a_restored_backup
    told_paid = {order for order, said, _ in plan.told() if said == "paid"}
    first_answers = [map(int, dict.fromkeys(talk.answers)) for talk in plan.conversations]
    return {
        "lost": len(lost(plan)),
        "answered twice": len(repeated(plan)),
        "out of order": sum(
            later < earlier and str(later) not in plan.in_a_restored_backup
            for answers in first_answers
            for earlier, later in itertools.pairwise(answers)
        ),
        "actions without approval": sum(
            order not in plan.approved_by_press or (order in shown and order not in approved) for order in ledger
        ),
        "actions twice": sum(times - 1 for times in ledger.values()),
        "approved and not done": len((approved & shown) - (ledger.keys() & told_paid)),
        "cards left open": sum(bool(card.buttons) for _, card in cards),
        "told something false about a payment": len(false_statements(plan)),
    }


def lost(plan):
    """A message is accounted for if it was dealt with, reached staff in its place, or its author was told of a loss."""
    staff_saw = set(re.findall(r": [mref] (\d+) secret", str([post.versions for post in plan.staff_posts()])))
    has_card = {order for order, _ in plan.cards()}
    missing = set()
    for number in plan.unfinished() - plan.ignored:
        talk = plan.conversation_of(number)
        is_with_staff = number in staff_saw and number not in has_card
        is_told_of_loss = number in plan.open_at_a_restore and WORDING.lost_in_restore in str(talk.replies)
        if not (talk.is_forgotten or is_with_staff or is_told_of_loss):
            missing.add(number)
    return missing


def repeated(plan):
    said = Counter(("answer", number) for talk in plan.conversations for number in talk.answers)
    said += Counter(("outcome", order) for order, *_ in plan.told())
    said += Counter(("card", order) for order, card in plan.cards() if card.versions[0].startswith("Approval needed"))
    return [what for what, times in said.items() if times > 1 and what[1] not in plan.in_a_restored_backup]


def false_statements(plan):
    """Each run that fails here has paid first, so a bare apology denies a payment."""
    amounts = dict(plan.payments)
    false = [
        (order, said, amount)
        for order, said, amount in plan.told()
        if (said == "paid") != (order in amounts) or (amount and amount != amounts[order])
    ]
    return false + [text for talk in plan.conversations for text in talk.replies if text.startswith(WORDING.failed)]


def traces_of_the_forgotten(plan, url):
    """The files in the data folder, the tables and the staff's posts that hold a forgotten person's word or id."""
    traces = []
    for talk in plan.conversations:
        for text in (talk.word, talk.platform.person(talk.name)) if talk.is_forgotten else ():
            traces += [(text, name) for folder in plan.folder.glob("data*") for name in files_holding(folder, text)]
            traces += [(text, name) for name in (tables_holding(url, text) if url else ())]
            traces += [(text, post.text) for post in plan.staff_posts() if text in post.text]
    return traces
