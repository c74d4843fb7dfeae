"""The arithmetic of ranking. The constants were chosen on the benchmark, each from a broad plateau."""

from collections import Counter
from collections.abc import Mapping

Scores = dict[str, float]

VECTOR_SHARE = 0.45
FURTHER_PASSAGE = 0.4  # what each further matching passage adds to its document, of the one before
SAME_DOCUMENT = 0.75  # each result lowers its document's other passages, so that five are not all from one
FOLLOW_UP_WEIGHT = 1.5
NEW_TOPIC_WEIGHT = 0.1
NEW_TOPIC_LEAD = 0.08  # by how much a message must match better elsewhere than in the document under discussion


def best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda key: (-scores[key], key))


def scaled(scores: Scores, candidates: int) -> Scores:
    """To 0..1. A full list is measured from its last entry, and a shorter one from zero."""
    low = min(scores.values()) if len(scores) >= candidates else 0
    span = max(scores.values(), default=0) - low
    return {key: max(score - low, 0) / span if span > 0 else 1 for key, score in scores.items()}


def blended(*weighted: tuple[float, Scores]) -> Scores:
    total = sum(weight for weight, _ in weighted)
    blend: Scores = {}
    for weight, scores in weighted:
        for key, score in scores.items():
            blend[key] = blend.get(key, 0) + weight * score / total
    return blend


def of_documents(passages: Scores, sources: Mapping[str, str]) -> Scores:
    totals: Scores = {}
    seen = Counter[str]()
    for key in best_first(passages):
        source = sources[key]
        totals[source] = totals.get(source, 0) + passages[key] * FURTHER_PASSAGE ** seen[source]
        seen[source] += 1
    top = max(totals.values(), default=0) or 1
    return {source: total / top for source, total in totals.items()}


def weight_of_history(lead: float) -> float:
    """`lead` is how much better the message matches elsewhere than in the document under discussion."""
    return max(NEW_TOPIC_WEIGHT, FOLLOW_UP_WEIGHT * (1 - lead / NEW_TOPIC_LEAD))


def of_results(documents: Scores, passages: Scores, sources: Mapping[str, str]) -> Scores:
    """The document decides most, and the passage decides within it."""
    best: Scores = {}
    for key, score in passages.items():
        best[sources[key]] = max(best.get(sources[key], 0), score)
    return {
        key: documents.get(sources[key], 0) * (1 + score / (best[sources[key]] or 1)) / 2
        for key, score in passages.items()
    }
