"""Vectors with no model, for tests that are not about the quality of retrieval."""

import zlib

from sayso.memory.knowledge.terms import terms

DIMENSION = 384  # the default model's, so that a command beside the test can read the same index


def bag_of_stems(text):
    """Texts are as near as the share of stems that they have in common. It is the same in every process."""
    vector = [0.0] * DIMENSION
    for stem in terms(text) or [""]:
        vector[zlib.crc32(stem.encode(errors="replace")) % DIMENSION] = 1.0
    return vector


async def hashed_vectors(embedder, texts):
    return [bag_of_stems(text) for text in texts]
