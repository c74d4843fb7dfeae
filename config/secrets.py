"""Keeps tokens and keys out of logs and messages."""

import re

# Replacing a shorter value would garble ordinary words, and no real key is this short.
SHORTEST_SECRET = 6
SECRET_NAME = re.compile(r"key|token|secret|passw|credential|authorization", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)")

_secrets: set[str] = set()


def remember(secret: str) -> str:
    """Register a secret for `redact` to hide, unless it is very short, and return it unchanged."""
    if len(secret) >= SHORTEST_SECRET:
        _secrets.add(secret)
    return secret


def redact(text: str) -> str:
    """Replace each remembered secret, and the credentials in any URL, with `[secret]`."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return _PASSWORD_IN_URL.sub("[secret]", text)
