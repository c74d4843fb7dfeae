"""Reads a file that a customer has attached. Call these functions through a ParserProcess."""

import codecs
import io
import re
from collections.abc import Sequence

from ....config.textfiles import UnreadableFile, decode_text
from ....config.unicode import well_formed
from ...masking import masked
from ...messages import Image
from .document import Reading
from .formats import parse
from .markup import RESERVED

LONGEST_SIDE = 1568  # pixels; providers scale larger images down to about this
MASKED_BEYOND = 20_000  # characters past each cut, so that a secret that lies across it is still recognised

_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def text_of(suffix: str, data: bytes, unpacked_limit: int, characters: int, mask: Sequence[re.Pattern[str]]) -> str:
    """Return a file's text, masked, and without its middle if it is longer than `characters`."""
    if data.startswith(b"%PDF") or suffix == ".docx":
        document = parse(".docx" if suffix == ".docx" else ".pdf", data, Reading(unpacked_limit))
        text = RESERVED.sub("", "\n\n".join(part.text for part in document.parts))
    else:
        text = _COLOUR_CODE.sub("", decode_text(data))
    text = well_formed(text).strip()
    if not text:
        raise UnreadableFile("is empty.")
    length = len(text)
    reach = characters + MASKED_BEYOND
    if length > 2 * reach:
        text = f"{text[:reach]}\n{text[-reach:]}"
    text = masked(text, mask)
    if len(text) <= characters and length <= 2 * reach:
        return text
    start = characters // 3  # a log's error is more often at its end
    return f"{text[:start]}\n[… the middle is left out …]\n{text[start - characters :]}"


def is_plain_text(data: bytes) -> bool:
    return data.startswith(_UTF_16) or not (b"\0" in data or data.startswith(b"%PDF"))


def masked_copy(data: bytes, mask: Sequence[re.Pattern[str]]) -> bytes:
    """Return a text file with its secrets masked, and its other bytes as they were."""
    if data.startswith(_UTF_16):
        return masked(data.decode("utf-16", "replace"), mask).encode("utf-16")
    return masked(data.decode(errors="surrogateescape"), mask).encode(errors="surrogateescape")


def image_of(data: bytes) -> Image:
    """Return an image in a size and a format that every provider takes, without its metadata."""
    import PIL.Image
    import PIL.ImageOps

    with PIL.Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"]) as opened:
        upright = PIL.ImageOps.exif_transpose(opened).convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white = PIL.Image.new("RGB", upright.size, "white")
    on_white.paste(upright, mask=upright)
    saved = io.BytesIO()
    on_white.save(saved, "JPEG", quality=90)
    return Image("image/jpeg", saved.getvalue())
