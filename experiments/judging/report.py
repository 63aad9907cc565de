"""The tables of docs/validation.md: figures on pairs that no weight was fitted to, and ablations.

Run `python -m experiments.judging.report FOLDER`, with the folder that `fit` takes.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

import sted
from experiments.judging.examples import OUTSIDE, Example, examples_by_scale, fitting_sets, halves
from experiments.judging.fit import SIGNS, cross_validated, importance
from experiments.labelled import SHIPPED, LabelledPair, load_pairs, score_pairs
from sted.cli.metric_options import metric_options
from sted.metric.rules import RulesLike

_FIGURES = ("same_right", "different_right", "balanced_accuracy", "auroc", "sure", "sure_right")


def reporting_sets(outside: Path) -> Iterator[tuple[str, list[LabelledPair]]]:
    for name in ("triples", "triples_check"):
        pairs = load_pairs(SHIPPED / f"{name}.jsonl")
        yield f"{name}, English", [pair for pair in pairs if pair.language == "en"]
        yield f"{name}, other languages", [pair for pair in pairs if pair.language != "en"]
    for name in ("keys_check", "held_out"):
        yield name, load_pairs(SHIPPED / f"{name}.jsonl")
    for name in OUTSIDE:
        yield f"{name}, reported half", halves(outside, name)[1]


def errors(examples: Sequence[Example], names: Sequence[str]) -> tuple[float, float]:
    """The cross-validated share of wrong verdicts, and the log loss, with only these signs."""
    odds, same = cross_validated(examples, names), np.array([each.same for each in examples])
    weights = importance(examples)
    wrong = np.average((odds >= 0) != same, weights=weights)
    loss = np.average(np.logaddexp(0, np.where(same, -odds, odds)), weights=weights)
    return float(wrong), float(loss)


def _ablations(outside: Path) -> Iterator[str]:
    yield "| scale | signs | wrong | log loss |\n|---|---|---|---|"
    for scale, examples in sorted(examples_by_scale(fitting_sets(outside)).items()):
        names = SIGNS[scale]
        trials = {"all": names} | {f"no {n}": [m for m in names if m != n] for n in names}
        trials["entailment alone"] = ["entailment"]
        for title, kept in trials.items():
            wrong, loss = errors(examples, kept)
            yield f"| {scale} | {title} | {wrong:.3f} | {loss:.3f} |"


def _figures(outside: Path, settings: sted.Settings, rules: RulesLike) -> Iterator[str]:
    yield f"| set | pairs | {' | '.join(_FIGURES)} |\n{'|---' * (len(_FIGURES) + 2)}|"
    for name, pairs in reporting_sets(outside):
        validity = score_pairs(pairs, settings, rules)
        values = (getattr(validity, figure) for figure in _FIGURES)
        cells = " | ".join("" if value is None else f"{value:.3f}" for value in values)
        yield f"| {name} | {validity.n_pairs} | {cells} |"


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--ablations", is_flag=True, help="Refit without each sign, on the fitting sets.")
@metric_options
def main(folder: Path, ablations: bool, settings: sted.Settings, rules: RulesLike) -> None:
    """Print a Markdown table."""
    for line in _ablations(folder) if ablations else _figures(folder, settings, rules):
        click.echo(line)


if __name__ == "__main__":
    main()
