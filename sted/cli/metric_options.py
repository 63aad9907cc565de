"""The options that every command which compares values shares."""

import functools
from pathlib import Path
from typing import Any

import click

from sted.cli.log_options import Command, with_options

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OPTIONS = [
    click.option("--rules", type=_FILE, help="A YAML or JSON file of rules by path."),
    click.option("--strict", is_flag=True, help="A renamed key or a retyped value is broken."),
    click.option("--fast", is_flag=True, help="Skip the judge; more rewordings count as changes."),
    click.option("--lexical", is_flag=True, help="Use no model and no network."),
    click.option("--paper", is_flag=True, help="Score with the STED paper's formulas."),
    click.option("--embedder", metavar="NAME", help="A model, folder, bedrock:ID or openai:NAME."),
    click.option("--judge", metavar="NAME", help="An entailment model or folder."),
    click.option(
        "--escalate",
        metavar="MODEL",
        help="Put the unsure pairs to a model of `sted sample`, or a larger entailment model.",
    ),
    click.option("--decisions", type=_FILE, help="Apply the answers that `sted review` saved."),
]


def metric_options(command: Command) -> Command:
    """Add the options that say how to compare; the command gets them as `rules` and `settings`."""

    @functools.wraps(command)
    def with_metric(*args: Any, fast: bool, lexical: bool, paper: bool, **kwargs: Any) -> Any:
        from sted.metric.rules import as_rules
        from sted.metric.settings import Settings

        chosen = {
            name: value for name in ("embedder", "judge", "strict") if (value := kwargs.pop(name))
        }
        if lexical and "embedder" in chosen:
            raise click.UsageError("--lexical is an embedder; give it or --embedder, not both")
        if (fast or lexical or paper) and "judge" in chosen:
            raise click.UsageError("--fast, --lexical and --paper use no judge; leave out --judge")
        if paper:
            chosen["formulas"] = "paper"
        decisions, escalate = kwargs.pop("decisions"), kwargs.pop("escalate")
        if decisions or escalate:
            from sted.review import Decisions, Escalation

            # A person's answer comes first, so that no call is paid for on its pair.
            kinds = (Decisions, decisions), (Escalation, escalate)
            chosen["settlers"] = tuple(kind(given) for kind, given in kinds if given)
        preset: Any = Settings.lexical if lexical else Settings.fast if fast or paper else Settings
        kwargs["rules"] = as_rules(kwargs["rules"])
        return command(*args, settings=preset(**chosen), **kwargs)

    return with_options(with_metric, _OPTIONS)
