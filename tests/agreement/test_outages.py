"""A call that the model never got to answer counts against validity alone."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sted

LEXICAL = sted.Settings.lexical()
OUTAGES = [{"error": "HTTP 429: Too Many Requests"}, ConnectionError("connection refused")]
ANSWERS = st.lists(st.sampled_from([{"n": 1}, {"n": 2}, {}, "sorry"]), min_size=1, max_size=4)


def measure(runs, **options):
    return sted.consistency(runs, settings=LEXICAL, **options)


@pytest.mark.filterwarnings("ignore:every answer")
@given(st.lists(ANSWERS, min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_outages_move_validity_and_nothing_else(prompts, dice):
    clean = {f"p{at}": runs for at, runs in enumerate(prompts)}
    struck = {name: list(runs) for name, runs in clean.items()}
    for _ in range(3):
        runs = dice.choice(list(struck.values()))
        runs.insert(dice.randint(0, len(runs)), dice.choice(OUTAGES))
    references = {name: {"n": 1} for name in clean}
    one, other = (measure(each, references=references) for each in (clean, struck))
    for name in ("agreement", "conflict", "accuracy", "f1", "pass_k", "mean_ranking_score"):
        assert getattr(one, name) == getattr(other, name)
    assert other.n_outages == 3 == sum(other.invalid.values()) - sum(one.invalid.values())
    assert other.mean_validity <= one.mean_validity
    for prompt in other.per_prompt:
        for answer in prompt.answers:
            assert {json.dumps(prompt.raw_outputs[at]) for at in answer.runs} == {
                json.dumps(answer.output)
            }


def test_counting_outages_gives_them_to_the_model(cli, log):
    path = log({f"p{n}": [OUTAGES[0], [n], [n], [n]] for n in range(4)})
    for flags, agreement in (([], 1), (["--count-outages"], 0.5)):
        (group,) = json.loads(cli("consistency", path, "--lexical", "--json", *flags).stdout)[
            "groups"
        ]
        assert (group["agreement"], group["mean_validity"]) == (agreement, 0.75)
    assert cli("consistency", path, "--lexical", "--min-validity", 0.8).exit_code == 1
    assert cli("consistency", path, "--lexical", "--min-agreement", 1).exit_code == 0


@pytest.mark.parametrize("failure", [TimeoutError("slow"), RuntimeError("boom")])
def test_a_time_out_or_an_unknown_cause_stays_the_models(failure):
    report = measure({"p": [[1], [1], failure]})
    assert (report.agreement, report.n_outages) == (1 / 3, 0)


def test_a_bias_is_bounded():
    report = measure({"a": [[1], [1]], "b": [[1], [2]], "c": [[3], OUTAGES[0]], "d": OUTAGES})
    assert (report.agreement, report.n_unpaired) == (0.5, 2)
    assert "agreement could be 0.250 to 0.750" in report.warnings[0]


def test_the_ranking_leaves_them_out():
    outputs = {"throttled": [[1], [1], *[OUTAGES[0]] * 4], "flaky": [[1], [1], [2]]}
    rows = [{"prompt_id": "p", "model": m, "output": o} for m in outputs for o in outputs[m]]
    assert sted.consistency_by_group(rows, settings=LEXICAL)[0].by["model"] == "throttled"


def test_after_is_not_worse_for_its_outages(cli, log):
    before = {f"p{n}": [[n]] * 4 for n in range(12)}
    after = {name: runs[:2] + [OUTAGES[0]] * 2 for name, runs in before.items()}
    report = sted.ab(before, after, settings=LEXICAL)
    assert report.verdict == "can't tell"
    assert (report.changes["validity"].change, report.changes["own_validity"].change) == (-0.5, 0)
    words = [
        "ab",
        log(before, "a.jsonl"),
        log(after, "b.jsonl"),
        "--lexical",
        "--fail-on-regression",
    ]
    assert cli(*words).exit_code == 0
    assert cli(*words, "--count-outages").exit_code == 1


def test_each_run_is_traced_to_its_line(log):
    runs = {"p": [OUTAGES[0], {"n": 2}, "No idea.", {"n": 1}, {"n": 1}]}
    (prompt,) = measure(log(runs, expected={"n": 1})).per_prompt
    assert [(run.answer, run.right, run.outage) for run in prompt.runs] == [
        (None, None, True),
        (1, False, False),
        (None, False, False),
        (0, True, False),
        (0, True, False),
    ]
    assert prompt.runs[2].source.endswith("log.jsonl:3")
    assert (prompt.runs[2].text, prompt.typical_run, prompt.expected) == ("No idea.", 3, {"n": 1})
