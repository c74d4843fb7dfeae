"""Shows a cell's value as a spreadsheet does, so that 0.15 is 15% and 9.9 is $9.90. Dates are written as ISO 8601."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_PIECE = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(?P<bare>.)'
)
_DIGITS = "\ufde2"  # stands for the number among its format's literal text


def shown(value: object, number_format: str) -> str:
    if value is None or number_format == ";;;":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and re.fullmatch(r"(?i)[^dh]*y[^dh]*", number_format):  # it shows no day
        return f"{value:%Y-%m}"
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    if isinstance(value, date) or not isinstance(value, int | float):
        return str(value)
    return _number(Decimal(f"{value:.15g}"), number_format)


def _number(value: Decimal, number_format: str) -> str:
    sections = re.findall(r'(?:"[^"]*"|\\.|[^;])+', number_format) or ["General"]
    choice = 1 if value < 0 else 2 if value == 0 else 0
    has_own_section = 0 < choice < len(sections)
    pattern, text = _pattern_and_text(sections[choice if has_own_section else 0].replace("General", "@"))
    is_unusual = bool(re.search(r"E[+-]|\?/|\[[<>=]", number_format))
    if is_unusual or not text.strip():
        return f"{value:f}"
    sign = "-" if value < 0 and not (has_own_section and re.search(r"[-−(]", text)) else ""
    number = abs(value) * 100 if "%" in pattern else abs(value)
    if text.count(_DIGITS) > 1:  # as in a telephone number
        digits = iter(f"{number:.0f}".zfill(len(pattern)))
        fits = len(f"{number:.0f}") <= len(pattern)
        return (
            re.sub(_DIGITS + r"(\d+)", lambda run: "".join(next(digits) for _ in range(int(run[1]))), text)
            if fits
            else f"{value:f}"
        )
    return sign + re.sub(_DIGITS + r"\d+", lambda _: _digits(number, pattern), text).strip()


def _pattern_and_text(section: str) -> tuple[str, str]:
    """Part a format into the signs that shape the number, and the text around it.

    In that text, each run of such signs is `_DIGITS` and its length.
    """
    pattern = text = ""
    for piece in _PIECE.finditer(section):
        bare = piece["bare"] or ""
        if bare and bare in "0#?.,@":
            pattern += bare
            text += _DIGITS
        else:
            pattern += "%" if bare == "%" else ""
            text += piece["quoted"] or piece["escaped"] or piece["currency"] or bare
    return pattern, re.sub(f"{_DIGITS}+", lambda run: f"{_DIGITS}{len(run[0])}", text)


def _digits(number: Decimal, pattern: str) -> str:
    if "@" in pattern:
        return f"{number:f}"
    if not re.search("[0#]", pattern) and not number:
        return ""
    shape = pattern.rstrip("%")
    number /= 1000 ** (len(shape) - len(shape.rstrip(",")))
    whole, _, fraction = shape.rstrip(",").partition(".")
    rounded = number.quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP, Context(prec=400))
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")
