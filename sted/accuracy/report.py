"""The accuracy report of one group of outputs, and of several."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sted.accuracy.counts import Counts
from sted.accuracy.grading.outcomes import Mistake
from sted.errors import InvalidOutput
from sted.extras import require
from sted.notes import Note, saved
from sted.render.accuracy import accuracy_blocks
from sted.render.blocks import Block
from sted.render.shown import Paged

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True, slots=True)
class GradedOutput:
    """One output against its reference; `sted.EvalResult` defines the figures.

    Attributes:
        score: Its `overall_score`.
        reply: The start of an invalid output's text.
        wrong_fields: The patterns of the fields with a mistake.
        differences: Its mistakes, up to a thousand; none for an invalid output.
    """

    prompt_id: str
    source: str
    score: float
    f1: float | None
    correct: bool
    sure: bool
    counts: Counts
    invalid: InvalidOutput | None
    reply: str | None
    wrong_fields: list[str]
    differences: list[Mistake]

    def to_dict(self) -> dict[str, Any]:
        names, error = "prompt_id source score f1 correct sure wrong_fields", self.invalid
        return {name: getattr(self, name) for name in names.split()} | {
            "counts": self.counts._asdict(),
            "invalid": error and {"kind": error.kind, "reason": error.reason, "text": self.reply},
            "differences": [each.to_dict() for each in self.differences],
        }


@dataclass(frozen=True, kw_only=True)
class GradedField:
    """One field's leaves over all outputs. `examples` has a mistake for each of some ids."""

    path: str
    precision: float | None
    recall: float | None
    f1: float | None
    counts: Counts
    examples: dict[str, Mistake]

    def to_dict(self) -> dict[str, Any]:
        examples = [{"prompt_id": key, **each.to_dict()} for key, each in self.examples.items()]
        return vars(self) | {"counts": self.counts._asdict(), "examples": examples}


@dataclass(frozen=True, kw_only=True, repr=False)
class AccuracyReport(Paged):
    """How right the outputs of one model and temperature are.

    Attributes:
        by: What sets this group apart.
        precision, recall, f1, counts: Over all leaves.
        accuracy: The share of a document's outputs that have no mistake, averaged over documents.
        mean_score: The same for `overall_score`.
        intervals: A figure's name to its 95% interval, over documents.
        total_runs: The outputs that have a reference; `n_unlabelled` have none.
        n_invalid: Those that hold no answer; `invalid` counts them by kind, and
            `invalid_examples` has the first of each.
        n_outages: The invalid ones that the model never got to answer. No figure counts them,
            and they are not among the `documents`.
        n_unsure: The outputs of which it is in doubt whether they have a mistake.
        fields: By path, most mistakes first.
    """

    by: dict[str, Any]
    precision: float | None
    recall: float | None
    f1: float | None
    mean_score: float | None
    accuracy: float | None
    intervals: dict[str, tuple[float, float]]
    counts: Counts
    n_documents: int
    total_runs: int
    n_invalid: int
    n_outages: int
    n_unsure: int
    n_unlabelled: int
    invalid: dict[str, int]
    invalid_examples: dict[str, str]
    fields: dict[str, GradedField]
    documents: list[GradedOutput]
    warnings: list[Note]
    preset: str | None
    signature: str

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **vars(self),
            "intervals": {name: list(bounds) for name, bounds in self.intervals.items()},
            "counts": self.counts._asdict(),
            "fields": {path: each.to_dict() for path, each in self.fields.items()},
            "documents": [each.to_dict() for each in self.documents],
            "warnings": list(map(str, self.warnings)),
        }

    def to_frame(self) -> Any:
        """A pandas frame with one row an output."""
        return self._frame(self.documents, "prompt_id source score f1 correct sure")

    def fields_frame(self) -> Any:
        """A pandas frame with one row a field."""
        return self._frame(list(self.fields.values()), "path precision recall f1")

    def _frame(self, parts: list[Any], names: str) -> Any:
        rows = [
            self.by | {name: getattr(each, name) for name in names.split()} | each.counts._asdict()
            for each in parts
        ]
        return require("pandas", "plot").DataFrame(rows)

    @staticmethod
    def _blocks(data: Any) -> list[Block]:
        return accuracy_blocks({"groups": [data]})


@dataclass(frozen=True, kw_only=True, repr=False)
class AccuracyReports(Paged):
    """One report for each group of a log, to iterate over or to index.

    Attributes:
        groups: The best F1 first.
        notes: How the log was read, and the lines that were skipped.
    """

    groups: list[AccuracyReport]
    notes: list[Note]

    def __iter__(self) -> Iterator[AccuracyReport]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: int) -> AccuracyReport:
        return self.groups[index]

    def to_dict(self) -> dict[str, Any]:
        return {"groups": [group.to_dict() for group in self.groups], **saved(self.notes)}

    @staticmethod
    def _blocks(data: Any) -> list[Block]:
        return accuracy_blocks(data)
