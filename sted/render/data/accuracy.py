"""An accuracy report; docs/accuracy.md says what each figure means."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sted.render.data.common import Bounds, By, MistakeData

Outcome = Literal["right", "wrong", "missed", "invented"]
OUTCOMES: tuple[Outcome, ...] = ("right", "wrong", "missed", "invented")


class CountsData(TypedDict):
    right: int
    wrong: int
    missed: int
    invented: int


class MistakeExample(MistakeData):
    prompt_id: str


class GradedField(TypedDict):
    path: str
    f1: float | None
    counts: CountsData
    examples: list[MistakeExample]


class InvalidData(TypedDict):
    kind: str
    reason: str
    text: NotRequired[str | None]


class OutputData(TypedDict):
    prompt_id: str
    source: str | None
    f1: float | None
    correct: bool
    counts: CountsData
    invalid: InvalidData | None
    wrong_fields: list[str]
    differences: list[MistakeData]


class GradedGroup(TypedDict):
    by: By
    precision: float | None
    recall: float | None
    f1: float | None
    accuracy: float | None
    intervals: dict[str, Bounds]
    counts: CountsData
    n_documents: int
    total_runs: int
    n_invalid: int
    invalid: dict[str, int]
    fields: dict[str, GradedField]
    documents: list[OutputData]
    warnings: list[str]
    signature: str
    n_outages: NotRequired[int]
    n_unsure: NotRequired[int]
    invalid_examples: NotRequired[dict[str, str]]


class AccuracyData(TypedDict):
    groups: list[GradedGroup]
    notes: NotRequired[list[str]]
    warnings: NotRequired[list[str]]


class BulkError(TypedDict):
    doc_id: str
    error: str


class BulkData(TypedDict):
    """`BulkResult.to_dict()`, whose figures go by Stickler's names."""

    document_count: int
    metrics: dict[str, float | None]
    intervals: dict[str, Bounds]
    field_metrics: dict[str, dict[str, float | None]]
    errors: list[BulkError]
    outages: list[BulkError]


def n_mistakes(counts: CountsData) -> int:
    return counts["wrong"] + counts["missed"] + counts["invented"]
