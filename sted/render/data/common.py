"""What several kinds of report hold."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Json = Any  # a model's output, or a part of one
Bounds = list[float]  # low and high
By = dict[str, Json]  # what sets a group apart, such as its model and temperature
Side = Literal["left", "right"]


class DifferenceData(TypedDict):
    path: str
    right_path: str
    kind: str
    left: Json
    right: Json
    absent: Side | None
    matters: bool
    reason: str
    sure: NotRequired[bool]


class MistakeData(TypedDict):
    path: str
    field: str
    kind: Literal["wrong", "missed", "invented"]
    expected: Json
    predicted: Json
    reason: str
    predicted_path: NotRequired[str | None]
    sure: NotRequired[bool]


class ComparisonData(TypedDict):
    score: float
    structure: float
    content: float
    worst: float
    verdict: str
    differences: list[DifferenceData]
    sure: bool
    warnings: list[str]
