"""Tells an action's amounts from its other arguments, such as a phone number, which may identify a person."""

import re
from typing import Any

_AMOUNT = re.compile(
    r"(?:\w*_)?(?:amount|total|subtotal|price|sum|cost|fee|refund|credit|discount|balance|cents|quantity|qty)"
    r"(?:_(?:in_)?(?:cents|usd|eur|gbp|minor|net|gross))?"
)
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{1,20})?")  # a Decimal is text in JSON


def amounts_in(arguments: dict[str, Any]) -> dict[str, Any]:
    """An amount is a number with a name such as `amount`, `refund_total` or `priceCents`."""
    return {
        name: value
        for name, value in arguments.items()
        if _AMOUNT.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name[:100]).lower())
        and _NUMBER.fullmatch(str(value))
    }
