"""The scorer and the reducer, in Inspect itself with its mock model."""

import math

import pytest

import sted

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.scorer import includes  # noqa: E402
from inspect_ai.solver import solver  # noqa: E402

from sted.integrations.inspect import agreement, consistency  # noqa: E402

pytestmark = pytest.mark.slow

A, B = '{"total": 12, "at": 1}', '{"total": 13, "at": 2}'
BEFORE, AFTER = "an error before the reply", "an error after the reply"
OUTAGE = "Error code: 429"


@solver
def scripted(script):
    async def solve(state, generate):
        reply = script[state.input][state.epoch - 1]
        if reply in (BEFORE, OUTAGE):
            raise RuntimeError(reply)
        if isinstance(reply, str):
            reply = ModelOutput.from_content("mockllm/model", A if reply == AFTER else reply)
        reply.usage = ModelUsage()  # or the mock model fetches a tokenizer to count with
        state.output = await get_model("mockllm/model", custom_outputs=[reply]).generate(
            state.messages
        )
        state.messages.append(state.output.message)
        if script[state.input][state.epoch - 1] == AFTER:
            raise RuntimeError(AFTER)
        return state

    return solve


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(script, scorer=None, reducer=None, **options):
        task = inspect_ai.Task(
            dataset=[Sample(input=prompt, id=prompt, target="12") for prompt in script],
            solver=scripted(script),
            scorer=[includes(), scorer or consistency()],
            epochs=inspect_ai.Epochs(len(script["a"]), reducer or agreement()),
        )
        usual = {"model": "mockllm/model", "display": "none", "fail_on_error": False}
        (log,) = inspect_ai.eval(task, log_dir=str(tmp_path / "logs"), **usual | options)
        assert log.status == "success"
        return log

    return run


def figure(log):
    return log.results.scores[-1].metrics["agreement"].value


def test_a_task_gains_agreement_and_keeps_its_own_score(run):
    log = run({"a": [A, f"```json\n{A}\n```", B], "b": [A, A, A]})
    assert figure(log) == pytest.approx((1 / 3 + 1) / 2)
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(5 / 6)
    first = next(each for each in log.reductions[-1].samples if each.sample_id == "a")
    assert first.explanation == "3 of 3 epochs are valid; they differ in /at, /total"
    assert first.answer == A


@pytest.mark.parametrize("score_on_error", [False, True])
def test_an_epoch_that_errored_is_invalid_even_if_all_of_a_samples_did(run, score_on_error):
    script = {"a": [A, A, BEFORE], "b": [AFTER] * 3, "c": [A, AFTER, "no idea"]}
    log = run(script, score_on_error=score_on_error)
    assert figure(log) == pytest.approx(1 / 3 / 3)
    assert sted.consistency(log.location).agreement == pytest.approx(1 / 3 / 3)
    rescored = inspect_ai.score(
        log, consistency(), epochs_reducer=agreement(), action="overwrite", display="none"
    )
    assert figure(rescored) == pytest.approx(1 / 3 / 3)


@pytest.mark.parametrize("score_on_error", [False, True])
def test_an_outage_is_left_out_and_counted(run, score_on_error):
    script = {"a": [A, A, OUTAGE], "b": [OUTAGE] * 3, "c": [A, OUTAGE, BEFORE]}
    log = run(script, score_on_error=score_on_error)
    assert figure(log) == sted.consistency(log.location).agreement == 0.5
    assert log.results.scores[-1].metrics["outages"].value == 5
    counted = run(script, consistency(count_outages=True), score_on_error=score_on_error)
    assert figure(counted) == pytest.approx(1 / 3 / 3)


def test_members_of_the_schemas_closed_set_differ(run):
    script, lexical = {"a": ['"N/A"', '"unknown"']}, agreement(settings=sted.Settings.lexical())
    assert figure(run(script, reducer=lexical)) == 1
    assert figure(run(script, consistency(schema={"enum": ["N/A", "unknown"]}), lexical)) == 0


def test_samples_outside_a_limit_do_not_count(run):
    assert figure(run({"a": [A, A], "b": [A, B]}, limit=1)) == 1


def test_rules_and_reading_options(run):
    reducer = agreement({"/at": "ignore", "/total": {"tolerance": 1}})
    script = {"a": [A, B.replace('"', "'")]}
    assert figure(run(script, consistency(lenient=True), reducer)) == 1
    with pytest.raises(sted.InputError, match="ignor"):
        agreement({"/at": "ignored"})


@pytest.mark.parametrize("steps", [False, True])
def test_tool_calls_are_compared_without_their_ids(run, steps):
    script = {"a": [ModelOutput.for_tool_call("m", "pay", {"sum": n}) for n in (1, 1, 2)]}
    assert figure(run(script, consistency(steps=steps))) == pytest.approx(1 / 3)


@pytest.mark.parametrize(("replies", "reducer"), [([A], None), ([A, B], "mean")])
def test_there_is_no_figure_with_one_epoch_or_without_the_reducer(run, replies, reducer):
    assert math.isnan(figure(run({"a": replies}, reducer=reducer)))
