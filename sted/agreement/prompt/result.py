"""What is found about one prompt."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from sted.agreement.agents.results import PromptAgentResult
from sted.agreement.prompt.answers import Answer
from sted.agreement.prompt.consensus import Consensus
from sted.agreement.prompt.run_result import RunResult
from sted.plain import printable


@dataclass(frozen=True, kw_only=True, slots=True)
class PromptResult:
    """One prompt's runs. A figure is None where there are too few runs for it.

    Attributes:
        prompt: The prompt's text, or its id where the log has no text.
        n_outages: Runs that the model never got to answer. Only `n_runs`, `r_v` and `invalid`
            count them.
        agreement: The share of pairs of runs that are both valid and the same.
        agreement_range: The same, with the unsure pairs counted as different and as the same;
            `unsure` is their share.
        conflict: The share of pairs of valid runs that contradict each other.
        interval: The 95% interval of `agreement`.
        exact_agreement: The same, for pairs that are identical.
        agreement_when_valid: The same, among valid runs only.
        unanimous: All runs are valid and the same.
        modal_share: The share of the runs that give the most common answer.
        entropy: That of the answers, in nats; each invalid run counts as an answer of its own.
        r_v: The share of runs that are valid.
        c_mean: The mean `score` of the pairs of valid runs.
        structure, content: The same for those two scores.
        c_std: The scores' standard deviation. The paper also calls it `d_std`, and derives from it
            the five figures after that; docs/consistency.md has the formulas.
        accuracy: The share of runs that are right, by their reward or else by `expected`.
        f1: Over the leaves of all runs, against `expected`.
        agent: What the runs did, where they are an agent's.
        fields: For each field that differs, the share of pairs of valid runs in which it does.
        invalid: The number of invalid runs, by kind.
        error: Why the first invalid run is invalid.
        sampled: There were too many distinct runs for all pairs, so the figures are estimates
            and only identical runs form one answer.
        answers: The distinct answers, the most common first; at most 100 of `n_answers`.
        typical_run: The position of the run that stands for the first answer.
        expected: The reference answer, if there is one.
        runs: What became of each run, in the log's order.
        pairwise_similarities: The `score` of each pair of valid runs, in the runs' order; empty
            past 10,000 pairs.
    """

    prompt_id: str
    prompt: str
    n_runs: int
    n_valid: int
    n_empty: int
    n_outages: int
    agreement: float | None = None
    agreement_range: tuple[float, float] | None = None
    unsure: float | None = None
    conflict: float | None = None
    interval: tuple[float, float] | None = None
    exact_agreement: float | None = None
    agreement_when_valid: float | None = None
    unanimous: bool | None = None
    modal_share: float | None = None
    entropy: float | None = None
    r_v: float
    c_mean: float | None = None
    structure: float | None = None
    content: float | None = None
    c_std: float | None = None
    d_std: float | None = None
    d_std_normalized: float | None = None
    stability_score: float | None = None
    c_adj: float | None = None
    ranking_score: float | None = None
    consistency_coefficient: float | None = None
    accuracy: float | None = None
    f1: float | None = None
    agent: PromptAgentResult | None = field(repr=False)
    fields: dict[str, float]
    invalid: dict[str, int]
    error: str | None
    sampled: bool
    n_answers: int
    typical_run: int | None
    answers: tuple[Answer, ...] = field(repr=False)
    consensus: Consensus | None = field(repr=False)
    expected: Any = field(repr=False)
    runs: tuple[RunResult, ...] = field(repr=False)
    pairwise_similarities: list[float] = field(repr=False)
    raw_outputs: list[Any] = field(repr=False)

    @property
    def n_answered(self) -> int:
        """The runs that reached the model."""
        return self.n_runs - self.n_outages

    def without_details(self) -> "PromptResult":
        return dataclasses.replace(
            self,
            prompt=self.prompt[:200],
            agent=self.agent and self.agent.without_details(),
            answers=(),
            consensus=None,
            expected=None,
            runs=(),
            pairwise_similarities=[],
            raw_outputs=[],
        )

    def to_dict(self) -> dict[str, Any]:
        """All but `raw_outputs`, which the log has."""
        data = {name: getattr(self, name) for name in _NAMES}
        for name in ("fields", "invalid", "pairwise_similarities"):
            data[name] = data[name].copy()
        for name in ("interval", "agreement_range", "expected"):
            data[name] = printable(data[name])
        data["agent"] = self.agent and self.agent.to_dict()
        data["runs"] = [run._asdict() for run in self.runs]
        data["answers"] = [answer.to_dict() for answer in self.answers]
        data["consensus"] = self.consensus and self.consensus.to_dict()
        return data


_NAMES = [each.name for each in dataclasses.fields(PromptResult) if each.name != "raw_outputs"]
