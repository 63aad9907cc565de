"""What a saved report says to do next; `sted.agreement.advice` describes each part."""

from typing import NotRequired

from typing_extensions import TypedDict

from sted.render.data.common import Bounds, By, Json


class _Measured(TypedDict):
    intervals: dict[str, Bounds]


class VoteGainData(_Measured):
    k: int
    n_prompts: int
    change: float


class ThresholdData(_Measured):
    agreeing: int
    runs: int
    n_prompts: int
    coverage: float
    accuracy: float


class CoverageData(TypedDict):
    outputs: list[ThresholdData]
    fields: dict[str, list[ThresholdData]]


class FlipData(_Measured):
    left: str
    right: str | None
    share: float
    n_prompts: int


class LabelFieldData(_Measured):
    path: str
    n_prompts: int
    n_flipped: int
    agreement: float
    alpha: float
    shares: dict[str, float]
    flips: list[FlipData]


class WordingData(_Measured):
    name: str
    n_prompts: int
    within: float | None
    across: float
    accuracy: float | None
    p_value: float | None


class SwayedPromptData(TypedDict):
    prompt_id: str
    within: float
    across: float
    apart: str | None


class RewordingsData(_Measured):
    within: float | None
    across: float
    gap: float | None
    p_value: float | None
    n_prompts: int
    apart: str | None
    wordings: list[WordingData]
    prompts: list[SwayedPromptData]


class UsageData(_Measured):
    tokens: float | None
    seconds: float | None
    cost: float | None
    n_runs: dict[str, int]


class SuggestionData(_Measured):
    kind: str
    path: str
    rule: dict[str, Json] | None
    evidence: str
    n_prompts: int
    agreement: float | None
    withheld: str | None


class PromptAdvice(TypedDict):
    unanimous: NotRequired[bool | None]
    modal_share: NotRequired[float | None]
    entropy: NotRequired[float | None]


class GroupAdvice(TypedDict):
    unanimous: NotRequired[float | None]
    modal_share: NotRequired[float | None]
    entropy: NotRequired[float | None]
    voting: NotRequired[dict[str, float]]
    pass_at_k: NotRequired[dict[str, float]]
    vote_gain: NotRequired[VoteGainData | None]
    coverage: NotRequired[CoverageData | None]
    labels: NotRequired[dict[str, LabelFieldData]]
    rewordings: NotRequired[RewordingsData | None]
    usage: NotRequired[UsageData | None]
    beaten_by: NotRequired[list[By]]
    suggestions: NotRequired[list[SuggestionData]]


class EffectData(_Measured):
    by: By
    before: float
    after: float


class CheckData(TypedDict):
    n_runs: int
    n_wrong: int
    n_wrong_after: int


class SuggestionsData(_Measured):
    """What `sted suggest` found."""

    before: float
    after: float
    groups: list[EffectData]
    check: CheckData | None
    given: dict[str, dict[str, Json]]
    suggestions: list[SuggestionData]
    warnings: list[str]
