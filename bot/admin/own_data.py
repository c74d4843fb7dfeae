"""The commands `memory` and `reset`, with which a person sees and removes what the bot keeps about them."""

import re

from sqlalchemy import Connection

from ...config.wording import Wording, filled
from ...memory.history import long_term
from ...memory.records import facts, usage
from ...memory.records.facts import KnownFact
from ..formatting import clock, shortened, visible
from ..handovers import known

SHOWN_MESSAGES = 10

REMOVAL = re.compile(r"(?:remove|forget|delete) +(.+)", re.IGNORECASE)


def listing(connection: Connection, wording: Wording, user_id: str, retention: float | None) -> str:
    """Describe a person's facts and latest messages."""
    lines: list[str] = []
    own = facts.of_person(connection, user_id)
    if own:
        lines.append(wording.kept_facts)
        lines += [f"  {clock(fact.written)}  {visible(f'{fact.topic}: {fact.text}')}" for fact in own]
        lines.append(wording.how_to_remove_fact)
    count, since, latest = long_term.overview(connection, user_id, SHOWN_MESSAGES)
    if since is not None:
        lines.append(filled(wording.kept, count=count, since=clock(since)))
        lines += [f"  {clock(line.created)}  {shortened(line.text, 100)}" for line in latest]
    if not lines:
        return wording.nothing_kept
    if retention:
        lines.append(filled(wording.kept_for, days=f"{retention / usage.DAY:g}"))
    return "\n".join([*lines, wording.kept_choices])


def named_in(connection: Connection, user_id: str, removal: str) -> list[KnownFact]:
    """Return the person's facts that a text such as `remove plan` or `remove all` names."""
    found = REMOVAL.fullmatch(removal.strip())
    if found is None:
        return []
    own = facts.of_person(connection, user_id)
    names = [facts.as_topic(name) for name in (found[1], found[1].strip("\"'`“”‘’*<>.! "))]
    names.append(names[-1].removeprefix("my "))
    return [fact for fact in own if fact.topic in names] or (own if "all" in names else [])


def remove_facts(connection: Connection, wording: Wording, user_id: str, typed: str) -> str:
    gone = named_in(connection, user_id, typed)
    if not gone:
        return wording.no_such_fact if REMOVAL.fullmatch(typed) else wording.how_to_remove_fact
    facts.remove(connection, gone)
    known.show_changes(connection, gone)
    return filled(wording.facts_removed, count=len(gone))


def reset(connection: Connection, user_id: str) -> None:
    long_term.reset(connection, user_id)
    known.drop_what_is_gone(connection)
