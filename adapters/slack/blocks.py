"""Messages as Block Kit, within Slack's limits and unable to notify anyone."""

import html
import re
from typing import Any

from ...memory.messages import Form, Outgoing
from ..splitting import cut, footer, parts_of, split_markdown

MARKDOWN_LIMIT = 11_000  # of 12,000, which leaves room for the footer in the limit on all blocks together
PLAIN_LIMIT = 2900  # of a section's 3,000
MOST_BLOCKS = 40  # of 50: Slack makes a block of each heading, table and code block
FOOTER_LIMIT = 1000
FALLBACK_LIMIT = 3000  # an update refuses more than 4,000
LABEL_LIMIT = 75

_MENTION = re.compile(
    r"<(?=!(?:here|channel|everyone|group|subteam)|@)|(?<!\w)@(?=(?:here|channel|everyone)\b)", re.IGNORECASE
)


def defused(text: str) -> str:
    """A zero-width space in each mention, so that it reads the same and notifies nobody."""
    return _MENTION.sub("\\g<0>\u200b", text)


def split(message: Outgoing) -> list[Outgoing]:
    if message.verbatim:
        return parts_of(message, lambda text: cut(defused(text), PLAIN_LIMIT))
    return parts_of(message, lambda text: split_markdown(defused(text), MARKDOWN_LIMIT, MOST_BLOCKS))


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": defused(text), "emoji": False}


def content(part: Outgoing) -> dict[str, Any]:
    """The `text` and `blocks` of a post or an update. `text` is what notifications show."""
    blocks: list[dict[str, Any]] = [
        {"type": "section", "text": _plain(part.text)}
        if part.verbatim
        else {"type": "markdown", "text": defused(part.text)}
    ]
    if line := footer(part, FOOTER_LIMIT):
        blocks.append({"type": "context", "elements": [_plain(line)]})
    if links := [
        {"type": "mrkdwn", "text": f"<{html.escape(url)}|{label}>", "verbatim": True} for label, url in part.links
    ]:
        blocks.append({"type": "context", "elements": links})
    if part.buttons:
        buttons = [
            {
                "type": "button",
                "text": _plain(button.label[: LABEL_LIMIT - 10]),
                "action_id": button.id,
                "value": button.id,
            }
            | ({} if button.style == "plain" else {"style": button.style})
            for button in part.buttons
        ]
        blocks.append({"type": "actions", "elements": buttons})
    fallback = html.escape(defused("\n".join(filter(None, [part.text, line]))), quote=False)
    fallback = fallback.replace("://", ":\u200b//") if part.verbatim else fallback  # an edit may fetch a link
    return {"text": cut(fallback, FALLBACK_LIMIT)[0], "blocks": blocks}


def modal(form: Form) -> dict[str, Any]:
    inputs = [
        {
            "type": "input",
            "block_id": field.name,
            "optional": True,
            "label": _plain(field.label),
            "element": {"type": "plain_text_input", "action_id": field.name, "multiline": field.is_long}
            | ({"initial_value": field.value} if field.value else {}),
        }
        for field in form.fields
    ]
    return {
        "type": "modal",
        "callback_id": form.id,
        "title": _plain(form.title),
        "submit": _plain(form.submit),
        "blocks": inputs,
    }
