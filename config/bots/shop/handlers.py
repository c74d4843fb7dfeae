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


def order_number(text: str) -> str | None:
    match = re.search(r"\b\d{4,}\b", text)
    return match[0] if match else None


def read_order(ctx: Context) -> Literal["found", "missing"]:
    return "found" if order_number(ctx.state["input"]) else "missing"


def check_order(ctx: Context) -> Literal["refundable", "refused"]:
    number = order_number(ctx.state.get("reply", ctx.state["input"]))
    order = ORDERS.get(number or "")
    if number is None:
        ctx.state["response"] = "I need the order's number for a refund. Ask again when you have it."
    elif order is None or order.owner != ctx.user.id:
        # The same words for both, so that nobody can find out which orders exist.
        ctx.state["response"] = f"I can't find order {number} on your account."
    elif order.refunded:
        ctx.state["response"] = f"Order {number} has already been refunded."
    else:
        ctx.state.update(order=number, product=order.product, amount=order.amount)
        return "refundable"
    return "refused"


def pay(ctx: Context) -> None:
    """A real one passes `ctx.key` to the payment provider as its idempotency key."""
    order = ORDERS[ctx.state["order"]]
    if order.refunded:
        raise NotDone("the order was refunded while this request waited")
    order.refunded = True
    ctx.state["response"] = f"Approved: {order.amount:.2f} USD for order {ctx.state['order']} is refunded."
