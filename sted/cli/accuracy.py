"""`sted accuracy`."""

from typing import Any

import click

from sted.cli.log_options import log_options, reading_options
from sted.cli.metric_options import metric_options
from sted.cli.output import Display, display_options, enforce, progress, share, tell
from sted.notes import Note


@click.command("accuracy")
@click.argument("file")
@click.argument("outputs", required=False)
@click.option("--min-f1", type=share, metavar="X", help="Exit 1 if a group's F1 is below X.")
@click.option(
    "--preset", type=click.Choice(["stickler"]), help="Use Stickler's comparators and counts."
)
@display_options(page=True)
@metric_options
@log_options(without=("reward",))
@reading_options
def command(
    file: str,
    outputs: str | None,
    min_f1: float | None,
    preset: str | None,
    log: Any,
    reading: Any,
    rules: Any,
    settings: Any,
    display: Display,
) -> None:
    """Score outputs against references, field by field.

    FILE has `expected` and `output` in each row. Or FILE has the references and OUTPUTS the
    outputs, joined by id (--prompt names that column).
    """
    from sted.accuracy.evaluation import EvalSpec
    from sted.accuracy.labelled import read_joined, read_labelled
    from sted.accuracy.report import accuracy_reports
    from sted.agreement.gates import failed_gates
    from sted.render.accuracy import accuracy_blocks

    display.check(file, outputs)
    if outputs and log.references:
        raise click.UsageError("with --references, give one log; `sted ab` compares two")
    schema = reading.schema if isinstance(reading.schema, dict) else None
    spec = EvalSpec(schema, rules, preset, settings=settings)
    notes: list[Note] = []
    runs = read_joined(file, outputs, log, notes) if outputs else read_labelled(file, log, notes)
    with progress() as update:
        groups = accuracy_reports(runs, spec, reading, update)
    tell(notes)
    display.show({"groups": groups, "notes": notes}, accuracy_blocks)
    enforce(failed_gates(groups, f1=min_f1))
