"""Keeps a prompt within its budget of tokens."""

import json
from dataclasses import replace

from ...memory.messages import Message
from .model import ModelRequest

BYTES_PER_TOKEN = 3.5  # English is nearer 4, and other scripts take more bytes for each letter
CUT_MARK = "\n[cut to fit]"


def _size(message: Message) -> int:
    call = json.dumps(message.call.arguments) if message.call else ""
    return len(f"{message.text}{call}".encode(errors="replace")) + 16


def fitted(request: ModelRequest, tokens: int) -> ModelRequest:
    """Return the request, cut down to about `tokens` tokens.

    The oldest whole turns are dropped first. Then the longest texts lose their ends, which is where the lowest-ranked
    passages are.
    """
    tools = len(json.dumps([vars(tool) for tool in request.tools]))
    room = max(int(tokens * BYTES_PER_TOKEN) - tools, tokens)
    messages = list(request.messages)
    while sum(map(_size, messages)) > room and (oldest := next((m.run for m in messages if m.run), None)):
        messages = [message for message in messages if message.run != oldest]
    sizes = sorted(map(_size, messages))
    for index, size in enumerate(sizes):
        share = room // (len(sizes) - index)
        if size > share:
            return replace(request, messages=[_shortened(message, share) for message in messages])
        room -= size
    return replace(request, messages=messages)


def _shortened(message: Message, size: int) -> Message:
    excess = _size(message) - size
    if excess <= 0:
        return message
    kept = message.text.encode(errors="replace")[: -excess - len(CUT_MARK)].decode(errors="ignore")
    return message.model_copy(update={"text": kept + CUT_MARK})
