"""Takes card numbers, tokens and passwords out of text, before it is stored or a model reads it.

Anyone can send text through these patterns, so each takes time in proportion to the text's length.
"""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Any, cast

SHORTEST_CARD = 13
LONGEST_CARD = 19
OWN_PATTERN_SECONDS = 0.2  # a linear pattern needs a hundredth of this for the longest message

_DIGIT_GROUPS = re.compile(r"\d++(?:[\s./_\u2010-\u2015-]{1,3}\d++)*+")
_DIGITS = re.compile(r"\d+")
# The big issuers' prefixes and lengths, so that most order numbers that happen to pass the check are left alone.
_ISSUED = re.compile(r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|6\d{15,18}")
_SECURITY_CODE = re.compile(
    r"""(?P<label>
        (?<![a-z])(?:cv[vc]2?|ccv|csc|(?:security|card|verification)[ _-]code) \W{0,5} (?:(?:is|code|number)\W{1,5})?
        | \[card\ ending\ \d{4}\] \W{1,5} (?:exp\w{0,7}\W{0,3})? \d\d?\ ?[/|-]\ ?\d{2,4} [\s,;/|]{1,5}
    ) \d{3,4}(?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN = re.compile(
    r"""\b(?:
        xox[abeprs]-[\w-]{10,} | xapp-[\w-]{10,} | sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{20,}
        | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}
        | (?:hf|npm|gsk)_[A-Za-z0-9]{30,} | SG\.[\w-]{22}\.[\w-]{43} | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}
        | (?<!-)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}
    ) | -----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----.*?(?:-----END[ A-Z]{0,50}-----|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_PASSWORD_IN_ADDRESS = re.compile(r"(?P<label>://[^\s:/@\[]*+:)(?!\d{1,5}[/?])[^\s\"]{1,300}(?=@)")
_PASSWORD_IN_COMMAND = re.compile(
    r"(?P<label>\bcurl [^\n]{0,300}?(?<= )(?:-u|--user) ['\"]?[^\s:]{1,100}:"
    r"|\b(?:mysql|mariadb)\w{0,5}(?: \S{1,100}){0,10}? -p)(?P<value>\S++)"
)

# A label is found by its ending, so that DB_PASSWORD and x-api-key count too.
_PASSWORD_LABEL = r"pass(?:word|wd|phrase|wort|code)|pwd|(?<![a-z])pw|[_-]pass|secret"
_KEY_LABEL = r"(?:api|access|secret|private|account|auth|client|signing)[ _-]?key|[_?&-]key|token|session_?id"
_SCHEME_LABEL = r"\b(?:bearer|basic) "
_ANY_LABEL = re.compile(f"{_PASSWORD_LABEL}|{_KEY_LABEL}|{_SCHEME_LABEL}", re.IGNORECASE)
_ASSIGNED = r"""\\?["'`*]{0,2}[ \t]{0,20}(?:=>|[:=：]|>(?=[^<]{1,200}</))[*]{0,2}[ \t]{0,20}"""
_FOR_WHAT = r"(?: for(?: [\w.@-]{1,40}){1,3}?)"  # as in "token for the server: …"
# A bare value ends at & or ; only where the next setting begins.
_BARE = r"(?:[^\s&;<]|[&;](?=\S)(?![\w.-]{1,30}=)(?!(?<=;)[a-z]{1,15} [a-z]{1,15}=)|<(?!/))++"
_VALUE = rf"""(?P<value>\\?"[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|{_BARE})"""
_IN_A_COMPLAINT = "".join(f"(?<!{word} )" for word in ("forgot", "invalid", "incorrect", "wrong", "reset", "lost"))
_PASSPHRASE = re.compile(
    rf"(?P<label>{_IN_A_COMPLAINT}(?:{_PASSWORD_LABEL}){_ASSIGNED})"
    r"(?P<value>[a-z]{2,20}(?: [a-z]{2,20}){2,7})(?=\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_PASSWORD = re.compile(
    rf"(?P<label>{_IN_A_COMPLAINT}(?:{_PASSWORD_LABEL}){_ASSIGNED}"
    rf"|(?:{_PASSWORD_LABEL}){_ASSIGNED}(?![a-z]{{1,20}} [a-z])"  # after a complaint too, unless a sentence follows
    rf"|--password[ \t]{{1,5}}){_VALUE}",
    re.IGNORECASE,
)
_KEY = re.compile(
    rf"(?P<label>(?:{_KEY_LABEL})(?:{_FOR_WHAT}?(?:{_ASSIGNED}| is )| )[\"'`]?|{_SCHEME_LABEL})"
    rf"(?P<value>[\w+/=.~-]{{12,}}+)",
    re.IGNORECASE,
)
# Here a word of the sentence may follow as well: after "is", after "Invalid password:", or on the next line.
_PASSWORD_IN_PROSE = re.compile(
    rf"(?P<label>(?:{_PASSWORD_LABEL})(?: to:? |{_FOR_WHAT}?(?: (?:is|was):? |{_ASSIGNED}(?:\r?\n[ \t]{{0,20}})?+)))"
    + _VALUE,
    re.IGNORECASE,
)
# One plain word that ends its clause, as in "my password is sunshine, and it fails".
_PASSWORD_AS_A_WORD = re.compile(
    rf"(?P<label>(?:{_PASSWORD_LABEL}) (?:is|was):? )(?P<value>[a-z]{{4,40}}+)(?=[.,;!)]| (?:and|but) | ?\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_COOKIES = re.compile(r"(?P<label>cookie: ?[\w.-]{1,100}=)[^\n'\"]+", re.IGNORECASE)
# What follows "password:" in a sentence or an error message about one.
_ORDINARY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a always an and be but can cannot could did do does empty error every expired fail failed fails false for
        forgot forgotten has how i in incorrect invalid is it keeps missing must my never no none not nothing null of or
        please rejected required reset should still that the this to too true was what when where why will with wrong
        yes you your""",
    )
)
# What people say about a password, besides words that end in -ed or -ing.
_DESCRIPTIONS = frozenset(
    re.findall(
        r"\w+",
        """blank broken complex correct different fine gone good hidden identical insecure long lost mandatory okay
        optional right safe same secure sent short shown simple stolen strong temporary there unknown valid visible
        weak""",
    )
)

log = logging.getLogger(__name__)


def masked(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> str:
    """Mask secrets in what a customer wrote: by their shape, and by a label such as `password:`."""
    text = masked_by_shape(text, patterns)
    text = _COOKIES.sub(r"\g<label>[token]", text)
    text = _PASSWORD_IN_COMMAND.sub(_hiding_if(bool, "[password]"), text)
    if not _ANY_LABEL.search(text):  # as in most messages. The patterns below are the slow ones.
        return text
    text = _PASSPHRASE.sub(_hiding_if(_is_no_sentence, "[password]"), text)
    text = _PASSWORD.sub(_hiding_if(_is_no_ordinary_word, "[password]"), text)
    text = _PASSWORD_IN_PROSE.sub(_hiding_if(_looks_generated, "[password]"), text)
    text = _PASSWORD_AS_A_WORD.sub(_hiding_if(_is_no_description, "[password]"), text)
    return _KEY.sub(_hiding_if(_looks_generated, "[token]"), text)


def masked_by_shape(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> str:
    """Mask only the secrets that their shape gives away, in what a tool or staff give a customer.

    A link with `token=` in it is meant for the customer, and stays whole.
    """
    text = _TOKEN.sub("[token]", text)
    text = _PASSWORD_IN_ADDRESS.sub(r"\g<label>[password]", text)
    text = _DIGIT_GROUPS.sub(_without_cards, text)
    text = _SECURITY_CODE.sub(r"\g<label>[code]", text)
    for pattern in patterns:
        text = _without_own_pattern(text, pattern)
    return text


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a JSON value with `change` applied to each string in it, but not to its keys."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in cast(dict[str, Any], value).items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in cast(list[Any], value)]
    return change(value) if isinstance(value, str) else value


def _hiding_if(is_secret: Callable[[str], bool], placeholder: str) -> Callable[[re.Match[str]], str]:
    """Make a replacement function for `re.sub` that masks the group `value` if `is_secret` accepts it."""

    def replacement(match: re.Match[str]) -> str:
        is_masked_already = match["value"].strip("\\\"'").startswith(("[token]", "[masked]", "[password]", "[card"))
        if is_secret(match["value"]) and not is_masked_already:
            return match["label"] + placeholder
        return match[0]

    return replacement


def _is_no_ordinary_word(value: str) -> bool:
    return value.casefold().strip(".,?!)").removesuffix("n't") not in _ORDINARY_WORDS


def _is_no_description(value: str) -> bool:
    word = value.casefold()
    return _is_no_ordinary_word(word) and word not in _DESCRIPTIONS and not word.endswith(("ed", "ing"))


def _is_no_sentence(value: str) -> bool:
    return all(map(_is_no_ordinary_word, value.split()))


def _looks_generated(value: str) -> bool:
    """Whether a value is quoted, or has a digit, a symbol or an inner capital, unlike a word of a sentence."""
    word = value.rstrip(".,?!:)")
    if word.startswith(("'", '"')):
        return True
    letters = re.sub(r"['’_-]", "", word)
    return len(word) >= 4 and not (letters.isalpha() and (letters[1:].islower() or letters.isupper()))


def _without_cards(run: re.Match[str]) -> str:
    """Mask the card numbers in a series of digit groups.

    A card may be anywhere in it, such as after an order number or before an expiry date.
    """
    text = run[0]
    groups = list(_DIGITS.finditer(run[0]))
    is_decimal_fraction = len(groups) == 2 and text[groups[0].end()] == "." and len(groups[0][0]) < 4
    if len(text) < SHORTEST_CARD or is_decimal_fraction:
        return text
    pieces: list[str] = []
    copied_to = 0
    for index, first in enumerate(groups):
        if first.start() < copied_to or len(first[0]) < 4:
            continue
        digits = ""
        for last in groups[index : index + LONGEST_CARD]:
            digits += last[0]
            if len(digits) > LONGEST_CARD:
                break
            is_like_phone_number = len(digits) == SHORTEST_CARD and last is not first
            if len(digits) >= SHORTEST_CARD and not is_like_phone_number and _is_card(digits):
                pieces += [text[copied_to : first.start()], f"[card ending {digits[-4:]}]"]
                copied_to = last.end()
                break
    return "".join([*pieces, text[copied_to:]])


def _is_card(digits: str) -> bool:
    """Whether the digits have a known issuer's prefix and length, and pass the Luhn check."""
    if not _ISSUED.fullmatch(str(int(digits)).zfill(len(digits))):  # through int, for digits of other scripts
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[-1::-2]))) % 10 == 0


def _without_own_pattern(text: str, pattern: re.Pattern[str]) -> str:
    """Mask what an operator's own pattern matches. Text that cannot be checked in time is masked whole.

    It uses `regex`, because the pattern may backtrack and `re` has no timeout.
    """
    import regex

    seconds = OWN_PATTERN_SECONDS * (1 + len(text) / 100_000)
    flags = pattern.flags & ~re.ASCII
    if pattern.flags & re.ASCII:  # this one flag has another value in `regex`
        flags |= regex.ASCII
    try:
        return regex.sub(pattern.pattern, lambda found: found[0] and "[masked]", text, flags=flags, timeout=seconds)
    except TimeoutError:
        log.warning("memory.mask: %s took too long, so a whole text was masked. Simplify it.", pattern.pattern)
        return "[masked]"
