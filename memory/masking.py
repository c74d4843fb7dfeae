"""Takes card numbers and tokens out of text, before it is stored or a model reads it."""

import re
from collections.abc import Sequence
from typing import Any, cast

_CARD = re.compile(
    r"(?<![\w.-])(?:\d{13,19}|\d{4}(?:[ .\u00a0-]{1,3}\d{4}){3}|\d{4}[ .\u00a0-]{1,3}\d{6}[ .\u00a0-]{1,3}\d{4,5})"
    r"(?![\w-]|\.\d)"
)
# The big issuers' prefixes and lengths, so that most order numbers that happen to pass the check are left alone.
_ISSUED = re.compile(r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|6\d{15,18}")
_TOKEN = re.compile(
    r"""\b(?:
        xox[abeprs]-[\w-]{10,} | xapp-[\w-]{10,} | sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{20,}
        | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}
        | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,} | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}
    ) | -----BEGIN[ A-Z]*PRIVATE\ KEY-----.*?(?:-----END[ A-Z]*-----|\Z)""",
    re.VERBOSE | re.DOTALL,
)


def _card(match: re.Match[str]) -> str:
    digits = re.sub(r"\D", "", match[0])
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    passes_check = (doubled + sum(map(int, digits[-1::-2]))) % 10 == 0
    return f"[card ending {digits[-4:]}]" if passes_check and _ISSUED.fullmatch(digits) else match[0]


def masked(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> str:
    text = _TOKEN.sub("[token]", _CARD.sub(_card, text))
    for pattern in patterns:
        text = pattern.sub(lambda match: "[masked]" if match[0] else "", text)
    return text


def masked_values(value: Any, patterns: Sequence[re.Pattern[str]]) -> Any:
    if isinstance(value, dict):
        return {key: masked_values(item, patterns) for key, item in cast(dict[str, Any], value).items()}
    if isinstance(value, list):
        return [masked_values(item, patterns) for item in cast(list[Any], value)]
    return masked(value, patterns) if isinstance(value, str) else value
