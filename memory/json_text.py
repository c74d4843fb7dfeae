"""JSON as the standard library writes it, from an encoder that is built once.

`json.dumps` builds one for each value, which takes several times as long as writing a small value does.
"""

import json
from _json import encode_basestring, encode_basestring_ascii, make_encoder
from collections.abc import Callable
from typing import Any


def writer(*, ensure_ascii: bool, allow_nan: bool, separators: tuple[str, str]) -> Callable[[Any], str]:
    """With the options of `json.dumps`. A value that holds itself raises RecursionError."""
    quote, (comma, colon) = encode_basestring_ascii if ensure_ascii else encode_basestring, separators
    pieces = make_encoder(None, json.JSONEncoder().default, quote, None, colon, comma, False, False, allow_nan)
    return lambda value: "".join(pieces(value, 0))
