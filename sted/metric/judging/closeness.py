"""What the embedder makes of two texts. Cosine measures topic, so it never decides alone."""

from collections.abc import Sequence

import numpy as np

from sted.metric.judging.edits import Edit
from sted.metric.judging.passages import differing_passages
from sted.models.embedders import Embedder


def cosines(pairs: Sequence[tuple[str, str]], embedder: Embedder) -> list[float]:
    """The cosine of each pair's two texts."""
    if not pairs:
        return []
    vectors = embedder.embed([text for pair in pairs for text in pair]).astype(np.float64)
    return list((vectors[0::2] * vectors[1::2]).sum(axis=1).tolist())


def passage_cosines(edits: Sequence[Edit], embedder: Embedder) -> list[float]:
    """Of the passages that differ: what two texts share would make any two look alike."""
    pairs = []
    for edit in edits:
        left, right = map(" ".join, differing_passages(edit.left_text, edit.right_text))
        pairs.append((left, right) if left and right else (edit.left_text, edit.right_text))
    return cosines(pairs, embedder)
