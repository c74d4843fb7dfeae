"""Writes the number of a list's item in the list's style."""

from roman_numerals import RomanNumeral


def numeral(number: int, style: str) -> str:
    """Return `4`, `d`, `D`, `iv` or `IV`. The styles have Word's names, such as `lowerLetter` and `upperRoman`."""
    text = str(number)
    if style.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("A") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = str(RomanNumeral(number))
    elif style == "decimalZero":
        text = text.zfill(2)
    return text.lower() if style.startswith("lower") else text
