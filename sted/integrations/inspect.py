"""A scorer and an epoch reducer that give an Inspect AI task its agreement."""

import json
import math
from typing import TYPE_CHECKING, Any

import sted
from sted.errors import InvalidOutput
from sted.extras import require
from sted.logs.formats.evals import inspect_reply
from sted.logs.reading import Reading, read_answer
from sted.logs.run import Run
from sted.metric.rules import RulesLike, as_rules
from sted.metric.settings import Settings, as_settings
from sted.plain import printable

if not TYPE_CHECKING:
    require("inspect_ai", "inspect")

# Inspect shows a reducer no epoch that errored, and has no public way to ask what was planned.
# These two imports are why the extra pins its version.
from inspect_ai._control.eval_state import get_eval_state
from inspect_ai.log import transcript
from inspect_ai.log._samples import sample_active
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    ScoreReducer,
    Target,
    mean_score,
    metric,
    score_reducer,
    scorer,
)
from inspect_ai.solver import TaskState

__all__ = ["agreement", "consistency"]

_PLAN = "sted_plan"  # in the metadata of an epoch's score
_RESULT = "sted"  # in that of a sample's


@metric(name="agreement")
def _mean_agreement() -> Metric:
    def mean(scores: list[SampleScore]) -> float:
        results = [(each.score.metadata or {}).get(_RESULT) for each in scores]
        found = [result for result in results if result]
        if not found:  # under another reducer, which gives the share of valid epochs
            return math.nan
        # A sample whose every epoch errored is not among the scores, and counts as 0.
        samples = max(len(found), *(result["samples"] for result in found))
        return math.fsum(result["agreement"] for result in found) / samples

    return mean


@scorer(metrics=[_mean_agreement()])
def consistency(
    *,
    steps: bool = False,
    lenient: bool = False,
    text: bool = False,
    schema: Any = None,
    keep_errors: bool = False,
) -> Scorer:
    """Keep each epoch's answer for the `agreement` reducer. An epoch scores 1 if it is valid.

    Args:
        steps: The answer is the agent's tool calls, step by step, and not its last reply.
        lenient, text, schema, keep_errors: How a reply is read, as in `sted.consistency`.
    """
    reading = Reading(lenient=lenient, text=text, schema=schema, keep_errors=keep_errors)

    async def score(state: TaskState, target: Target) -> Score:
        # With `score_on_error`, an epoch that errored is scored on what it had reached.
        errors = [event.error.message for event in transcript().events if event.event == "error"]
        sample = {
            "error": errors,
            "output": state.output.model_dump(mode="json"),
            "messages": [message.model_dump(mode="json") for message in state.messages if steps],
        }
        reply = inspect_reply(sample, "steps" if steps else None)
        metadata = {_PLAN: _plan()}
        try:
            value = read_answer(
                Run(prompt_id="", output=reply.output, failure=reply.failure), reading
            )
        except InvalidOutput as error:
            return Score(value=0, explanation=error.reason, metadata=metadata)
        return Score(value=1, answer=json.dumps(printable(value)), metadata=metadata)

    return score


@score_reducer(name="agreement")
def agreement(rules: RulesLike = None, settings: Settings | None = None) -> ScoreReducer:
    """Reduce a sample's epochs to the chance that two of them are both valid and the same.

    An epoch that errored is invalid. With one epoch the sample is unscored. The scores of a task's
    other scorers are reduced to their mean, as they are by default.
    """
    as_rules(rules), as_settings(settings)  # a mistake must show before the calls are paid for

    def reduce(scores: list[Score]) -> Score:
        plans = [plan for each in scores if (plan := (each.metadata or {}).get(_PLAN))]
        if not plans:
            return mean_score()(scores)
        errored = max(plan["epochs"] for plan in plans) - len(scores)
        runs = [each.answer or RuntimeError(each.explanation) for each in scores]
        runs += [RuntimeError("the epoch errored")] * errored
        report = sted.consistency({"sample": runs}, rules, settings, keep_errors=True)
        (result,) = report.per_prompt
        if result.agreement is None:
            return Score.unscored(explanation="agreement needs two epochs or more")
        differs = f"; they differ in {', '.join(result.fields)}" if result.fields else ""
        return Score(
            value=result.agreement,
            answer=json.dumps(printable(result.answers[0].output)) if result.answers else None,
            explanation=f"{result.n_valid} of {result.n_runs} epochs are valid{differs}",
            metadata={
                _RESULT: {
                    "agreement": result.agreement,
                    "validity": result.r_v,
                    "c_mean": result.c_mean,
                    "fields": result.fields,
                    "samples": max(plan["samples"] for plan in plans),
                    "signature": report.signature,
                }
            },
        )

    return reduce


def _plan() -> dict[str, int]:
    """How many samples and epochs the running evaluation has; 0 if a log is scored later."""
    active = sample_active()
    running = active and get_eval_state(active.eval_id)
    if not running:
        return {"samples": 0, "epochs": 0}
    return {"samples": len(running.sample_ids), "epochs": running.epochs}
