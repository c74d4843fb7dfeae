"""Finds the links and codes in an answer, and whether they stand in other texts."""

import html
import re
from collections.abc import Iterable
from urllib.parse import unquote

from ...config.unicode import normalised

_ENDINGS = (
    "com|org|net|edu|gov|io|co|app|dev|ai|info|biz|me|us|uk|de|fr|es|br|pt|jp|ca|au|eu|ch|nl|ru|cn|ly|gg|xyz|shop"
)
_IN_ADDRESS = r"[^\s<>()\[\]{}\"'`*|，。、（）「」]"
_LINK = re.compile(
    rf"\b(?:[a-z][a-z0-9+]{{1,10}}://|www\.){_IN_ADDRESS}+"
    rf"|(?<![\w.+-])(?a:[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)"
    rf"|(?<![a-z0-9./@-])(?:[a-z0-9-]{{1,63}}\.){{1,8}}(?-i:{_ENDINGS})(?![a-z0-9-]|\.\w)(?:/{_IN_ADDRESS}*)?"
    rf"|(?<=\]\(){_IN_ADDRESS}+",
    re.IGNORECASE,
)
_COMMON_KNOWLEDGE = ("utf8", "ipv4", "ipv6", "oauth2", "base64", "sha256", "h264", "h265", "arm64", "amd64", "x8664")
_TOKEN = re.compile(r"\w+(?:-\w+)*", re.ASCII)
_SHAPE_OF_A_CODE = re.compile(r"(?=.{4})(?:[A-Za-z]+-?\d[\w-]*|\d+[A-Z]{3}[\w-]*|[A-Za-z]+(?:_[A-Za-z0-9]+)+)")
_CALLED_A_CODE = re.compile(
    r"(?i:\b(?:code|coupon|voucher|promo|gutschein|código|cupón|cupom))\W+(?:\w+\W+)?([A-Z]{4,})\b"
)


def _plain(text: str) -> str:
    return unquote(html.unescape(normalised(text))).replace("\\", "").casefold()


def _address(link: str) -> str:
    """Return a link without what does not change where it leads."""
    return re.sub(r"^(?:[a-z0-9+]+://|mailto:)?(?:www\.)?", "", _plain(link)).rstrip("/.,;:!?_")


def links_in(answer: str) -> list[str]:
    return list(dict.fromkeys(link.rstrip(".,;:!?") for link in _LINK.findall(answer)))


def codes_in(answer: str) -> list[str]:
    """Return what a customer would type exactly, such as SAVE20, ERR-4012 or max_retries."""
    shaped = [token for token in _TOKEN.findall(answer) if _SHAPE_OF_A_CODE.fullmatch(token.strip("_"))]
    return [code.strip("_") for code in shaped] + _CALLED_A_CODE.findall(answer)


def without(answer: str, references: Iterable[str]) -> str:
    """Return the answer with these links or codes blanked, so that their digits are not read as figures."""
    for reference in sorted(set(references), key=len, reverse=True):
        answer = answer.replace(reference, " ")
    return answer


class KnownReferences:
    """The links and codes that stand in some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = _plain("\n".join(texts))

    def has_link(self, link: str) -> bool:
        """Whether the texts have this link, or a longer one on the same path."""
        address = _address(link)
        if address.startswith("tel:"):
            return bool(re.search(r"[ ().-]{0,2}".join(re.findall(r"\d", address)), self._text))
        host = address.partition("/")[0]
        if host.startswith("$"):  # a pattern for the customer to fill in, which leads nowhere by itself
            address = host
        start = "" if address.startswith(("/", "#", ".")) else r"(?<![a-z0-9@-])(?<![a-z0-9]\.(?<!www\.))"
        return bool(re.search(rf"{start}{re.escape(address)}(?![a-z0-9_@-]|\.[a-z0-9])", self._text))

    def has_code(self, code: str) -> bool:
        """Whether the texts have this code. A hyphen or a space between its letters and its digits does not count."""
        parts = re.findall(r"[a-z]+|\d+", code.casefold())
        if "".join(parts) in _COMMON_KNOWLEDGE or parts[0] in ("your", "my", "example"):  # a placeholder
            return True
        return bool(re.search(rf"(?<![a-z0-9]){'[-_ .]?'.join(parts)}(?![a-z0-9])", self._text))
