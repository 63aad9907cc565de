"""Bringing each prompt's runs together, however they lie in the log and however large it is."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sted.logs.grouping.copies import Copies
from sted.logs.grouping.spill import Spill
from sted.logs.run import ABSENT, Group, Run
from sted.notes import Note

RUNS_IN_MEMORY = 20_000


def group_runs(runs: Iterable[Run], notes: list[Note] | None = None) -> Iterator[list[Run]]:
    """All runs of each (`by`, `prompt_id`), in log order; lists in order of first appearance.

    A run without `prompt` or `expected` gets the first one given in its own list, or else the
    first given for its `prompt_id` anywhere. A large log is sorted on disk. A run that was
    logged twice is given once; `notes` says so after the last list.
    """
    copies = Copies()
    yield from map(copies.left_out, _lists(iter(runs)))
    if notes is not None:
        notes.extend(copies.notes())


def _lists(runs: Iterator[Run]) -> Iterator[list[Run]]:
    batch = list(itertools.islice(runs, RUNS_IN_MEMORY))
    if len(batch) < RUNS_IN_MEMORY:
        lists: dict[tuple[Group, str], list[Run]] = {}
        for run in batch:
            lists.setdefault((run.by, run.prompt_id), []).append(run)
        batch.reverse()  # so that the first one given wins
        prompts = {run.prompt_id: run.prompt for run in batch if run.prompt is not None}
        references = {run.prompt_id: run.expected for run in batch if run.expected is not ABSENT}
        yield from (_filled(each, prompts, references) for each in lists.values())
        return

    with tempfile.TemporaryFile() as file:  # it has no name, so it goes even with a killed process
        spill = Spill(file)
        while batch:
            spill.add(batch)
            batch.clear()
            batch += itertools.islice(runs, RUNS_IN_MEMORY)
        yield from (_filled(each, spill.prompts, spill.references) for each in spill.lists())


def _filled(
    runs: list[Run], prompts: Mapping[str, Any], references: Mapping[str, Any]
) -> list[Run]:
    for name, missing, given in (("prompt", None, prompts), ("expected", ABSENT, references)):
        if runs[0].prompt_id not in given:
            continue
        values = [value for run in runs if (value := getattr(run, name)) is not missing]
        if len(values) < len(runs):
            fill = {name: values[0] if values else given[runs[0].prompt_id]}
            runs = [replace(run, **fill) if getattr(run, name) is missing else run for run in runs]
    return runs
