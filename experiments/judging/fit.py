"""Fit the weights and the bars of doubt, and write them into the package.

Run `python -m experiments.judging.fit FOLDER`, where FOLDER holds real_texts.jsonl, paws.jsonl and
stsb.jsonl (see docs/validation.md).
"""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from experiments.judging.examples import Example, examples_by_scale, fitting_sets
from sted.metric.judging.weighing import WEIGHTS_FILE, Scale

# What each scale weighs. `report --ablations` shows what each sign earns.
SIGNS = {
    "prose": "entailment contradiction length distance shortening telling_edit opposites "
    "added_name other_names traded".split(),
    "slight additions": "entailment distance".split(),
    "labels": "entailment contradiction length replaced_words shortening telling_edit hedge "
    "other_names".split(),
    "multilingual prose": "entailment claims opposites".split(),
    "keys": "entailment entailment_of_words look_alike unknown_word added_word shared_word "
    "shortening opposites".split(),
}
# How much each set counts. Triples and real texts are what users' runs look like.
_SHARES = {"triples_fit": 4.0, "real_texts": 1.5, "paws": 0.4, "stsb": 0.3}
# A change that passes flatters the model, which is worse than a rewording that doesn't.
# But a plain word or two added is most often filler.
_COST_OF_A_PASSED_CHANGE = {
    "prose": 1.5,
    "multilingual prose": 2.0,
    "labels": 1.5,
    "keys": 1.5,
    "slight additions": 0.5,
}
# A sign can only speak against sameness, unless it is one of these.
_FOR = ("entailment", "entailment_of_words", "shortening")
_EITHER_WAY = ("length", "claims", "added_word")
_PENALTY = 0.3
_FOLDS = 5
_SURE_RIGHT = 0.965  # of verdicts that need a model; the others are nearly always right
# The JSON pairs are too easy to set a bar by, and the crowd's labels too noisy.
_SETS_FOR_BARS = ("triples_fit", "keys_fit", "real_texts")


def fit_weights(examples: Sequence[Example], names: Sequence[str]) -> Scale:
    """A logistic regression in which both labels of each set weigh the same."""
    signs = np.array([[1.0, *(each.signs.get(name, 0) for name in names)] for each in examples])
    same = np.array([each.same for each in examples])
    cost = _COST_OF_A_PASSED_CHANGE[examples[0].scale]
    weights = importance(examples) * np.where(same, 1, cost)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds, penalised = signs @ coefficients, np.r_[0, coefficients[1:]]
        value = weights @ np.logaddexp(0, np.where(same, -odds, odds))
        slope = signs.T @ (weights * (expit(odds) - same))
        return value + _PENALTY * penalised @ penalised / 2, slope + _PENALTY * penalised

    bounds = [(None, None), *map(_bounds, names)]
    bias, *found = (
        minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    )
    return Scale(bias, {name: w for name, w in zip(names, found, strict=True) if w}, 0.0, 0.0)


def importance(examples: Sequence[Example]) -> np.ndarray:
    """A weight for each example, with a mean of 1. A handful of one label counts for less."""
    counts = Counter((each.source, each.same) for each in examples)
    weights = np.array(
        [_SHARES.get(e.source, 1.0) / max(counts[e.source, e.same], 30) for e in examples]
    )
    return weights / weights.mean()


def cross_validated(examples: Sequence[Example], names: Sequence[str]) -> np.ndarray:
    """Each example's log odds, by weights fitted without its group."""
    folds = [zlib.crc32(each.group.encode()) % _FOLDS for each in examples]
    scales = [
        fit_weights([e for e, its in zip(examples, folds, strict=True) if its != fold], names)
        for fold in range(_FOLDS)
    ]
    return np.array([scales[f].log_odds(e.signs) for e, f in zip(examples, folds, strict=True)])


def fit_scale(examples: Sequence[Example]) -> Scale:
    names = SIGNS[examples[0].scale]
    hard = np.array([each.source in _SETS_FOR_BARS for each in examples])
    odds = cross_validated(examples, names)[hard]
    same = np.array([each.same for each in examples])[hard]
    return fit_weights(examples, names)._replace(
        surely_changed=-_bar(-odds, ~same), surely_same=_bar(odds, same)
    )


def _bounds(name: str) -> tuple[float | None, float | None]:
    if name in _EITHER_WAY:
        return None, None
    return (0, None) if name in _FOR else (None, 0)


def _bar(odds: np.ndarray, right: np.ndarray) -> float:
    """The least log odds above which verdicts are right often enough to be called sure."""
    for bar in np.arange(1.5, 8.0, 0.05):
        above = odds >= bar
        if not above.any() or right[above].mean() >= _SURE_RIGHT:
            break
    return round(float(bar), 2)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Fit on the shipped sets and on half of each set in FOLDER."""
    examples = examples_by_scale(fitting_sets(folder))
    scales = {name: fit_scale(rows)._asdict() for name, rows in sorted(examples.items())}
    WEIGHTS_FILE.write_text(json.dumps(scales, indent=2) + "\n", encoding="utf-8")
    click.echo(f"wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
