"""What the MCP tools return. A model pays for every word, so lists and long values are cut."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from sted.plain import printable

MOST_LISTED = 20
_LONGEST_VALUE = 300  # characters


def sendable(value: Any) -> Any:
    """Model output can hold lone surrogates, which UTF-8 can't."""
    text = json.dumps(printable(value), ensure_ascii=False)
    return json.loads(text.encode(errors="replace"))


def _brief(value: Any) -> Any:
    value = sendable(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_VALUE:
        return value
    return f"{text[:_LONGEST_VALUE]}... ({len(text):,} characters)"


def message(text: str) -> str:
    """One of the library's messages, which name the command's flags, for a tool's caller."""
    text = re.sub(r"--(text|lenient)\b", r"\1=true", text)
    return str(sendable(text.replace("--reply ", "reply=")))


def _first(items: Iterable[Any]) -> list[Any]:
    return list(items)[:MOST_LISTED]


Text = Annotated[str, AfterValidator(sendable)]
Message = Annotated[str, AfterValidator(message)]
Brief = Annotated[Any, AfterValidator(_brief)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Part(BaseModel):
    """Filled from the library's result of the same attribute names."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class _Result(_Part):
    warnings: list[Message] = []
    signature: Text


class Difference(_Part):
    path: Text
    kind: str
    left: Brief
    right: Brief
    matters: bool
    sure: bool
    reason: Text


class Compared(_Result):
    verdict: str
    """identical, equivalent (the same facts), changed, or broken (another shape)."""
    same: bool
    sure: bool
    """False where `same` is in doubt."""
    score: Share
    """How much of the document agrees. One wrong fact among many barely lowers it."""
    n_differences: int
    differences: Annotated[list[Difference], AfterValidator(_first)]
    """The worst first."""


class Example(_Part):
    left: Brief
    right: Brief


class VaryingField(_Part):
    path: Text
    differs: Share
    """The chance that two valid runs differ here."""
    agreement_without: Share
    example: Example | None


class PromptSummary(_Part):
    prompt: Brief
    agreement: Share
    n_answers: int


class Agent(_Part):
    """The chances that two runs of an agent are the same, at each level."""

    actions: Share | None
    """In the calls that change something and succeeded: the figure to go by."""
    answer: Share | None
    route: Share | None
    """In their tools, in order."""
    read_only: Annotated[list[Text], AfterValidator(_first)]
    """The tools taken only to read; a rule such as {"/get_*": "read_only"} changes that."""
    n_idle: int
    """Runs that did nothing, and so agree with each other."""


class Consistency(_Result):
    agreement: Share | None
    """The chance that two runs of a prompt are both valid and the same; null without two runs."""
    interval: tuple[float, float] | None
    """The 95% interval of agreement."""
    agreement_range: tuple[float, float] | None
    """Agreement with the unsure pairs counted as different, and as the same."""
    conflict: Share | None
    """The chance that two valid runs contradict each other, and don't merely differ in detail."""
    agent: Agent | None
    exact_agreement: Share | None
    mean_validity: Share
    mean_consistency: Share | None
    """How much of two valid runs agrees."""
    total_runs: int
    n_outages: int
    """Calls that the model never got to answer, such as rate limits; agreement leaves them out."""
    invalid: dict[str, int]
    invalid_examples: dict[str, Message]
    n_fields: int
    fields: Annotated[list[VaryingField], AfterValidator(_first)]
    """The fields whose facts differ, the worst first."""
    worst_prompts: list[PromptSummary]


class Doubt(_Part):
    path: Text
    support: Share


class Consensus(_Result):
    output: Annotated[Any, AfterValidator(sendable)]
    """Voted field by field, so no single run need have given all of it."""
    n_doubts: int
    doubts: Annotated[list[Doubt], AfterValidator(_first)]
    """The values that not every run gave, with the share that did; the weakest first."""
    typical_run: int
    """The position, from 0, of a run that gave the most common whole answer."""
    typical_count: int
    """How many runs gave that answer."""
    n_runs: int
    invalid: dict[str, int]


class Mistake(_Part):
    field_path: Text
    non_match_type: str
    """false_discovery (wrong), false_negative (missed) or false_alarm (invented)."""
    ground_truth_value: Brief
    prediction_value: Brief
    sure: bool
    reason: Text


class Accuracy(_Result):
    correct: bool
    """Nothing is wrong, missed or invented."""
    sure: bool
    """False where `correct` is in doubt."""
    precision: Share | None
    recall: Share | None
    f1: Share | None
    invalid: Message | None
    """Why the prediction could not be read; all its fields then count as missed."""
    n_mistakes: int
    mistakes: Annotated[list[Mistake], AfterValidator(_first)]
