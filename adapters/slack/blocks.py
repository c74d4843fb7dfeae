"""Renders messages as Block Kit, within Slack's limits, and so that only their `mentions` notify anyone."""

import html
import re
from collections.abc import Iterator
from typing import Any

from ...memory.messages import Button, Field, Form, Outgoing
from ..adapter import own_mentions
from ..splitting import cut, footer, parts_of, shortened_to, split_markdown

MARKDOWN_LIMIT = 11_000  # of 12,000, which leaves room for the footer in the limit on all blocks together
PLAIN_LIMIT = 2900  # of a section's 3,000
MOST_BLOCKS = 40  # of 50: Slack makes a block of each heading, table and code block
FOOTER_LIMIT = 1000
FALLBACK_BYTES = 3000  # an update refuses more than 4,000
LABEL_LIMIT = 75
HINT_LIMIT = 1900  # of 2,000

_MENTION = re.compile(
    r"<(?=!(?:here|channel|everyone|group|subteam)|@)|(?<!\w)@(?=(?:here|channel|everyone)\b)", re.IGNORECASE
)


def defused(text: str) -> str:
    """Put a zero-width space in each mention, so that it reads the same and notifies nobody."""
    return _MENTION.sub("\\g<0>\u200b", text)


def split(message: Outgoing) -> list[Outgoing]:
    """Cut a message into parts that each fit one Slack post."""
    if message.verbatim:
        return parts_of(message, lambda text: cut(defused(text), PLAIN_LIMIT))
    return parts_of(message, lambda text: split_markdown(defused(text), MARKDOWN_LIMIT, MOST_BLOCKS))


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": defused(text), "emoji": False}


def _cut_to_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _section(text: str) -> dict[str, Any]:
    return {"type": "section", "text": _plain(text), "expand": True}  # or Slack folds it behind "See more"


def forms_of(part: Outgoing) -> Iterator[dict[str, Any]]:
    """Yield the best rendering of a message, and then ever plainer ones for when Slack refuses that."""
    yield content(part)
    if not part.verbatim:
        yield content(part, is_plain=True)
    if not (part.verbatim and part.buttons):  # a card is of no use without its buttons
        text = "\n".join(filter(None, [part.text, footer(part, FOOTER_LIMIT)]))
        yield {"text": _after_mentions(part, html.escape(defused(text), quote=False)), "blocks": []}


def _mentions(part: Outgoing) -> str:
    ids = own_mentions(part, "slack")
    return " ".join(f"<!subteam^{id.removeprefix('group:')}>" if id.startswith("group:") else f"<@{id}>" for id in ids)


def _after_mentions(part: Outgoing, text: str) -> str:
    return " ".join(filter(None, [_mentions(part), text]))


def content(part: Outgoing, is_plain: bool = False) -> dict[str, Any]:
    """The `text` and `blocks` of a post or an update. `text` is what notifications show."""
    blocks: list[dict[str, Any]] = [{"type": "markdown", "text": defused(part.text)}]
    if part.verbatim or is_plain:
        blocks = [_section(text) for text in cut(defused(part.text), PLAIN_LIMIT)]
    if _mentions(part):
        mentions = {"type": "mrkdwn", "text": _mentions(part), "verbatim": True}
        blocks.append({"type": "section", "text": mentions, "expand": True})
    line = footer(part, FOOTER_LIMIT)
    if line:
        blocks.append({"type": "context", "elements": [_plain(line)]})
    links = [{"type": "mrkdwn", "text": f"<{html.escape(url)}|{label}>", "verbatim": True} for label, url in part.links]
    if links:
        blocks.append({"type": "context", "elements": links})
    if part.buttons:
        buttons = [_button(button) for button in part.buttons]
        blocks.append({"type": "actions", "elements": buttons})
    fallback = "\n".join(filter(None, [part.text, line]))
    fallback = html.escape(defused(fallback), quote=False)
    if part.verbatim:  # break its links, because Slack may fetch them on an edit
        fallback = fallback.replace("://", ":\u200b//")
    return {"text": _cut_to_bytes(_after_mentions(part, fallback), FALLBACK_BYTES), "blocks": blocks}


def _button(button: Button) -> dict[str, Any]:
    element: dict[str, Any] = {
        "type": "button",
        "text": _plain(button.label[: LABEL_LIMIT - 10]),
        "action_id": button.id,
        "value": button.id,
    }
    if button.style != "plain":
        element["style"] = button.style
    return element


def _element(field: Field) -> dict[str, Any]:
    if field.is_person:
        return {"type": "users_select"}
    if field.choices:
        options = {
            value: {"text": _plain(label[: LABEL_LIMIT - 10]), "value": value} for value, label in field.choices.items()
        }
        return {"type": "static_select", "options": list(options.values()), "initial_option": options[field.value]}
    element: dict[str, Any] = {"type": "plain_text_input", "multiline": field.is_long}
    if field.value:
        element["initial_value"] = field.value
    return element


def _input(field: Field) -> dict[str, Any]:
    element = _element(field) | {"action_id": field.name}
    block: dict[str, Any] = {
        "type": "input",
        "block_id": field.name,
        "optional": True,
        "label": _plain(field.label),
        "element": element,
    }
    if field.hint:
        block["hint"] = _plain(shortened_to(field.hint, HINT_LIMIT))
    return block


def modal(form: Form) -> dict[str, Any]:
    """Render a form as a Slack modal view."""
    inputs = [_input(field) for field in form.fields]
    return {
        "type": "modal",
        "callback_id": form.id,
        "title": _plain(form.title),
        "submit": _plain(form.submit),
        "blocks": inputs,
    }
