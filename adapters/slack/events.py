"""Converts Slack's payloads to sayso's messages, presses and deletions."""

import json
import re
from typing import Any

from ...memory.messages import ButtonPress, Deletion, Incoming, User

_WRITTEN_BY_A_PERSON = (None, "file_share", "thread_broadcast")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def place_of(channel: str, thread: str | None) -> str:
    return f"slack:{channel}:{thread}" if thread else f"slack:{channel}"


def channel_and_thread(place: str) -> tuple[str, str | None]:
    """Split a place into Slack's channel id and thread timestamp. The latter is None outside a thread."""
    _, channel, *thread = place.split(":")
    return channel, thread[0] if thread else None


def message_from(event: dict[str, Any], bot_user: str, workspace: str = "") -> Incoming | None:
    """Convert an event to a message. Returns None for edits, notices and the messages of bots.

    Slack sends two events for a mention. The mention is read from the text, so either of them will do.
    """
    if event.get("type") not in ("message", "app_mention"):
        return None
    is_edit = event.get("type") == "app_mention" and "edited" in event
    if is_edit or event.get("subtype") not in _WRITTEN_BY_A_PERSON or event.get("bot_id"):
        return None
    if event.get("user") in (None, bot_user, "USLACKBOT"):
        return None
    channel = event["channel"]
    thread = event.get("thread_ts")
    if thread == event["ts"]:  # in history, a message with replies names itself as its thread
        thread = None
    text, mentions = re.subn(rf"<@{bot_user}(\|[^>]*)?>[ ,:]*", "", event.get("text") or "")
    is_direct = event.get("channel_type") == "im" or channel.startswith("D")
    if is_direct:
        place = place_of(channel, thread)
        link = ""
    else:
        root = thread or event["ts"]
        place = place_of(channel, root)
        link = f"{workspace.rstrip('/')}/archives/{channel}/p{root.replace('.', '')}"
    return Incoming(
        id=f"slack:{channel}:{event['ts']}",
        conversation=place_of(channel, None) if is_direct else place,
        place=place,
        user=User(id=f"slack:{event['user']}"),
        text=_as_typed(text).strip(),
        addressed=is_direct or bool(mentions),
        opens=not (is_direct or thread),
        has_attachments=bool(event.get("files")),
        sent=float(event["ts"]),
        audience=None if is_direct else place_of(channel, None),
        link=link,
    )


def deletion_from(event: dict[str, Any]) -> Deletion | None:
    """Convert an event to a deletion, or return None if it is not one.

    Slack does not remove a deleted message that has replies, but changes it into a tombstone.
    """
    changed: dict[str, Any] = event.get("message") or {}
    deleted_ts = changed["ts"] if changed.get("subtype") == "tombstone" else event.get("deleted_ts")
    if not deleted_ts:
        return None
    return Deletion(id=f"slack:{event['channel']}:{deleted_ts}", place=place_of(event["channel"], None))


def _as_typed(text: str) -> str:
    """Undo Slack's markup for mentions and links, and its escapes, to get the text as the person typed it."""

    def unwrap(match: re.Match[str]) -> str:
        target, label = match.groups()
        if target[0] in "@#!":
            prefix = "#" if target[0] == "#" else "@"
            name = label or target[1:]
            return prefix + name.lstrip("@")
        if not label:
            return target
        return label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(unwrap, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def press_from(body: dict[str, Any]) -> ButtonPress:
    """Convert a `block_actions` payload to a button press."""
    action = body["actions"][0]
    user = body["user"]
    message: dict[str, Any] = body.get("message") or {}
    thread = message.get("thread_ts")
    if thread == message.get("ts"):  # a message with replies names itself as its thread
        thread = None
    return ButtonPress(
        id=f"slack:press:{user['id']}:{action['action_id']}:{action.get('action_ts') or body['trigger_id']}",
        place=place_of(body["channel"]["id"], thread),
        user=User(id=f"slack:{user['id']}", name=user.get("username") or user.get("name", "")),
        button=action["action_id"],
    )


def submission_from(body: dict[str, Any]) -> ButtonPress:
    """Convert a submitted form to a button press that carries the form's values."""
    view = body["view"]
    user = body["user"]
    typed: dict[str, str] = {}
    for name, block in view["state"]["values"].items():
        element = next(iter(block.values()))  # each block has one input
        typed[name] = element.get("value") or ""
    return ButtonPress(
        id=f"slack:form:{view['id']}",
        place=json.loads(view["private_metadata"])["place"],
        user=User(id=f"slack:{user['id']}", name=user.get("username") or user.get("name", "")),
        button=view["callback_id"],
        values=typed,
    )
