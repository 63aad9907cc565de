"""False alarms of `sted.ab` on real logs.

`python -m experiments.agreement_checks DATA_FOLDER` prints the table in the docs.
"""

import json
import random
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

import sted

Rows = list[dict[str, Any]]

_SPLIT_LOGS = (
    ("frameworks_ner", "gpt-4o-mini-2024-07-18/Instructor"),
    ("pm25_studies", "claude-sonnet-4-5"),
    ("tau_airline_gpt4o", "gpt-4o"),
)


def false_alarms(rows: Rows, splits: int) -> tuple[float, float, float]:
    """How often two random halves of each prompt's runs differ: in a figure, drift, either."""
    prompts = defaultdict(list)
    for row in rows:
        prompts[row["prompt_id"]].append(row)
    dice, alarms = random.Random(0), []
    for _ in range(splits):
        shuffled = [dice.sample(runs, len(runs)) for runs in prompts.values()]
        before, after = ([run for runs in shuffled for run in runs[side::2]] for side in (0, 1))
        report = sted.ab(before, after)
        figure, drift = report.verdict != "can't tell", bool(report.drift and report.drift.detected)
        alarms.append((figure, drift, figure or drift))
    figure_rate, drift_rate, either_rate = map(statistics.fmean, zip(*alarms, strict=True))
    return figure_rate, drift_rate, either_rate


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--splits", default=200, help="Random splits of each log.")
def main(data: Path, splits: int) -> None:
    """Print the table, from the folder that holds runs/."""

    def read(name: str) -> Rows:
        with (data / "runs" / f"{name}.jsonl").open(encoding="utf-8") as file:
            return list(map(json.loads, file))

    click.echo("| log | a figure | drift | either |\n|---|---:|---:|---:|")
    for name, model in _SPLIT_LOGS:
        rates = false_alarms([row for row in read(name) if row["model"] == model], splits)
        click.echo(f"| {name}, {model} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")


if __name__ == "__main__":
    main()
