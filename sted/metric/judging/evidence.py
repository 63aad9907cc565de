"""What the models make of pairs of texts."""

import numpy as np

from sted.models.embedders import Embedder
from sted.models.judge import Judge


def both_ways(pairs: list[tuple[str, str]], judge: Judge) -> np.ndarray:
    """The log odds of entailment against contradiction, averaged over both directions."""
    answers = judge.probabilities([claim for pair in pairs for claim in (pair, pair[::-1])])
    logs = np.log(np.maximum(answers, 1e-5))
    return (logs[:, 0] - logs[:, 2]).reshape(-1, 2).mean(axis=1)


def cosines(pairs: list[tuple[str, str]], embedder: Embedder) -> np.ndarray:
    """The cosine of each pair's two texts."""
    vectors = embedder.embed([text for pair in pairs for text in pair]).astype(np.float64)
    return (vectors[0::2] * vectors[1::2]).sum(axis=1)
