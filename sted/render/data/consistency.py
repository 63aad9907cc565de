"""A consistency report; docs/consistency.md says what each figure means."""

from typing import NotRequired

from typing_extensions import TypedDict

from sted.render.data.advice import GroupAdvice, PromptAdvice
from sted.render.data.agents import GroupAgent, PromptAgent
from sted.render.data.common import Bounds, By, DifferenceData, Json, MistakeData, Side


class ExampleData(TypedDict):
    prompt_id: str
    kind: str
    left: Json
    right: Json
    absent: Side | None


class FieldData(TypedDict):
    path: str
    differs: float
    reworded: float
    n_prompts: int
    agreement_without: float
    examples: list[ExampleData]
    conflict: NotRequired[float]
    agreement_range: NotRequired[Bounds | None]


class AnswerData(TypedDict):
    output: Json
    count: int
    runs: list[int]
    differences: list[DifferenceData]
    mistakes: NotRequired[list[MistakeData]]


class ConsensusData(TypedDict):
    output: Json
    support: dict[str, float]


class RunData(TypedDict):
    source: str | None
    answer: int | None
    right: bool | None
    reward: float | None
    invalid: str | None
    reason: str | None
    outage: bool
    text: str | None


class PromptData(PromptAgent, PromptAdvice):
    prompt_id: str
    prompt: str
    n_runs: int
    n_valid: int
    agreement: float | None
    r_v: float
    c_adj: float | None
    accuracy: float | None
    f1: float | None
    fields: dict[str, float]
    invalid: dict[str, int]
    error: str | None
    sampled: bool
    n_answers: int
    answers: list[AnswerData]
    consensus: ConsensusData | None
    n_outages: NotRequired[int]
    agreement_range: NotRequired[Bounds | None]
    conflict: NotRequired[float | None]
    expected: NotRequired[Json]
    runs: NotRequired[list[RunData]]


class GroupData(GroupAgent, GroupAdvice):
    by: By
    agreement: float | None
    exact_agreement: float | None
    agreement_when_valid: float | None
    mean_validity: float
    mean_consistency: float | None
    mean_c_adj: float | None
    mean_stability_score: float | None
    accuracy: float | None
    f1: float | None
    pass_k: dict[str, float]
    intervals: dict[str, Bounds]
    n_prompts: int
    n_runs: int
    total_runs: int
    n_unpaired: int
    n_empty: int
    invalid: dict[str, int]
    invalid_examples: dict[str, str]
    always_wrong: list[str]
    consistently_wrong: list[str]
    warnings: list[str]
    signature: str
    fields: dict[str, FieldData]
    per_prompt: list[PromptData]
    n_outages: NotRequired[int]
    agreement_range: NotRequired[Bounds | None]
    conflict: NotRequired[float | None]
    unsure: NotRequired[float | None]


class ConsistencyData(TypedDict):
    groups: list[GroupData]
    notes: NotRequired[list[str]]
    warnings: NotRequired[list[str]]
