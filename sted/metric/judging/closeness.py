"""What the embedder makes of two texts. Cosine measures topic, so it never decides alone."""

from collections.abc import Sequence

import numpy as np

from sted.metric.judging.edits import Edit
from sted.metric.judging.passages import differing_passages
from sted.metric.judging.weighing import Signs
from sted.metric.values.tokens import Token
from sted.metric.words import GRAMMAR
from sted.models.embedders import Embedder

_RELATED_COSINE = 0.6
_MOST_WORDS = 200


def cosines(pairs: Sequence[tuple[str, str]], embedder: Embedder) -> list[float]:
    """The cosine of each pair's two texts."""
    if not pairs:
        return []
    vectors = embedder.embed([text for pair in pairs for text in pair]).astype(np.float64)
    return list((vectors[0::2] * vectors[1::2]).sum(axis=1).tolist())


def closeness_signs(edits: Sequence[Edit], embedder: Embedder) -> list[Signs]:
    """How far apart the passages that differ are, and the words that only one side has."""
    sides = [
        [(_words(e.left), _words(e.words.right)), (_words(e.right), _words(e.words.left))]
        for e in edits
    ]
    needed = sorted({word for pair in sides for own, rest in pair if own for word in own + rest})
    vectors = embedder.embed(needed).astype(np.float64) if needed else np.empty(0)
    rows = {word: at for at, word in enumerate(needed)}

    def strangeness(own: list[str], others: list[str]) -> float:
        """About the number of words that have nothing like them on the other side."""
        if not own or not others:
            return len(own)
        products = vectors[[rows[w] for w in own]] @ vectors[[rows[w] for w in others]].T
        return float(np.clip(1 - products.max(axis=1) / _RELATED_COSINE, 0, 1).sum().round(9))

    signs = []
    for pair, cosine in zip(sides, cosines(list(map(_differing, edits)), embedder), strict=True):
        less, more = sorted(np.log1p([strangeness(*side) for side in pair]).tolist())
        signs.append(
            {"distance": 1 - cosine, "strange_replaced": less, "strange_added": more - less}
        )
    return signs


def _words(tokens: list[Token]) -> list[str]:
    words = (token.text for token in tokens if token.kind == "word" and token.text not in GRAMMAR)
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def _differing(edit: Edit) -> tuple[str, str]:
    """What two texts share would make any two look alike."""
    left, right = (" ".join(side) for side in differing_passages(edit.left_text, edit.right_text))
    return (left, right) if left and right else (edit.left_text, edit.right_text)
