"""A large log's free text is judged on a sample of its pairs, and its values in full."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import sted
import sted.review
from experiments import calibration

LETTERS = str.maketrans("0123456789", "klmnopqrst")


def screening(prompts=12, seed=0):
    """Each run gives a decision, and a rationale of its own that names one of two reasons."""
    dice = random.Random(seed)
    return {
        f"p{n}": [
            {
                "keep": (n + (dice.random() < 0.1)) % 3,
                "why": f"the study {word * 3} looks at {dice.choice(['adults', 'mice'])} only.",
            }
            for word in "abcdefghij"
        ]
        for n in range(prompts)
    }


class Judge:
    def __init__(self):
        self.asked = set()

    def __call__(self, left, right):
        self.asked.add((left, right))
        return float(left.split()[-2] == right.split()[-2])


def report_of(runs, judge=None, **options):
    return sted.consistency(runs, settings=sted.Settings.lexical(judge=judge or Judge()), **options)


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr("sted.agreement.text_sample.MOST_TEXT_PAIRS", 120)


def test_a_small_log_is_judged_whole():
    report = report_of(screening())
    assert not any(each.sampled for each in report.per_prompt)
    assert report.warnings == []


def test_values_are_compared_in_full_and_texts_within_the_budget(small_budget):
    runs, judge = screening(), Judge()
    whole, report = report_of(runs, all_pairs=True), report_of(runs, judge)
    report.to_dict()  # answers, consensus and advice ask the judge for nothing more
    assert len(judge.asked) <= 130
    assert "of 540 pairs of distinct outputs" in report.warnings[0]
    assert report.profile["/keep"].same == pytest.approx(whole.profile["/keep"].same)
    assert report.labels == whole.labels
    for own, exact in zip(report.per_prompt, whole.per_prompt, strict=True):
        assert own.value_agreement == pytest.approx(exact.value_agreement)
        assert own.agreement <= own.value_agreement + 1e-9
        assert own.interval[0] <= exact.agreement <= own.interval[1]
        assert own.consensus.support["/keep"] == exact.consensus.support["/keep"]
        assert (own.sampled, own.entropy, own.stability_score) == (True, None, None)
    low, high = report.intervals["agreement"]
    assert low < whole.agreement < high
    assert (report.unanimous, report.mean_d_std) == (None, None)
    assert report.pairs_frame()["weight"].sum() == pytest.approx(12 * 45)
    assert "<html" in report.to_html() and "seeded sample" in report.summary(full=True)


def test_identical_texts_cost_nothing(small_budget):
    runs = {name: [x | {"why": each[0]["why"]} for x in each] for name, each in screening().items()}
    assert not any(each.sampled for each in report_of(runs).per_prompt)


def test_each_run_is_in_about_as_many_pairs(small_budget):
    runs = {name: [x | {"keep": name * 2} for x in each] for name, each in screening().items()}
    for _, pairs in report_of(runs).pairs_frame().groupby("prompt_id"):
        uses = Counter([*pairs["left"], *pairs["right"]])
        assert len(uses) == 10 and max(uses.values()) <= 3


def test_the_sample_does_not_depend_on_order_or_workers(small_budget, monkeypatch):
    def found(report):
        return {each.prompt_id: (each.agreement, each.c_mean) for each in report.per_prompt}

    monkeypatch.setattr("sted.agreement.text_sample._PILOT_RUNS", 50)
    runs = screening()
    first = found(report_of(runs))
    monkeypatch.setattr("sted.agreement.dispatch._RUNS_PER_BATCH", 20)
    with ThreadPoolExecutor(2) as pool:
        backwards = {name: each[::-1] for name, each in reversed(runs.items())}
        assert found(report_of(backwards, executor=pool)) == first


def test_the_command_says_first_what_needs_no_judge(small_budget, monkeypatch, cli, log):
    monkeypatch.setattr("sted.agreement.budget._PAIRS_THAT_TAKE_MINUTES", 100)
    monkeypatch.setattr("sted.metric.judging.prose.chances_of", lambda x, _: [None] * len(x))
    runs = {f"p{n}": [x | {"keep": n} for x in each] for n, each in enumerate(screening().values())}
    words = "consistency", log(runs), "--embedder", "lexical", "--full"
    result = cli(*words)
    assert "100% of runs are valid, and two runs give the same values at least" in result.stderr
    assert "seeded sample" in result.stdout
    for flags in (["--all-pairs"], ["--each-prompt", "--max-conflict", 0.5]):
        assert "seeded sample" not in cli(*words, *flags).stdout


def test_long_texts_count_for_more(monkeypatch):
    monkeypatch.setattr("sted.agreement.text_sample.MOST_TEXT_PAIRS", 600)
    runs, judge = screening(), Judge()
    assert report_of(runs).warnings == []
    padding = "and it goes on " * 200  # 3,000 bytes, so that a pair counts as six
    long = {name: [x | {"why": padding + x["why"]} for x in each] for name, each in runs.items()}
    assert "seeded sample" in report_of(long, judge).warnings[0]
    assert len(judge.asked) < 130


def of_each_prompt(prompts, seed, changed=lambda n, run: {}):
    """As `screening`, but no two prompts share a text, and `changed` replaces some fields."""
    return {
        name: [
            x | {"why": f"in {name.translate(LETTERS)} {x['why']}"} | changed(n, run)
            for run, x in enumerate(each)
        ]
        for n, (name, each) in enumerate(screening(prompts, seed).items())
    }


def ab_of(changed=lambda n, run: {}, prompts=50, judge=None, **options):
    sides = of_each_prompt(prompts, 1), of_each_prompt(prompts, 2, changed)
    return sted.ab(*sides, settings=sted.Settings.lexical(judge=judge or Judge()), **options)


@pytest.fixture
def budget(monkeypatch):
    monkeypatch.setattr("sted.agreement.text_sample.MOST_TEXT_PAIRS", 800)


def test_ab_judges_a_sample_and_compares_values_in_full(budget):
    few, many = Judge(), Judge()
    report, whole = ab_of(judge=few), ab_of(judge=many, all_pairs=True)
    assert len(few.asked) < len(many.asked) / 4
    assert ["seeded sample" in "".join(x.warnings) for x in (report, whole)] == [True, False]
    assert (report.verdict, report.drift.detected) == ("can't tell", False)
    own, exact = (each.changes["value_agreement"] for each in (report, whole))
    assert (own.before, own.after) == pytest.approx((exact.before, exact.after))
    assert "<html" in report.to_html()


def test_a_sampled_ab_finds_what_changed(budget):
    def scattered(n, run):
        return {"why": f"the study looks at {'abcdefghij'[run] * 4} only."}

    assert ab_of(scattered).changes["agreement"].verdict == "worse"
    assert ab_of(lambda n, run: {"keep": 7} if n < 3 else {}).drift.n_drifted >= 2
    assert ab_of(lambda n, run: {"keep": 7 + n} if n < 6 else {}).drift.detected
    broken = ab_of(lambda n, run: {"keep": float("nan")} if n == 0 else {})
    assert broken.changes["validity"].verdict == "worse"


def test_ab_of_a_few_prompts_is_judged_whole(budget):
    assert not ab_of(prompts=20).before.per_prompt[0].sampled


def test_suggest_and_plan_take_fewer_prompts_and_say_so(budget):
    runs = of_each_prompt(90, 0, lambda n, run: {"request_id": f"r{n}-{run}"})
    how = {"settings": sted.Settings.lexical(judge=Judge())}
    found = sted.suggest(runs, **how)
    assert found.rules["/request_id"] == {"ignore": True}
    assert "40 of its 90 prompts" in "".join(found.notes)
    assert sted.plan(runs, **how).pilot_prompts == 40
    assert sted.plan(runs, all_pairs=True, **how).pilot_prompts == 90


def test_review_asks_the_judge_only_what_consistency_did(budget):
    runs, first, second = of_each_prompt(50, 0), Judge(), Judge()
    report_of(runs, first)
    sted.review.doubts(runs, settings=sted.Settings.lexical(judge=second))
    assert second.asked and second.asked <= first.asked


@pytest.mark.slow
def test_the_estimate_is_unbiased_and_its_intervals_cover():
    bias, coverage = calibration.text_sample_rates(20, 0.2, 40)
    assert abs(bias) < 0.015 and coverage >= 0.85
