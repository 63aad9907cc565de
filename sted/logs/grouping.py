"""Bringing each prompt's runs together, however they lie in the log and however large it is."""

import itertools
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from sted.errors import StedError
from sted.logs.run import ABSENT, Group, Run
from sted.notes import Note

RUNS_IN_MEMORY = 20_000


def group_runs(runs: Iterable[Run], notes: list[Note] | None = None) -> Iterator[list[Run]]:
    """All runs of each (`by`, `prompt_id`), in log order; lists in order of first appearance.

    A run without `prompt` or `expected` gets the first one given in its own list, or else the
    first given for its `prompt_id` anywhere. A large log is sorted on disk, by SQLite.
    """
    rest = iter(runs)
    head = list(itertools.islice(rest, RUNS_IN_MEMORY))
    if len(head) < RUNS_IN_MEMORY:
        yield from _in_memory(head)
        return
    everything = itertools.chain(iter(head), rest)
    del head
    try:
        # The empty name gives a temporary file, which goes even if the process is killed.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            yield from _on_disk(everything, database)
    except sqlite3.OperationalError as error:
        raise StedError(
            f"can't sort the log on disk: {error}; set TMPDIR to a folder with more room"
        ) from None


def _in_memory(runs: list[Run]) -> Iterator[list[Run]]:
    groups: dict[tuple[Group, str], list[Run]] = {}
    prompts: dict[str, str] = {}
    references: dict[str, Any] = {}
    for run in runs:
        groups.setdefault((run.by, run.prompt_id), []).append(run)
        if run.prompt is not None:
            prompts.setdefault(run.prompt_id, run.prompt)
        if run.expected is not ABSENT:
            references.setdefault(run.prompt_id, run.expected)
    for (_, prompt_id), group in groups.items():
        yield _filled(group, prompts.get(prompt_id), references.get(prompt_id, ABSENT))


def _on_disk(runs: Iterable[Run], database: sqlite3.Connection) -> Iterator[list[Run]]:
    database.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000; PRAGMA page_size = 16384;"
        "CREATE TABLE runs (list INTEGER, run BLOB)"
    )
    lists: dict[Group, dict[str, int]] = {}
    keys: list[tuple[Group, str]] = []
    shared: dict[Group, Group] = {}
    prompt_rows: dict[str, int] = {}
    reference_rows: dict[str, int] = {}

    def rows() -> Iterator[tuple[int, bytes]]:
        for row, run in enumerate(runs, 1):
            numbers = lists.setdefault(run.by, {})
            number = numbers.setdefault(run.prompt_id, len(keys))
            if number == len(keys):
                keys.append((shared.setdefault(run.by, run.by), run.prompt_id))
            if run.prompt is not None:
                prompt_rows.setdefault(run.prompt_id, row)
            if run.expected is not ABSENT:
                reference_rows.setdefault(run.prompt_id, row)
            yield number, _pack(run)

    def stored(row: int) -> Run:
        (packed,) = database.execute("SELECT run FROM runs WHERE rowid = ?", (row,)).fetchone()
        return _unpack(packed, (), "")

    database.executemany("INSERT INTO runs VALUES (?, ?)", rows())
    lists.clear()
    ordered = database.execute("SELECT list, run FROM runs ORDER BY list, rowid")
    for number, members in itertools.groupby(ordered, key=lambda row: row[0]):
        by, prompt_id = keys[number]
        group = [_unpack(packed, by, prompt_id) for _, packed in members]
        prompt, expected = group[0].prompt, group[0].expected
        if prompt is None and (row := prompt_rows.get(prompt_id)):
            prompt = stored(row).prompt
        if expected is ABSENT and (row := reference_rows.get(prompt_id)):
            expected = stored(row).expected
        yield _filled(group, prompt, expected)


def _pack(run: Run) -> bytes:
    try:
        return _pickled(run)
    except (pickle.PicklingError, AttributeError, TypeError, RecursionError):
        return _pickled(run.as_plain())


def _pickled(run: Run) -> bytes:
    reference = () if run.expected is ABSENT else (run.expected,)
    more = run.trajectory, run.usage, run.variant, run.identity
    return pickle.dumps(
        (run.output, run.failure, run.prompt, run.reward, run.source, reference, run.plain, *more)
    )


def _unpack(packed: bytes, by: Group, prompt_id: str) -> Run:
    output, failure, prompt, reward, source, reference, plain, *more = pickle.loads(packed)
    trajectory, usage, variant, identity = more
    return Run(
        prompt_id=prompt_id,
        output=output,
        prompt=prompt,
        by=by,
        failure=failure,
        expected=reference[0] if reference else ABSENT,
        reward=reward,
        trajectory=trajectory,
        usage=usage,
        variant=variant,
        identity=identity,
        source=source,
        plain=plain,
    )


def _filled(group: list[Run], prompt: str | None, expected: Any) -> list[Run]:
    prompt = next((run.prompt for run in group if run.prompt is not None), prompt)
    expected = next((run.expected for run in group if run.expected is not ABSENT), expected)
    for index, run in enumerate(group):
        if run.prompt is None and prompt is not None:
            group[index] = run = replace(run, prompt=prompt)
        if run.expected is ABSENT and expected is not ABSENT:
            group[index] = replace(run, expected=expected)
    return group
