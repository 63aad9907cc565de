"""The tables that scoring emits, from which every metric, test and piece of advice is computed.

A group's tables come in parts, one for each batch of prompts. Past a bound the parts go to disk,
so an analysis reads them in turn: whole columns at once, or prompt by prompt.
"""

import dataclasses
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any, NamedTuple

import numpy as np

from sted.logs.run import Group
from sted.report.schema.agents import PromptAgentResult
from sted.report.schema.consistency import Answer, Consensus, Example
from sted.stats.arrays import Floats

# One row for each logged run. An index is -1, and an amount NaN, where the run has none.
RUN = np.dtype(
    [
        ("prompt", "i4"),  # its index in this part
        ("output", "i4"),  # among the prompt's distinct valid outputs; 0 is the most typical
        ("answer", "i4"),  # among its groups of outputs that are all the same, the largest first
        ("vote", "i4"),  # the same, where prose need only answer alike
        ("empty", "?"),  # valid, but says nothing
        ("hidden", "?"),  # says something, of which the rules leave nothing
        ("action_set", "i4"),  # among an agent's sets of actions
        ("outage", "?"),
        ("in_panel", "?"),  # compared with every other such run; all are, unless pairs were drawn
        ("right", "i1"),  # 1 or 0, by its reward or else against its reference
        ("sure", "?"),  # of `right`
        ("f1_part", "i4"),
        ("f1_whole", "i4"),
        ("reward", "f8"),
        ("tokens", "f8"),
        ("seconds", "f8"),
        ("cost", "f8"),
        ("number", "O"),
        ("source", "O"),
        ("variant", "O"),
        ("failure", "O"),  # a `Failure`
        ("grade", "O"),  # a `GradeRow`
    ]
)
# One row for each two of a prompt's distinct valid outputs, and for an output with its copies.
PAIR = np.dtype(
    [
        ("prompt", "i4"),
        ("left", "i4"),  # as `output` in the runs
        ("right", "i4"),
        ("weight", "f8"),  # the pairs of runs that it stands for
        ("score", "f8"),
        ("structure", "f8"),
        ("content", "f8"),
        ("verdict", "i1"),  # its index in VERDICTS
        ("same", "?"),
        ("sure", "?"),
        ("conflict", "?"),
        ("same_answer", "?"),
    ]
)
# One row for each field in which a pair is not identical.
PAIR_FIELD = np.dtype(
    [
        ("pair", "i4"),  # its row in this part
        ("path", "i4"),  # its index in `paths`
        ("differs", "?"),  # else it is only written another way
        ("sure", "?"),
        ("conflict", "?"),
    ]
)
VERDICTS = ("identical", "equivalent", "changed", "broken")

MOST_ROWS = 150_000  # in memory, over all tables and groups
# Of a group. Past this, keys are data, and to follow each new one would fill the memory.
MOST_FIELDS = 5000
MOST_EXAMPLES = 3  # of a field


# By metric, how many of a prompt's valid runs say each thing beyond echoing it; see gists.py.
Gists = dict[str, dict[int, int]]


class Failure(NamedTuple):
    """Why a run is invalid, with the start of its reply."""

    kind: str
    reason: str
    text: str | None


class Prompt(NamedTuple):
    """What is known of a prompt as a whole.

    Attributes:
        capped, texts_drawn: How its pairs were sampled, if they were; see `Pairs`.
        examples: By path, two values that differ; only the first prompts of a part have them.
        agent: Without its details.
    """

    id: str
    text: str
    capped: bool
    texts_drawn: bool
    gists: Gists
    examples: dict[str, Example]
    agent: PromptAgentResult | None

    @property
    def sampled(self) -> bool:
        return self.capped or self.texts_drawn


class Details(NamedTuple):
    """What is shown of a prompt but feeds no metric; `size` is its memory, in leaves."""

    answers: tuple[Answer, ...] = ()
    consensus: Consensus | None = None
    expected: Any = None
    raw_outputs: tuple[Any, ...] = ()
    agent: PromptAgentResult | None = None
    size: int = 0


class FieldValues(NamedTuple):
    """What a prompt's runs hold in one field; in a list, in one item that most runs have.

    Attributes:
        path: The field's pattern, as a rule takes it.
        key: The key that it stands under, directly or through lists.
        versions: Each distinct value, with the number of runs that gave it. An object is `{}`,
            and so is each record of a list that doesn't vary.
        absent: The runs that have its object, but not its key.
        leaves: The pattern of its leaves, if it holds leaves or lists of texts.
        n_filled, n_prose: Of those leaves, the ones that aren't blank, and that are prose.
        alone: No other member stands beside it.
        options: The options that rules or a schema set for it.
        literal: Two spellings of one label count as different here.
    """

    path: str
    key: str
    versions: tuple[tuple[Any, int], ...]
    absent: int
    leaves: str | None
    n_filled: int
    n_prose: int
    alone: bool
    options: frozenset[str]
    literal: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple.__new__, (FieldValues, tuple(self))  # which loads three times as fast


class Shares(NamedTuple):
    """The shares of a prompt's pairs of valid runs that differ in a field, and how.

    Attributes:
        may_agree, may_differ: Those whose verdict of "different", or of "the same", is unsure.
    """

    differs: float = 0.0
    conflict: float = 0.0
    reworded: float = 0.0
    may_agree: float = 0.0
    may_differ: float = 0.0


@dataclass(frozen=True, eq=False)
class Tables:
    """Some prompts of one group. Rows are in the prompts' order, and runs in the log's.

    Attributes:
        starts: Where each prompt's rows begin, and the last one's end, in `runs` and in `pairs`.
    """

    prompts: list[Prompt]
    runs: np.ndarray
    pairs: np.ndarray
    pair_fields: np.ndarray
    paths: list[str]
    values: list[list[FieldValues]]
    starts: tuple[list[int], list[int]]

    def __iter__(self) -> Iterator["PromptTables"]:
        return map(partial(PromptTables, self), range(len(self.starts[0]) - 1))

    @cached_property
    def differing(self) -> list[set[str]]:
        """For each pair, the fields whose facts differ."""
        found: list[set[str]] = [set() for _ in range(len(self.pairs))]
        paths, rows = self.paths, self.pair_fields[self.pair_fields["differs"]]
        for pair, path in rows[["pair", "path"]].tolist():
            found[pair].add(paths[path])
        return found

    @cached_property
    def shares(self) -> list[dict[str, Shares]]:
        """For each prompt, the fields in which its runs are not identical."""
        rows, pairs, paths = self.pair_fields, self.pairs, self.paths
        prompts, weights = pairs["prompt"][rows["pair"]], pairs["weight"][rows["pair"]]
        cells, cell_of = np.unique(
            prompts * np.int64(len(paths)) + rows["path"], return_inverse=True
        )
        prompt_of, path_of = np.divmod(cells, max(len(paths), 1))
        valid = np.bincount(pairs["prompt"], pairs["weight"])[prompt_of]
        differs, unsure = rows["differs"], ~rows["sure"]
        kinds = differs, rows["conflict"], ~differs, differs & unsure, ~differs & unsure
        columns = [np.minimum(np.bincount(cell_of, weights * kind) / valid, 1) for kind in kinds]
        found: list[dict[str, Shares]] = [{} for _ in self.starts[0][1:]]
        shares = map(Shares._make, np.transpose(columns).tolist())
        for prompt, path, each in zip(prompt_of.tolist(), path_of.tolist(), shares, strict=True):
            found[prompt][paths[path]] = each
        return found

    @property
    def failed(self) -> np.ndarray:
        """The rows of the invalid runs, outages included. Each has a `failure`."""
        return self.runs[self.runs["output"] < 0]

    def same_but_for(self, paths: frozenset[str]) -> np.ndarray:
        """For each pair, whether it is the same in all other fields."""
        rows, counted = self.pair_fields, np.array([x not in paths for x in self.paths], bool)
        same = np.ones(len(self.pairs), bool)
        same[rows["pair"][rows["differs"] & counted[rows["path"]]]] = False
        return same


class _StoredTables(Tables):
    """Tables on disk, of which each is read on first use."""

    def __init__(self, loaders: dict[str, Callable[[], Any]]) -> None:
        vars(self)["_loaders"] = loaders

    def __getattr__(self, name: str) -> Any:
        if name not in self._loaders:
            raise AttributeError(name)
        return vars(self).setdefault(name, self._loaders[name]())

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, tuple([getattr(self, name) for name in self._loaders])


class PromptTables(NamedTuple):
    """One prompt's rows of the tables."""

    tables: Tables
    at: int

    @property
    def prompt(self) -> Prompt:
        return self.tables.prompts[self.at]

    @property
    def runs(self) -> np.ndarray:
        starts = self.tables.starts[0]
        return self.tables.runs[starts[self.at] : starts[self.at + 1]]

    @property
    def pair_rows(self) -> slice:
        return slice(*self.tables.starts[1][self.at : self.at + 2])

    @property
    def pairs(self) -> np.ndarray:
        return self.tables.pairs[self.pair_rows]

    @property
    def differing(self) -> list[set[str]]:
        return self.tables.differing[self.pair_rows]

    @property
    def shares(self) -> dict[str, Shares]:
        return self.tables.shares[self.at]

    @property
    def values(self) -> list[FieldValues]:
        return self.tables.values[self.at]

    @property
    def panel(self) -> np.ndarray:
        """The runs, outages apart, of which every two were compared."""
        runs = self.runs
        return runs[runs["in_panel"]]


class Store:
    """Keeps a job's tables: in memory up to a bound, and then in a file that has no name."""

    def __init__(self) -> None:
        self._n_rows = 0
        self._lock = threading.Lock()

    def keep(self, tables: Tables) -> "Tables | Callable[[], Tables]":
        """The tables, or a function that gives them anew, each read from disk on first use."""
        texts = sum([len(prompt.text) for prompt in tables.prompts]) // 100
        values = sum(map(len, tables.values))
        self._n_rows += len(tables.runs) + len(tables.pairs) + values + texts
        self._n_rows += len(tables.pair_fields)
        if self._n_rows <= MOST_ROWS:
            return tables
        loaders: dict[str, Callable[[], Any]] = {}
        for each in dataclasses.fields(tables):
            loaders[each.name] = partial(self._load, self._file.seek(0, 2))
            table = getattr(tables, each.name)
            if table is tables.runs:  # numpy would pickle it row by row, as it holds objects
                table = {name: table[name] for name in RUN.names or ()}
            pickle.dump(table, self._file)
        return partial(_StoredTables, loaders)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the reports)
        weakref.finalize(self, file.close)
        return file

    def _load(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            table = pickle.load(self._file)
        if isinstance(table, dict):
            columns, table = table, np.zeros(len(table["prompt"]), RUN)
            for name, column in columns.items():
                table[name] = column
        return table


class FieldKinds(NamedTuple):
    """Which of a log's fields are free text, or scores. Its groups share this, so as to compare.

    Attributes:
        beside_values: Some field is not free text, or none is.
        are_replies: Each reply is one text, in prose.
        scores: If no other value ever differs, each rating and the length of its scale.
    """

    paths: frozenset[str] = frozenset()
    beside_values: bool = True
    are_replies: bool = False
    scores: tuple[tuple[str, int], ...] = ()

    @property
    def agreement(self) -> str:
        """The metric that best says whether two such outputs give one answer."""
        if self.are_replies:
            return "answer_agreement"
        return "value_agreement" if self.paths and self.beside_values else "agreement"


@dataclass(eq=False)
class ScoredGroup:
    """One group's tables, with its prompts' metrics once all groups are scored.

    Attributes:
        details: By the prompt's index in `ids`, where they were kept.
        example: The first valid output.
        one_answer: The user expects all prompts to get the same answer.
        figures: A column for each metric and count of a prompt; NaN where it has none.
    """

    by: Group
    parts: list[Tables | Callable[[], Tables]] = dataclasses.field(default_factory=list)
    ids: list[str] = dataclasses.field(default_factory=list)
    details: dict[int, Details] = dataclasses.field(default_factory=dict)
    n_stripped: int = 0
    example: Any = None
    one_answer: bool = False
    text: FieldKinds = FieldKinds()  # noqa: RUF009 (it is a tuple)
    figures: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)

    def tables(self) -> Iterator[Tables]:
        return (part if isinstance(part, Tables) else part() for part in self.parts)

    def prompts(self) -> Iterator[PromptTables]:
        return (prompt for tables in self.tables() for prompt in tables)

    def known(self, figure: str) -> Floats:
        """A metric's values, in the prompts that have it."""
        column = self.figures[figure]
        return column[~np.isnan(column)]

    def total(self, count: str) -> int:
        return int(self.figures[count].sum())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"parts": list(self.tables())}
