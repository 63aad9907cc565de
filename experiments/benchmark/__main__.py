"""Runs the benchmarks and prints their table."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from experiments.benchmark import accuracy, growth, judge, reports, verdicts
from experiments.benchmark.timing import Row, empty_cache

_ON_OUTSIDE_DATA = ("logs", "prose", "judge")
_NAMES = (*_ON_OUTSIDE_DATA, "verdicts", "workload", "accuracy", "growth", "start", "scale")
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_NAMES))
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    default="data",
    envvar="STED_DATA",
    help="The folder with runs/ and labelled/, which can't be shipped.",
)
@click.option("--against", type=_FOLDER, help="Another checkout of sted, to time on the same logs.")
@click.option("--runs", type=click.IntRange(10), default=2_400_000, help="The size of scale's log.")
def main(names: tuple[str, ...], data: Path, against: Path | None, runs: int) -> None:
    """Time sted beside other tools, in seconds of CPU time: every benchmark, or those named."""
    benchmarks: dict[str, Callable[[], Iterator[Row]]] = {
        "logs": lambda: reports.real_logs(data, against),
        "prose": lambda: reports.prose(data, against),
        "judge": lambda: judge.judge(data),
        "verdicts": verdicts.verdicts,
        "workload": lambda: reports.papers_workload(against),
        "accuracy": accuracy.accuracy,
        "growth": growth.growth,
        "start": growth.start_up,
        "scale": lambda: reports.scale(runs, against),
    }
    click.echo("| work | measured |\n|---|---|")
    for name in names or _NAMES:
        if name in _ON_OUTSIDE_DATA and not data.is_dir():
            click.echo(f"| {name} | skipped: {data} is absent |")
            continue
        with empty_cache():
            for row in benchmarks[name]():
                click.echo(f"| {row.work} | {row.measured} |")


if __name__ == "__main__":
    main()
