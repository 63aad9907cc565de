"""Recompute the results that the paper is built from."""

import logging
from pathlib import Path

import click

from experiments.paper import PAPER
from experiments.run import compose, quiet_libraries, run_experiment
from sted.errors import StedError

# Each result's overrides, and the folder of outside data that it needs.
RESULTS: dict[str, tuple[list[str], str | None]] = {
    "variations": (["experiment=variations"], None),
    "validity": (["experiment=validity"], None),
    "ablations": (["experiment=ablations", "size.documents=30"], None),
    "axioms": (["experiment=axioms"], None),
    "temperature": (["experiment=temperature"], None),
    "texts": (["experiment=validity", "dataset=texts"], "labelled"),
    "logs": (["experiment=logs", "dataset=frontier"], "runs"),
    "prediction": (["experiment=prediction"], "more-runs"),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(RESULTS)), metavar="[NAME]...")
@click.option(
    "--data",
    default="data",
    envvar="STED_DATA",
    show_default=True,
    show_envvar=True,
    help="The folder of outside data.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=PAPER / "results",
    help="Where to write, in place of paper/results.",
)
@click.option("--set", "overrides", multiple=True, help="A Hydra override, such as size=small.")
def main(names: tuple[str, ...], data: str, output: Path, overrides: tuple[str, ...]) -> None:
    """Recompute the paper's results, or only those named. The same command resumes."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    quiet_libraries()
    skipped = []
    for name in names or RESULTS:
        own, needed = RESULTS[name]
        if needed and not Path(data, needed).is_dir():
            skipped.append(f"Skipped {name}, for want of outside data in {Path(data, needed)}.")
            continue
        config = compose(*own, *overrides)
        config.data = data
        try:
            run_experiment(config, output / name)
        except StedError as error:
            raise click.ClickException(f"{name}: {error}") from None
        click.echo(f"Recomputed {name}.")
    if skipped:
        click.echo("\n".join(skipped))
        click.echo("What was skipped is as it was. docs/experiments.md names the data's sources.")


if __name__ == "__main__":
    main()
