"""The arithmetic of ranking. The constants were chosen on the benchmark, each from a broad plateau."""

from collections.abc import Mapping
from operator import itemgetter

Scores = dict[str, float]

VECTOR_SHARE = 0.5
FOREIGN_VECTOR_SHARE = 0.1  # in a language that the embedder does not know, it still matches names and spellings
FURTHER_PASSAGE = 0.5  # in a document's score, each further passage weighs this much of the one before
SAME_DOCUMENT = 0.75  # each result lowers its document's other passages, so that five are not all from one
FOLLOW_UP_WEIGHT = 1.5
NEW_TOPIC_WEIGHT = 0.1
NEW_TOPIC_LEAD = 0.08  # by how much a message must match better elsewhere than in the document under discussion


def best_first(scores: Mapping[str, float]) -> list[str]:
    """Return the keys by their scores, and those with equal scores in their own order."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def scaled(scores: Scores, candidates: int) -> Scores:
    """Scale scores to 0..1. With a full list of `candidates` its lowest score becomes 0, and otherwise 0 stays 0."""
    low = min(scores.values()) if len(scores) >= candidates else 0
    span = max(scores.values(), default=0) - low
    if span > 0:
        return {key: max(score - low, 0) / span for key, score in scores.items()}
    return dict.fromkeys(scores, 1)


def blended(*weighted: tuple[float, Scores]) -> Scores:
    """Return the weighted mean of several sets of scores. A missing score counts as 0."""
    total = sum(weight for weight, _ in weighted)
    blend: Scores = {}
    for weight, scores in weighted:
        for key, score in scores.items():
            blend[key] = blend.get(key, 0) + weight * score / total
    return blend


def of_documents(passages: Scores, sources: Mapping[str, str]) -> Scores:
    """Score each document from the scores of its passages, scaled so that the best has 1.

    A further passage counts only as far as it rivals the best of all, so that mere length does not win.
    """
    totals: Scores = {}
    weights: Scores = {}
    best = max(passages.values(), default=0) or 1
    for key, score in sorted(passages.items(), key=itemgetter(1), reverse=True):
        source = sources[key]
        if source in totals:
            weight = weights[source] = weights.get(source, 1) * FURTHER_PASSAGE
            totals[source] += score * (score / best) ** 2 * weight
        else:
            totals[source] = score
    top = max(totals.values(), default=0) or 1
    return {source: total / top for source, total in totals.items()}


def weight_of_history(lead: float) -> float:
    """Return how much the earlier messages count, where the message itself counts 1.

    `lead` is how much better the message matches elsewhere than in the document under discussion.
    """
    return max(NEW_TOPIC_WEIGHT, FOLLOW_UP_WEIGHT * (1 - lead / NEW_TOPIC_LEAD))


def of_results(documents: Scores, passages: Scores, sources: Mapping[str, str]) -> Scores:
    """Return each passage's final score. Its document's score counts most, and its own ranks it within the document."""
    in_order = sorted(passages.items(), key=itemgetter(1), reverse=True)
    best: Scores = {}
    results: Scores = {}
    for key, score in in_order:
        source = sources[key]
        results[key] = documents.get(source, 0) * (1 + score / (best.setdefault(source, score) or 1)) / 2
    return results
