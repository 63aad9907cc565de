"""`sted experiment`."""

import importlib.util
import runpy
import sys

import click

from sted.extras import require


@click.command("experiment", context_settings={"ignore_unknown_options": True})
@click.argument("overrides", metavar="[KEY=VALUE]...", nargs=-1, type=click.UNPROCESSED)
def command(overrides: tuple[str, ...]) -> None:
    """Run a study of the research toolkit; by default, a short one.

    For example: experiment=logs dataset.logs=FOLDER. Hydra's own flags work too.
    """
    for module in ("hydra", "pandas", "matplotlib"):
        require(module, "experiments")
    # The wheel holds the toolkit inside `sted`, and a clone beside it.
    package = "sted.experiments" if importlib.util.find_spec("sted.experiments") else "experiments"
    sys.argv[1:] = overrides
    runpy.run_module(f"{package}.run", run_name="__main__", alter_sys=True)
