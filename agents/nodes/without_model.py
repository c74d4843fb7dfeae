"""An agent's reply when no model can write one: the closest passage, offered as no more than that."""

from collections.abc import Sequence

from ...config.wording import Wording
from ..flow.reply import Reply
from ..grounding.citations import Passage

MOST_PAGES = 3
WORTH_NAMING = 0.3  # a further page's score, as a share of the best page's


def closest_passage(wording: Wording, passages: Sequence[Passage], introduction: str) -> Reply | None:
    """Offer the best passage, with up to two more pages as sources. Returns None if the question is off topic.

    Nothing here can know that a passage answers the question, so the reply does not say so. Only a saved answer to the
    same question is given as an answer.
    """
    fitting = [passage for passage in passages if not passage.get("is_distant")]
    if not fitting:
        return None
    best = fitting[0]
    if best.get("is_same_question"):
        return Reply.answer(_quotation(best), "document", [best])
    by_page: dict[str, Passage] = {}
    for passage in fitting:
        if passage is best or passage["score"] >= WORTH_NAMING * best["score"]:
            by_page.setdefault(passage["source"], passage)
    pages = list(by_page.values())[:MOST_PAGES]
    return Reply.offer("\n\n".join([introduction, _quotation(best), wording.offer_person]), pages)


def _quotation(passage: Passage) -> str:
    """Format a passage's quote under its innermost heading."""
    heading = passage["heading"].rpartition(" > ")[2]
    return f"**{heading}**\n\n{passage['quote']}" if heading else passage["quote"]
