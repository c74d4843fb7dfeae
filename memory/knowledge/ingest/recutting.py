"""Keeps retractions in force when a document is cut anew, as after an upgrade or a change of `chunk_size`."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection

from ...records import flags
from .. import passages
from ..passages import Passage

SHARED_WORDS = 0.6  # of the shorter of two passages, for one to count as the other's successor


def carry_retractions(connection: Connection, new: Sequence[Passage]) -> None:
    """Extend each retraction to the passages that take the place of its own. Call it before the old ones go."""
    retractions = flags.of_kind(connection, "retraction")
    old = passages.texts_of(connection, {passage.source for passage in new}) if retractions else []
    for run_id, stored in retractions.items():
        fingerprints = stored.split()
        for source, text in old:
            if passages.fingerprint(source, text) in fingerprints:
                successors = [each for each in new if each.source == source and _overlap(each.text, text)]
                fingerprints += [passages.fingerprint(source, each.text) for each in successors]
        if len(fingerprints) > len(stored.split()):
            flags.turn_on(connection, "retraction", run_id, " ".join(dict.fromkeys(fingerprints)))


def _overlap(first: str, second: str) -> bool:
    fewer, more = sorted((set(re.findall(r"\w+", text)) for text in (first, second)), key=len)
    return len(fewer & more) >= SHARED_WORDS * len(fewer)
