"""Posts under a hand-over's card what the customer's side has written and attached."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from ...config.addresses import is_local, platform_of
from ...config.schema.settings import Settings
from ...memory import attachments
from ...memory.history import transcript
from ...memory.messages import Attachment, User
from ...memory.queues import outbox
from ...memory.queues.outbox import Owner
from ...memory.records import flags
from ...memory.records.handovers import Handover
from ...memory.records.runs import StoredRun
from .. import alerts
from . import updates

AGAIN_SECONDS = 10
AT_A_TIME = 100
LONGEST_BOT_ANSWER = 600


def forward(
    connection: Connection, settings: Settings, handover: Handover, mentions: Sequence[str] = (), is_paced: bool = True
) -> Handover:
    """Post the messages that staff have not seen. The first notifies `mentions`.

    With `is_paced`, messages past their author's rate limit are held back until the limit allows them.
    """
    if not handover.thread or is_local(handover.place):
        return handover
    forwarded = handover.forwarded
    unseen = transcript.written_after(connection, handover.conversation, forwarded, AT_A_TIME)
    is_behind = len(unseen) == AT_A_TIME
    for row in unseen:
        author = User(id=row.user_id, name=row.author)
        if not flags.is_blocked(connection, author.id):
            if is_paced and not alerts.may_post_for(connection, settings, author, handover.place):
                is_behind = True
                break
            _post(connection, settings, handover, row, mentions)
            mentions = ()
        forwarded = row.id
    forward_at = time.time() + AGAIN_SECONDS if is_behind else 0
    return updates.change(connection, settings, handover, forwarded=forwarded, forward_at=forward_at)


def _post(connection: Connection, settings: Settings, handover: Handover, row: Any, mentions: Sequence[str]) -> None:
    most = settings.limits.forwarded_characters
    said = attachments.for_staff(row.text[:most]) or "[Nothing that the bot can read. Open the conversation.]"
    text = f"{row.author or 'Customer'}: {said}"
    if len(row.text) > most:
        text += f"\n[{len(row.text) - most:,} more characters, past limits.forwarded_characters. "
        text += "The console and `sayso history export` have them.]"
    owner = Owner(row.user_id)
    outbox.alert(connection, handover.thread, text, owner, row.turn, mentions)
    files: list[Any] = row.files or []
    for file in files:
        attachment = Attachment.model_validate(file)
        outbox.copy_file(connection, handover.thread, attachment, platform_of(handover.place), owner, row.turn)


def flush(connection: Connection, settings: Settings, handover: Handover) -> Handover:
    """Forward at once the messages that a rate limit has held back. Call this before the hand-over closes."""
    if not handover.forward_at:
        return handover
    handover = forward(connection, settings, handover, is_paced=False)
    if transcript.written_after(connection, handover.conversation, handover.forwarded, 1):
        text = "The customer wrote more than can be forwarded. The console and `sayso history export` have the rest."
        updates.under_card(connection, handover, text, handover.data_owner)
    return updates.change(connection, settings, handover, forward_at=0)


def bot_answered(connection: Connection, handover: Handover, run: StoredRun, text: str) -> None:
    """Show staff the start of an answer that the bot has given meanwhile, unless the question is still held back."""
    if handover.thread and not handover.forward_at:
        more = "…" if len(text) > LONGEST_BOT_ANSWER else ""
        updates.under_card(connection, handover, f"The bot answered: {text[:LONGEST_BOT_ANSWER]}{more}", run.owner)
