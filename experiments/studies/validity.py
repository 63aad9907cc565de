"""Every metric against labelled pairs: can it tell the same facts from a change or a break?"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from sted.errors import InputError

from ..labelled import LabelledPair, load_pairs
from ..metrics import Metric, signatures
from ..resampling import Bootstrap, estimate, share
from ..scores import score_pairs
from ..size import Size
from . import Tables, files_by_name, notes_table
from .variations import SAME_VERDICTS


def run(
    pairs: str | Sequence[str], metrics: Mapping[str, Metric], size: Size, seed: int, saved: str
) -> Tables:
    sets = {name: choose_pairs(path, size) for name, path in files_by_name(pairs).items()}
    summary, kinds = [], []
    for set_name, labelled in sets.items():
        for name, metric in metrics.items():
            scores = score_labelled(metric, labelled, saved)
            bootstrap = Bootstrap.over(scores["document"], size.resamples, seed)
            place = {"set": set_name, "metric": name}
            summary += [place | row for row in summarise(scores, bootstrap)]
            kinds += [place | row for row in _by_kind(scores, bootstrap)]
    return {
        "summary": pd.DataFrame(summary),
        "kinds": pd.DataFrame(kinds),
        "metrics": signatures(metrics),
        "notes": notes_table(
            (name, "AUROC and balanced accuracy need pairs that are the same, and others")
            for name, labelled in sets.items()
            if len({pair.same for pair in labelled}) < 2
        ),
    }


def choose_pairs(path: str, size: Size) -> list[LabelledPair]:
    if not (pairs := load_pairs(path)):
        raise InputError(f"{path} holds no pair")
    return pairs[: size.pairs]


def score_labelled(metric: Metric, pairs: Sequence[LabelledPair], saved: str) -> pd.DataFrame:
    """One row a pair. Pairs with one left value are variants of one document."""
    scores = score_pairs(metric, [(pair.left, pair.right) for pair in pairs], saved)
    return pd.DataFrame(
        {"document": json.dumps(pair.left), "label": pair.label, "kind": pair.kind}
        | score._asdict()
        for pair, score in zip(pairs, scores, strict=True)
    )


def summarise(scores: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[dict[str, Any]]:
    """One metric's figures on one set, each with its interval."""
    is_same = scores["label"] == "same"
    same, other = scores[is_same], scores[~is_same]
    figures = {"auroc": estimate(bootstrap.auroc(same, other))}
    if scores["worst"].notna().all():
        figures["worst_auroc"] = estimate(bootstrap.auroc(same, other, "worst"))
    if scores["verdict"].notna().all():
        marked = scores.assign(right=scores["verdict"].isin(SAME_VERDICTS) == is_same)
        halves = [bootstrap.mean(marked[side], "right") for side in (is_same, ~is_same)]
        figures |= {
            "balanced_accuracy": estimate((halves[0] + halves[1]) / 2),
            "same_right": share(same, marked["right"][is_same]),
            "different_right": share(other, marked["right"][~is_same]),
        }
    return ({"figure": name, "pairs": len(scores), **found} for name, found in figures.items())


def _by_kind(scores: pd.DataFrame, bootstrap: Bootstrap) -> Iterator[dict[str, Any]]:
    """Each kind of edit against all the pairs on the other side of same and different."""
    is_same = scores["label"] == "same"
    for (label, kind), rows in scores.groupby(["label", "kind"]):
        sides = (rows, scores[~is_same]) if label == "same" else (scores[is_same], rows)
        figures = {"auroc": estimate(bootstrap.auroc(*sides))}
        if rows["worst"].notna().all():
            figures["worst_auroc"] = estimate(bootstrap.auroc(*sides, "worst"))
        if rows["verdict"].notna().all():
            figures["right"] = share(rows, rows["verdict"].isin(SAME_VERDICTS) == (label == "same"))
        for name, found in figures.items():
            yield {"label": label, "kind": kind, "figure": name, "pairs": len(rows), **found}
