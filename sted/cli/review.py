"""`sted review`."""

import dataclasses
from pathlib import Path
from typing import Any

import click

from sted import phrases
from sted.cli.options import all_pairs, log_options, metric_options, reading_options
from sted.cli.output import progress, tell
from sted.notes import Note
from sted.phrases import count, inert, visible

_ASK = "Do they say the same? [y]es, [n]o, s[k]ip, [q]uit"
_ANSWERS = {
    **dict.fromkeys(["y", "yes", "same"], True),
    **dict.fromkeys(["n", "no", "different"], False),
    **dict.fromkeys(["k", "skip"], None),
}


@click.command("review")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option(
    "-o",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="decisions.jsonl",
    show_default=True,
    help="The file to which answers are added.",
)
@click.option("--dry-run", is_flag=True, help="Only count the unsure pairs.")
@all_pairs
@metric_options
@log_options()
@reading_options
def command(
    logs: tuple[str, ...], path: Path, dry_run: bool, log: Any, settings: Any, **how: Any
) -> None:
    """Settle by hand the unsure pairs that move the results most.

    Each answer is saved at once, and never asked for again. Give the file to any command as
    --decisions.
    """
    from sted.agreement.job import Job
    from sted.logs.read import read_log
    from sted.review import decisions
    from sted.review.ranking import find_doubts

    if not dry_run:
        if "-" in logs:
            raise click.UsageError("the answers are read from stdin; give the log as a file")
        decisions.begin(path)
    if path.exists():
        settlers = decisions.Decisions(path), *settings.settlers
        settings = dataclasses.replace(settings, settlers=settlers)
    notes: list[Note] = []
    with progress() as update:
        runs = read_log(list(logs), log, notes=notes)
        doubts = find_doubts(runs, Job(settings=settings, **how), notes, update)
    tell(notes)
    size = sum(len(each.left) + len(each.right) for each in doubts)
    click.echo(f"{count(len(doubts), 'unsure pair')}, of {count(size, 'character')} in all.")
    if dry_run or not doubts:
        return
    saved = 0
    for number, doubt in enumerate(doubts, 1):
        _show(doubt, f"{number:,} of {len(doubts):,}")
        if (answer := _answer()) not in _ANSWERS:
            break
        if (same := _ANSWERS[answer]) is not None:
            decisions.record(path, doubt.left, doubt.right, same, doubt.key)
            saved += 1
    click.echo(f"\nSaved {count(saved, 'answer')}. Apply them with --decisions {path}")


def _show(doubt: Any, position: str) -> None:
    """With the words that only one side has in bold, but not the verdict, which would sway."""
    what = f"{'keys' if doubt.are_keys else 'values'} at {phrases.path(doubt.field)}"
    where = f"{what} in {phrases.shorten(doubt.prompt_id, 60)}"
    click.echo(
        "\n" + inert(visible(f"{position}: {where}; {phrases.percent(doubt.stake)} at stake"))
    )
    for name, text, other in (("a", doubt.left, doubt.right), ("b", doubt.right, doubt.left)):
        shared = set(visible(other).split())
        words = inert(visible(text)).split(" ")
        marked = (word if word in shared else click.style(word, bold=True) for word in words)
        click.echo(f"  {name}: {' '.join(marked)}")


def _answer() -> str:
    choices = click.Choice([*_ANSWERS, "q", "quit"], case_sensitive=False)
    try:
        return str(click.prompt(_ASK, type=choices, show_choices=False))
    except click.Abort:  # Ctrl-C, or the end of the input
        return "quit"
