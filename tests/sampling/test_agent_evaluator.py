"""The published `AgentConsistencyEvaluator`, and from a runs file to a report."""

import asyncio
import enum
import itertools
import threading

import pytest

import sted


@pytest.fixture
def evaluator():
    return sted.AgentConsistencyEvaluator(n_workers=1, settings=sted.Settings.lexical())


def test_evaluate_gives_the_report_of_its_outputs(evaluator):
    outputs = [{"n": 1}, {"n": 1}, {"n": 1}, {"n": 2}]
    script = iter(outputs)
    report = evaluator.evaluate(agent_fn=lambda _: next(script), prompts=["q"], n_runs=4)
    assert report.agreement == pytest.approx(3 / 6)
    assert report.to_dict() == evaluator.evaluate_outputs({"q": outputs}).to_dict()


def test_an_exception_is_an_invalid_run_and_loses_no_other(evaluator):
    count = itertools.count()
    report = evaluator.evaluate(lambda _: {"n": 0 // next(count)}, ["q"], n_runs=4)
    assert (report.mean_validity, report.agreement) == pytest.approx((3 / 4, 3 / 6))


def test_calls_run_at_once():
    together = threading.Barrier(4, timeout=30)
    evaluator = sted.AgentConsistencyEvaluator(n_workers=4, settings=sted.Settings.lexical())
    assert evaluator.evaluate(lambda _: [together.wait() < 4], ["a", "b"], 4).mean_validity == 1


def test_an_async_agent_works_inside_a_running_loop(evaluator):
    async def agent(prompt):
        await asyncio.sleep(0)
        return {"said": prompt}

    async def notebook_cell():
        return evaluator.evaluate(agent, ["a", {"not": "text"}], n_runs=3)

    report = asyncio.run(notebook_cell())
    assert (report.n_prompts, report.agreement) == (2, 1)


def test_a_prompt_listed_twice_keeps_all_its_runs(evaluator):
    script = iter([1, 1, 2, 2])
    report = evaluator.evaluate(lambda _: {"n": next(script)}, ["q", "q"], n_runs=2)
    assert report.agreement == pytest.approx(2 / 6)


def test_an_agent_that_refills_one_object_does_not_agree_with_itself(evaluator):
    state = {"n": 0}

    def agent(_):
        state["n"] += 1
        return state

    assert evaluator.evaluate(agent, ["q"], n_runs=3).agreement == 0


def test_an_enum_that_an_agent_returns_is_a_closed_set(evaluator):
    script = iter(enum.Enum("Size", {"GRAMS": "1000 g", "KILO": "1 kg"}))
    assert evaluator.evaluate(lambda _: {"size": next(script)}, ["q"], n_runs=2).agreement == 0


def test_rules_are_passed_on():
    count = itertools.count()
    evaluator = sted.AgentConsistencyEvaluator(
        rules={"/n": "ignore"}, settings=sted.Settings.lexical()
    )
    assert evaluator.evaluate(lambda _: {"n": next(count), "a": 1}, ["q"], 3).agreement == 1


@pytest.mark.parametrize(
    ("options", "prompts", "n_runs"),
    [({"rules": {"/n": "no such rule"}}, ["q"], 2), ({}, "q", 2), ({}, [], 2), ({}, ["q"], 0)],
)
def test_a_mistake_shows_before_any_call(options, prompts, n_runs):
    calls = []
    with pytest.raises(sted.InputError):
        sted.AgentConsistencyEvaluator(**options).evaluate(calls.append, prompts, n_runs)
    assert not calls


def test_a_report_reads_the_runs_file(path):
    script = iter([{"n": 1}, {"n": 1}, ConnectionError(), {"n": 1}])
    figures = []  # an outage lowers validity until it is made again, and never agreement
    for _ in range(2):
        result = sted.sample(["q"], lambda _: next(script), runs=3, concurrency=1, output=path)
        report = sted.consistency(result.path, settings=sted.Settings.lexical())
        figures += [report.agreement, report.mean_validity]
    assert figures == pytest.approx([1, 2 / 3, 1, 1])
