"""Tells text that nobody can see in a PDF, because it is white on a blank page."""

from typing import Any

_WHITE = ([1], [1, 1, 1], [0, 0, 0, 0])
_SETS_COLOUR = (b"g", b"rg", b"k", b"sc", b"scn")
_FILLS = (b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")
_DRAWS_A_PICTURE = (b"Do", b"sh", b"INLINE IMAGE")


class Ink:
    """Follows the drawing of one page. Give `follow` to pypdf, to be called before each operator."""

    def __init__(self) -> None:
        self.has_hidden_text = False
        self._is_white = [False]  # for each saved graphics state
        self._is_blank = True

    def follow(self, operator: bytes, operands: list[Any], *_: Any) -> None:
        """Empty the operands that would draw unseen text."""
        if operator == b"q":
            self._is_white.append(self._is_white[-1])
        elif operator == b"Q" and len(self._is_white) > 1:
            self._is_white.pop()
        elif operator in _SETS_COLOUR:
            is_a_tint = operator in (b"sc", b"scn") and len(operands) == 1  # of a spot colour, where 1 is full ink
            self._is_white[-1] = list(operands) in _WHITE and not is_a_tint
        elif operator in _DRAWS_A_PICTURE or (operator in _FILLS and not self._is_white[-1]):
            self._is_blank = False
        elif operator in (b"Tj", b"TJ", b"'", b'"') and operands and self._is_white[-1] and self._is_blank:
            self.has_hidden_text = True
            operands[-1] = [] if operator == b"TJ" else b""
