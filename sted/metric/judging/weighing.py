"""From signs to a verdict, by weights that `python -m experiments.judging.fit` writes."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sted.metric.decision import CHANGED_CEILING, SAME_FLOOR

# Measurements of a pair, by name. One that wasn't taken counts as 0.
Signs = dict[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Scale(NamedTuple):
    """A logistic regression, and the log odds of "the same" between which a verdict is in doubt."""

    bias: float
    weights: Mapping[str, float]
    surely_changed: float
    surely_same: float

    def log_odds(self, signs: Signs) -> float:
        return self.bias + math.fsum(w * signs.get(name, 0) for name, w in self.weights.items())

    def is_sure(self, log_odds: float) -> bool:
        return not self.surely_changed < log_odds < self.surely_same


@cache
def scale(name: str) -> Scale:
    return Scale(**json.loads(WEIGHTS_FILE.read_bytes())[name])


def similarity(log_odds: float) -> float:
    """Rises with the evidence, within the range that the verdict allows."""
    # Halved, so that sure verdicts keep their order when rounded.
    chance = (1 + math.tanh(log_odds / 4)) / 2
    return SAME_FLOOR + 0.099 * chance if log_odds >= 0 else 0.99 * CHANGED_CEILING * 2 * chance
