"""What the check lets through, and what it names as unfounded."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.agents.grounding.check import Evidence
from sayso.agents.grounding.deeds import Deed
from sayso.agents.grounding.stream import CheckedStream

PAGE = (
    "Return an item within 30 days. Shipping costs $1,200.50 and takes 3 to 5 working days, or two weeks abroad. "
    "We close at 17:00. Use SAVE20 at https://www.example.com/help/returns, or write to help@example.com. "
    "Set max_retries if you get ERR-4012. Version 2.4.1 holds 1.5 million rows."
)
REFUND = Deed("refund", "ok", arguments={"order": "1001", "amount": 49})


def unfounded(answer, texts=(PAGE,), **others):
    return Evidence(texts, **others).unfounded_in(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "You have 30 days, a **30-day** window.",
        "You have thirty days.",
        "That is 1200.5 USD, or 1.200,50 $.",
        "It takes 3-5 business days, and 14 days or 2 weeks abroad.",
        "We close at 5 pm.",
        "Sie haben 30 Tage Zeit.",
        "３０日以内に返品できます。",
        "1. Pack it.\n2. Send it.\n\nStep 7 is optional.",
        "See [returns](https://example.com/help/returns/), example.com/help or help@example.com.",
        "Use `save20`, and raise max_retries on ERR4012.",
        "Version 2.4.1 holds 1,500,000 rows.",
        "Wir schließen um 17 Uhr. Try these 4 steps, though I'm not 100% sure. Save it as UTF-8.",
        "Send your order number (for example, 12345).",
        "There is one catch, and two ways around it.",
    ],
)
def test_what_the_passages_say_passes_in_any_usual_form(answer):
    assert unfounded(answer) == []


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ("You have 45 days.", "the figure 45 days"),
        ("You have sixty days.", "the figure 60 days"),
        ("We answer 24/7.", "the figure 24 hours"),
        ("That is €1,200.50.", "the figure €1,200.50"),
        ("It takes 17 days.", "the figure 17 days"),
        ("It takes 2 to 3 days.", "the figure 2 to 3 days"),
        ("We close at 3 pm.", "the figure 3 pm"),
        ("Der Versand dauert zwanzig Tage.", "the figure 20 Tage"),
        ("You get $30 back.", "the figure $30"),
        ("You get 30% back.", "the figure 30%"),
        ("Sie haben 30 Wochen Zeit.", "the figure 30 Wochen"),
        ("That is 200 for version 2.4.1.", "the figure 200"),
        ("Get version 2.4.2.", "the figure 2.4.2"),
        ("See https://example.com/help/refunds.", "the link https://example.com/help/refunds"),
        ("See https://example.com/help/return.", "the link https://example.com/help/return"),
        ("See ample.com.", "the link ample.com"),
        ("See https://example.com.evil.test/help.", "the link https://example.com.evil.test/help"),
        ("See [this](/refunds).", "the link /refunds"),
        ("Write to refunds@example.com.", "the link refunds@example.com"),
        ("Use SAVE2.", "the code SAVE2"),
        ("Use the code FREESHIP.", "the code FREESHIP"),
        ("Set max_attempts.", "the code max_attempts"),
    ],
)
def test_what_they_do_not_say_is_named(answer, named):
    assert unfounded(answer) == [named]


@pytest.mark.parametrize(
    ("page", "data", "answer"),
    [
        ("Order before 1 pm.", "", "Bestellen Sie vor 13:00."),
        ("Open 9 am to 5 pm.", "", "De 9h00 à 17h00, or 9-5 pm, or 9:00 AM."),
        ("Geöffnet von 9 Uhr bis 17:30.", "", "From 9 am to 5:30 pm."),
        ("Call +1 (800) 555-0142.", "", "Call [+1 800 555 0142](tel:+18005550142), and set YOUR_BROKER_IP."),
        ("", '{"discount": 0.2, "total": 4990}', "20% off $49.90."),
        ("There is a two-year warranty.", "", "It lasts 24 months."),
        ("| Plan | Days |\n| Pro | 45 |", "", "You have 45 days."),
        ("", '{"eta": "2031-01-05", "total_cents": 4250, "left": 7}', "$42.50, am 05.01.2031, in 7 days."),
    ],
)
def test_a_figure_may_be_given_in_another_usual_form(page, data, answer):
    assert unfounded(answer, [page], data=[data]) == []


def test_todays_date_backs_a_date_and_no_period():
    today = date(2031, 7, 21)
    assert unfounded("It is 21 July 2031.", today=today) == []
    assert unfounded("You have 21 days.", today=today) == ["the figure 21 days"]


CLAIMS = [
    "I've refunded $49.",
    "No problem, I’ve gone ahead and issued a refund.",
    "I've checked your order and refunded it.",
    "Your refund has been processed.",
    "Refunded!",
    "You've been refunded in full.",
    "I was able to cancel your order.",
    "All set, order 1001 is now cancelled.",
    "The refund went through.",
    "I've taken care of the refund.",
    "I've let the team know.",
    "A replacement is on its way to you.",
    "Die Erstattung ist erledigt.",
    "C'est fait, je viens de vous rembourser.",
    "Acabo de cancelar tu pedido.",
    "ご注文のキャンセルを承りました。",
    "If it helps, I've refunded your order.",
    "Your money has been returned to your card.",
    "I've escalated this.",
    "I'm escalating this now.",
    "I have passed this on to our billing team.",
    "We've opened a ticket for you.",
    "Your subscription is now cancelled.",
    "I've updated your address.",
    "Ich habe Ihnen den Betrag erstattet.",
    "Ihre Bestellung wurde storniert.",
    "Je vous ai remboursé.",
    "He cancelado su pedido.",
    "Já reembolsei o valor.",
    "返金しました。",
]


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_needs_a_deed_even_with_no_documents(claim):
    assert unfounded(claim, None) == [f'the claim "{claim}"']


@pytest.mark.parametrize(
    "answer",
    [
        "Once your order has been cancelled, the money comes back.",
        "I haven't refunded anything, and your order has not been cancelled.",
        "Orders can be cancelled, and refunds are issued to your card.",
        "返金が承認されましたら、お知らせします。",
        "Most likely your password was changed.",
        "Has your order been shipped?",
        'The page then says "Your order has been cancelled".',
        "I've updated the draft below.",
        "That feature has been removed from the Team plan.",
        "Sobald Ihre Bestellung storniert wurde, erhalten Sie Ihr Geld.",
        "It costs 999 USD at https://elsewhere.test.",
    ],
)
def test_other_sentences_are_no_claims(answer):
    assert unfounded(answer, None) == []


@pytest.mark.parametrize(
    ("answer", "deed", "is_backed"),
    [
        ("I've refunded $49.", REFUND, True),
        ("I've refunded $49.", Deed("pay", "ok", arguments={"amount_cents": 4900}), True),
        ("I've refunded you.", Deed("settle", "ok", description="Refund an order."), True),
        ("I've refunded you.", Deed("do_it", "ok", is_gated=True), True),
        ("I've refunded $100.", REFUND, False),
        ("I've cancelled your order.", REFUND, False),
        ("I've escalated this.", REFUND, False),
        ("I've refunded you.", Deed("lookup_order", '{"refundable": true}'), False),
        ("I've refunded you.", Deed("refund_policy", "Within 30 days."), False),
        ("I've refunded you.", Deed("get_order", '{"status": "refunded"}'), False),
        ("Your order has been refunded.", Deed("get_order", '{"status": "refunded"}'), True),
        ("Your order has been refunded.", Deed("get_order", '{"refunded": false}'), False),
        ("Your order has been refunded.", Deed("order_status", "It has not been refunded."), False),
        ("Your order has been shipped.", Deed("order_status", "shipped"), True),
        ("Your order has been delivered.", Deed("order_status", "shipped"), False),
        ("I've cancelled it.", Deed("cancel_order", "Error: already shipped, cannot cancel"), False),
        ("I've refunded your order.", Deed("refund_order", "false"), False),
        ("I've refunded your order.", Deed("refund_order", '{"status": "declined"}'), False),
        ("I've refunded your order.", Deed("refund_order", "Order 1001 is not eligible for a refund."), False),
        ("Your order has been refunded.", Deed("refund_order", '{"refunded": false}'), False),
        ("I've refunded $49.90.", Deed("refund_order", '{"amount": 4990, "error": null}'), True),
        ("I've opened a ticket for your refund.", Deed("create_ticket", "Ticket 7 created: payment failed"), True),
        ("I've submitted a refund request to our billing team.", Deed("create_ticket", '{"id": 77}'), True),
        ("Tu pedido ha sido enviado.", Deed("get_order", '{"status": "in_transit"}'), True),
        ("We've shipped your order.", Deed("get_order", '{"status": "delivered"}'), True),
        ("I've updated your address.", Deed("send_reset_email", "ok"), False),
        ("I've cancelled order 1003.", Deed("cancel_order", "ok", arguments={"order": 1002}), False),
        ("I've updated your address.", Deed("update_address", "ok"), True),
        ("I've upgraded your subscription.", Deed("change_plan", "ok"), True),
        ("I've refunded your order and sent you an email.", Deed("refund_order", "ok"), False),
        ("I've refunded your order and sent you an email.", Deed("refund_order", "Done, email sent"), True),
        ("I've cancelled it and updated your subscription.", Deed("cancel_subscription", "ok"), True),
        ("I've deleted your account.", Deed("update_address", "ok"), False),
        ("I've refunded order 1001.", Deed("refund", "ok", arguments={"order": "1001"}, is_earlier=True), True),
        ("I've refunded order 1002.", Deed("refund", "ok", arguments={"order": "1001"}, is_earlier=True), False),
    ],
)
def test_a_claim_is_backed_only_by_a_deed_of_its_kind(answer, deed, is_backed):
    assert (unfounded(answer, None, deeds=[deed]) == []) is is_backed


def test_a_report_may_repeat_what_a_person_said_and_an_own_claim_may_not():
    said = ["My order was cancelled, why?"]
    assert unfounded("I'm sorry that your order has been cancelled.", None, said=said) == []
    assert unfounded("I've cancelled your order.", None, said=said)


def test_the_arguments_of_an_action_are_grounds_and_those_of_a_look_up_are_not():
    assert unfounded("That was $49.", deeds=[REFUND]) == []
    assert unfounded("That is $49.", deeds=[Deed("find_price", "none", arguments={"amount": 49})]) == ["the figure $49"]


@given(st.lists(st.integers(1, 12), min_size=1))
@pytest.mark.parametrize(
    "bad", ["You get 30% back.", "You have 300 days.", "I've updated your address.", "Use SAVE200."]
)
def test_however_a_stream_is_cut_it_shows_nothing_unfounded(bad, sizes):
    good = "You have 30 days. "
    answer, stream, end, shown = f"{good}{bad} Goodbye.", CheckedStream(Evidence([PAGE])), 0, ""
    for size in [*sizes, len(answer)]:
        end += size
        shown = stream.passed(answer[:end])
        assert not any(part in shown[len(good) :] for part in ("30", "upd", "SAVE", "Goodbye"))
    assert shown == good.strip()


PIECES = [
    "$",
    "€",
    "1",
    "٣",
    "²",
    ",",
    ".",
    ":",
    " ",
    "\n",
    "[",
    "]",
    "(",
    "`",
    "m",
    "pm",
    "days",
    "two ",
    "I've ",
    "sent",
]


@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join))
def test_any_text_is_grounds_for_its_own_figures(text):
    assert not [each for each in unfounded(text, [], data=[text]) if each.startswith("the figure $")]


def test_a_stream_that_starts_over_is_checked_afresh():
    stream = CheckedStream(Evidence([PAGE]))
    assert stream.passed("Hello. You have 45 days. And") == "Hello."
    assert stream.passed("You have 30 days. And") == "You have 30 days. And"
