"""The commands that read logs and print a report."""

import functools
import gc
from typing import Any

import click

from sted.agreement.gates import GATES
from sted.cli import options
from sted.cli.gates import ab_gate_options, gate_options
from sted.cli.options import display_options, flag, stack, work_options
from sted.cli.output import Display, progress, read_runs, tell
from sted.garbage import collector_paused
from sted.notes import Note

Files = tuple[str, ...]

_FRACTION = click.FloatRange(0, 1, min_open=True)
_ONE_ANSWER = flag("--one-answer", help="Nearly all prompts are meant to get the same answer.")


def _scoring_options(*without: str) -> options.Decorator:
    """Gives `log`, and what a `Job` takes: `rules`, `settings` and `reading`."""
    return stack(
        options.metric_options,
        options.log_options(without=without),
        options.reading_options,
        flag("--dry-run", help="Show how the log is read, and score nothing."),
        _unless_dry_run,
    )


def _unless_dry_run(command: Any) -> Any:
    @functools.wraps(command)
    def run(dry_run: bool, **given: Any) -> None:
        if dry_run:
            _dry_run(**given)
            return
        with collector_paused():
            command(**given)
            # This makes all objects old, which spares a last search of them just before the exit.
            gc.freeze()
            gc.unfreeze()

    return run


def _dry_run(logs: Files, log: Any, reading: Any, display: Display, **given: Any) -> None:
    from sted.accuracy.measure import split_files
    from sted.cli.dry_run import show_reading
    from sted.logs.pairing import read_graded
    from sted.logs.read import read_log

    name = click.get_current_context().command.name
    for files in _sides(logs, given["before"], given["after"]) if name == "ab" else [list(logs)]:
        notes: list[Note] = []
        if name == "accuracy":
            runs = read_graded(*split_files(logs, log), log, notes)
        else:
            runs = read_log(files, log, notes=notes)
        show_reading(runs, notes, reading, display.as_json, rewards=name != "accuracy")


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@gate_options(*GATES)
@_ONE_ANSWER
@options.all_pairs
@display_options(page=True)
@_scoring_options()
@work_options
def consistency(logs: Files, log: Any, display: Display, gate: Any, work: Any, **how: Any) -> None:
    """Show how often repeated runs agree, and what is to blame.

    A LOG is a file, a folder or - for stdin, in which each prompt was run several times.
    """
    from sted.agreement.job import Job
    from sted.agreement.measure import measure

    given = click.get_current_context().params
    # A sample can speak for a log, but not for each of its prompts.
    if given["each_prompt"] and {given["min_agreement"], given["max_conflict"]} != {None}:
        how["all_pairs"] = True
    shows_runs = any(map(given.get, ("as_json", "full", "html", "each_prompt", "junit")))
    job = Job(**how, details=shows_runs)
    notes: list[Note] = []
    with progress() as update:
        runs = read_runs(logs, log, notes)
        reports = measure(runs, job, notes, progress=update, preview=lambda x: tell([x]), **work)
    display.show(reports)
    gate(reports)


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@options.all_pairs
@display_options(page=False)
@_scoring_options()
@work_options
def suggest(logs: Files, log: Any, display: Display, work: Any, **how: Any) -> None:
    """Print a rules file for a log, and what only the prompt can fix.

    Each rule comes with its evidence and the agreement that it gives. Nothing is applied: save the
    file, read it, and pass it as --rules.
    """
    from sted.agreement.advice.suggest import suggest_from
    from sted.agreement.job import Job

    notes: list[Note] = []
    with progress() as update:
        runs = read_runs(logs, log, notes)
        found = suggest_from(runs, Job(**how), notes, progress=update, **work)
    if display.as_json or display.markdown:
        display.show(found)
    else:
        tell(found.notes)
        click.echo(found.summary())


@click.command()
@click.argument("logs", metavar="FILE...", nargs=-1, required=True)
@gate_options("min_f1", "min_accuracy", "min_pass")
@click.option(
    "--preset", type=click.Choice(["stickler"]), help="Use Stickler's comparators and counts."
)
@display_options(page=True)
@_scoring_options("reward")
def accuracy(logs: Files, log: Any, display: Display, gate: Any, **how: Any) -> None:
    """Score outputs against references, field by field.

    Each FILE has `expected` and `output` in each row. Or the first has the references and the rest
    the outputs, joined by id (--prompt names that column). Folders are paired by file name.
    """
    from sted.accuracy.measure import grade_log, split_files

    with progress() as update:
        reports = grade_log(*split_files(logs, log), log, progress=update, **how)
    display.show(reports)
    gate(reports)


@click.command()
@click.argument("logs", metavar="BEFORE [AFTER]", nargs=-1)
@click.option("--before", metavar="FILE", multiple=True, help="One of before's several files.")
@click.option("--after", metavar="FILE", multiple=True, help="One of after's several files.")
@click.option("--before-group", metavar="NAME=VALUE", help="Before's group.")
@click.option("--after-group", metavar="NAME=VALUE", help="After's group.")
@ab_gate_options
@_ONE_ANSWER
@options.all_pairs
@display_options(page=True)
@_scoring_options()
@work_options
def ab(logs: Files, log: Any, display: Display, gate: Any, work: Any, **how: Any) -> None:
    """Test whether runs got better or worse, or drifted.

    BEFORE and AFTER are logs of the same prompts. One file, or three or more, are one log, and the
    sides are two of its groups: the only two, in their order, or those that --before-group and
    --after-group choose.
    """
    from sted.agreement.ab.compare import compare_sides
    from sted.agreement.job import Job

    sides = _sides(logs, how.pop("before"), how.pop("after"))
    groups = how.pop("before_group"), how.pop("after_group")
    with progress() as update:
        report = compare_sides(sides, groups, log, Job(**how), progress=update, **work)
    display.show(report)
    gate(report)


def _sides(logs: Files, before: Files, after: Files) -> list[list[str]]:
    """The files of each side, or those of the one log that holds both."""
    if bool(before) != bool(after) or bool(before) == bool(logs):
        raise click.UsageError("give BEFORE and AFTER, or each file after --before or --after")
    if before:
        return [list(before), list(after)]
    return [[each] for each in logs] if len(logs) == 2 else [list(logs)]


@click.command()
@click.argument("logs", metavar="PILOT...", nargs=-1, required=True)
@click.option("--margin", type=_FRACTION, metavar="X", help="Measure to within X; 0.05 by default.")
@click.option("--change", type=_FRACTION, metavar="X", help="Or detect a change of X with ab.")
@click.option(
    "--power",
    type=_FRACTION,
    default=0.8,
    metavar="X",
    help="The chance to detect it; 0.8 by default.",
)
@click.option("--max-prompts", type=click.IntRange(min=1), metavar="N", help="How many you have.")
@options.all_pairs
@display_options(page=False)
@_scoring_options("expected", "references", "reward")
def plan(logs: Files, log: Any, display: Display, **how: Any) -> None:
    """Say how many prompts and runs to pay for.

    PILOT is a small log of repeated runs, such as 20 prompts of 5 runs.
    """
    from sted.agreement.job import Job
    from sted.agreement.planner import plan_from
    from sted.stats.planning import Goal

    goal = Goal(**{name: how.pop(name) for name in ("margin", "change", "power", "max_prompts")})
    notes: list[Note] = []
    with progress() as update:
        found = plan_from(read_runs(logs, log, notes), Job(**how), goal, notes, progress=update)
    tell(notes)
    display.show(found)
