"""The options that several commands share. Nothing heavy loads until a command runs."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sted.cli.output import Display
from sted.errors import InputError
from sted.extras import require
from sted.files import read_text
from sted.logs.options import FILE_FORMATS, RECORD_FORMATS, LogOptions

Decorator = Callable[[Any], Any]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FORMATS = FILE_FORMATS + RECORD_FORMATS
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
_COLUMNS = {
    "prompt": "that a prompt's runs share",
    "output": "with the model's answer",
    "expected": "with the reference answer",
    "reward": "with a pass or a fail",
    "steps": "with an agent's tool calls, in order",
    "variant": "that tells a prompt's wordings apart",
    "run-id": "that identifies a run, to find copies",
}


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, help=help)


all_pairs = flag("--all-pairs", help="Judge every pair of free texts, even in a large log.")


def stack(*decorators: Decorator) -> Decorator:
    """One decorator that does what these do, written one above the other."""
    return lambda command: functools.reduce(lambda x, each: each(x), decorators[::-1], command)


def bundle(name: str, build: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add options to a command, which gets what `build` makes of their values, as `name`."""

    def decorate(command: Any) -> Any:
        @stack(*options)
        @functools.wraps(command)
        def with_bundle(**given: Any) -> Any:
            own = {each.name: given.pop(each.name) for each in added}
            return command(**given, **{name: build(**own)})

        added = with_bundle.__click_params__[-len(options) :]
        return with_bundle

    return decorate


def log_options(*, without: tuple[str, ...] = ()) -> Decorator:
    """How to read a log; the command gets them as `log`."""
    options = {
        "format": click.option(
            "--format",
            type=click.Choice(_FORMATS, case_sensitive=False),
            metavar="NAME",
            help=f"Read the log as one of: {', '.join(_FORMATS)}.",
        ),
        **{
            name: click.option(f"--{name}", metavar="COLUMN", help=f"The column {what}.")
            for name, what in _COLUMNS.items()
        },
        "by": click.option(
            "--by",
            metavar="COLUMNS",
            multiple=True,
            callback=lambda _, __, names: ",".join(names) if names else None,
            help='Columns that set groups apart, in place of model,temperature; "" pools all runs.',
        ),
        "references": click.option(
            "--references", metavar="FILE", help="A file of reference answers, joined by id."
        ),
        "skip": flag("--skip-bad-lines", help="Count unreadable lines and go on."),
    }
    return bundle("log", LogOptions, *(x for name, x in options.items() if name not in without))


def _reading(schema: Path | None, **options: Any) -> Any:
    from sted.logs.reading import Reading
    from sted.replies.strict_json import decode

    reading = Reading(**options)
    if schema is None:
        return reading
    text = read_text(schema)
    try:
        if (loaded := decode(text)) is None:
            raise InputError("it holds null")
        return dataclasses.replace(reading, schema=loaded)
    except ValueError as error:
        raise InputError(f"{schema} is not a usable JSON Schema: {error}") from None


syntax_options = (
    flag("--lenient", help="Also accept JSON5 and Python literals."),
    flag("--text", help="Score plain-text answers as strings."),
    click.option(
        "--reply",
        type=click.Choice(["json", "yaml", "xml"], case_sensitive=False),
        default="json",
        help="The syntax that replies are written in.",
    ),
)
reading_options = bundle(
    "reading",
    _reading,
    *syntax_options,
    click.option(
        "--schema", type=_FILE, help="A JSON Schema file; an answer that fails it is invalid."
    ),
    flag("--keep-errors", help="Score error objects as answers."),
    flag("--count-outages", help="Count rate limits and server errors as failed runs."),
)


def _rules(rules: Path | None) -> Any:
    from sted.metric.rules import as_rules

    return as_rules(rules)


def _settings(
    fast: bool, lexical: bool, paper: bool, decisions: Any, escalate: Any, **given: Any
) -> Any:
    from sted.metric.settings import Settings

    chosen = {name: value for name, value in given.items() if value}
    if lexical and "embedder" in chosen:
        raise click.UsageError("--lexical is an embedder; give it or --embedder, not both")
    if (fast or lexical or paper) and "judge" in chosen:
        raise click.UsageError("--fast, --lexical and --paper use no judge; leave out --judge")
    if paper:
        chosen["formulas"] = "paper"
    if decisions or escalate:
        from sted.review import Decisions, Escalation

        # A person's answer comes first, so that no call is paid for on its pair.
        kinds = (Decisions, decisions), (Escalation, escalate)
        chosen["settlers"] = tuple(kind(given) for kind, given in kinds if given)
    preset: Any = Settings.lexical if lexical else Settings.fast if fast or paper else Settings
    return preset(**chosen)


metric_options = stack(
    bundle(
        "rules",
        _rules,
        click.option("--rules", type=_FILE, help="A YAML or JSON file of rules by path."),
    ),
    bundle(
        "settings",
        _settings,
        flag("--strict", help="A renamed key or a retyped value is broken."),
        flag("--fast", help="Skip the judge; more rewordings count as changes."),
        flag("--lexical", help="Use no model and no network."),
        flag("--paper", help="Score with the STED paper's formulas."),
        click.option(
            "--embedder", metavar="NAME", help="A model, folder, bedrock:ID or openai:NAME."
        ),
        click.option("--judge", metavar="NAME", help="An entailment model or folder."),
        click.option(
            "--escalate",
            metavar="MODEL",
            help="Put the unsure pairs to a model of `sted sample`, or a larger entailment model.",
        ),
        click.option("--decisions", type=_FILE, help="Apply the answers that `sted review` saved."),
    ),
)


def _work(workers: int, scheduler: str | None) -> dict[str, Any]:
    if scheduler is None:
        return {"workers": workers, "executor": None}
    try:
        client = require("distributed", "dask").Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"can't reach a Dask scheduler at {scheduler}: {error}") from None
    executor = click.get_current_context().with_resource(client).get_executor(pure=False)
    return {"workers": workers, "executor": executor}


work_options = bundle(
    "work",
    _work,
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        is_flag=False,
        flag_value=_CORES or 1,
        default=1,
        metavar="[N]",
        help="Score in N processes; one for each core if N is left out.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster."),
)


def display_options(*, page: bool) -> Decorator:
    """How to show the result; the command gets them as `display`."""
    options = [
        flag("--json", "as_json", help="Print the result as JSON."),
        flag("--markdown", help="Print it for a pull request."),
    ]
    if page:
        options += [
            flag("--full", help="Print every metric, and every group."),
            click.option("--html", metavar="FILE", help="Also write it as one page."),
        ]
    return bundle("display", Display, *options)
