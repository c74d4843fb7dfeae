"""The shop's own logic. Replace ORDERS and `pay` with calls to your order system."""

import re
from dataclasses import dataclass
from typing import Literal

from sayso.agents import Context, NotDone


@dataclass
class Order:
    owner: str
    product: str
    amount: float
    refunded: bool = False


# In memory, so a restart forgets the refunds. To try one from Slack or Discord, make your own id an owner.
ORDERS = {
    "1001": Order("local:you", "cast-iron teapot", 42.50),
    "1002": Order("local:you", "sencha, 100 g", 9.00),
    "2001": Order("local:other", "gooseneck kettle", 68.00),
}


def customer(ctx: Context) -> str:
    """In the console's playground, where nothing is paid, an admin plays the sample customer."""
    return "local:you" if ctx.user.id.startswith("playground:") else ctx.user.id


def find_order(ctx: Context, text: str) -> Literal["found", "missing"]:
    """Of several numbers, only one may be an order of the asker's: the others could be years or prices."""
    numbers = set(re.findall(r"\b\d{4,}\b", text))
    numbers = {number for number in numbers if number in ORDERS and ORDERS[number].owner == customer(ctx)} or numbers
    if len(numbers) != 1:
        return "missing"
    ctx.state["order"] = numbers.pop()
    return "found"


def read_order(ctx: Context) -> Literal["found", "missing"]:
    return find_order(ctx, ctx.state["input"])


def read_reply(ctx: Context) -> Literal["found", "missing", "question"]:
    reply = ctx.state.pop("reply")
    action = find_order(ctx, reply)
    if action == "missing" and "?" in reply:
        ctx.state["input"] = reply
        return "question"
    return action


def check_order(ctx: Context) -> Literal["refundable", "refused"]:
    number = ctx.state["order"]
    order = ORDERS.get(number)
    if order is None or order.owner != customer(ctx):
        # The same words for both, so that nobody can find out which orders exist.
        ctx.state["response"] = f"I can't find order {number} on your account."
    elif order.refunded:
        ctx.state["response"] = f"Order {number} has already been refunded."
    else:
        ctx.state.update(product=order.product, amount=order.amount)
        return "refundable"
    return "refused"


def pay(ctx: Context) -> None:
    """A real one passes `ctx.key` to the payment provider as its idempotency key."""
    order = ORDERS[ctx.state["order"]]
    if order.refunded:
        raise NotDone("the order was refunded while this request waited")
    if not 0 < (amount := ctx.state["amount"]) <= order.amount:  # an approver may have edited it
        raise NotDone(f"the amount must be above 0, and {order.amount:.2f} at most")
    order.refunded = True
    ctx.state["response"] = f"Approved: {amount:.2f} USD for order {ctx.state['order']} is refunded."
