"""What operators turn on and off while the bot runs: pauses, blocks, the notice and retractions."""

import time
from typing import Literal

from sqlalchemy import Connection, delete

from ...config.addresses import channel_of
from ..database import locks
from ..database.prepared import has_row, put_row, rows_with
from ..database.tables import switches

Kind = Literal["pause", "block", "notice", "retraction"]
EVERYWHERE = "*"


def turn_on(connection: Connection, kind: Kind, subject: str, text: str = "", expires: float | None = None) -> None:
    locks.require(connection, locks.EVERYTHING)
    put_row(connection, switches, {"kind": kind, "subject": subject, "text": text, "expires": expires})


def turn_off(connection: Connection, kind: Kind, subject: str) -> bool:
    """Remove a flag, and return whether there was one."""
    locks.require(connection, locks.EVERYTHING)
    return bool(connection.execute(delete(switches).filter_by(kind=kind, subject=subject)).rowcount)


def of_kind(connection: Connection, kind: Kind) -> dict[str, str]:
    """Return the text of each flag of this kind that has not expired, by its subject."""
    rows = rows_with(connection, switches, kind=kind)
    return {row.subject: row.text for row in rows if row.expires is None or row.expires > time.time()}


def is_blocked(connection: Connection, user_id: str) -> bool:
    return has_row(connection, switches, kind="block", subject=user_id)


def is_paused(connection: Connection, place: str) -> bool:
    """Whether the bot is paused everywhere, or in this place's channel."""
    paused = of_kind(connection, "pause")
    return bool(paused) and (EVERYWHERE in paused or channel_of(place) in paused)
