"""Every way of doing the work gives the same figures."""

import json
import os
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import sted

LEXICAL = sted.Settings.lexical()


@pytest.fixture(scope="module")
def rows():
    dice = random.Random(0)
    return [
        {
            "prompt_id": f"p{prompt}",
            "output": {"n": dice.choice([1, 1, 2]), "tags": dice.sample("abc", 2)}
            if dice.random() < 0.9
            else "junk",
            "expected": {"n": 1, "tags": ["a", "b"]},
        }
        for prompt in range(500)
        for _ in range(5)
    ]


@pytest.fixture(scope="module")
def alone(rows):
    return sted.consistency(rows, settings=LEXICAL).to_dict()


def figures(report):
    fields = {path: {**each, "examples": None} for path, each in report["fields"].items()}
    kept = {name: value for name, value in report.items() if isinstance(value, float | int)}
    return kept, report["intervals"], report["pass_k"], fields


@pytest.mark.slow
def test_workers(rows, alone):
    assert sted.consistency(rows, settings=LEXICAL, workers=2).to_dict() == alone


@pytest.mark.slow
def test_scattered_runs_sorted_on_disk(rows, alone, monkeypatch):
    monkeypatch.setattr("sted.logs.grouping.RUNS_IN_MEMORY", 100)
    shuffled = random.Random(0).sample(rows, len(rows))
    assert figures(sted.consistency(shuffled, settings=LEXICAL).to_dict()) == figures(alone)


@pytest.mark.slow
def test_past_the_memory_bound_the_worst_prompts_keep_their_details(rows, alone, monkeypatch):
    monkeypatch.setattr("sted.agreement.scoring.MOST_DETAIL", 2000)
    report = sted.consistency(rows, settings=LEXICAL)
    assert figures(report.to_dict()) == figures(alone)
    detailed = [each for each in report.per_prompt if each.raw_outputs]
    assert 0 < len(detailed) < 50
    assert {each.agreement for each in detailed} == {0}
    assert "to bound memory" in report.warnings[-1]


def test_the_first_screen_leaves_the_rest_uncomputed(rows, monkeypatch):
    for name in ("_prompt_results", "coverage"):
        monkeypatch.setattr(f"sted.agreement.report.{name}", lambda *_: pytest.fail("computed"))
    assert "500 prompts" in sted.consistency(rows, settings=LEXICAL).summary()


def test_threads(rows, alone):
    with ThreadPoolExecutor(2) as pool:
        assert sted.consistency(rows, settings=LEXICAL, executor=pool).to_dict() == alone


def test_tables_on_disk_give_the_same_report(rows, alone, monkeypatch):
    monkeypatch.setattr("sted.agreement.tables.MOST_ROWS", 3000)
    report = sted.consistency(rows, settings=LEXICAL)
    copy = pickle.loads(pickle.dumps(report))
    assert report.to_dict() == copy.to_dict() == alone
    assert len(copy.runs_frame()) == len(rows)


@pytest.mark.slow
def test_a_dask_cluster_with_a_worker_killed_midway(rows, alone, cli, log):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)
        killed = threading.Event()

        class Saboteur:
            submitted = 0

            def submit(self, function, batch):
                self.submitted += 1
                future = client.submit(function, batch)
                if self.submitted == 4:
                    future.result()
                    (holder,) = client.who_has([future])[future.key]
                    os.kill(pids[holder], 9)  # it takes its results with it
                    killed.set()
                return future

        assert sted.consistency(rows, settings=LEXICAL, executor=Saboteur()).to_dict() == alone
        assert killed.is_set()
        flags = ["--lexical", "--json", "--scheduler", cluster.scheduler_address]
        (group,) = json.loads(cli("consistency", log(rows), *flags).stdout)["groups"]
        assert figures(group) == figures(alone)


@pytest.mark.slow
def test_thousands_of_distinct_runs_get_a_stated_seeded_sample():
    runs = [{"side": n % 2, "n": n if n < 1500 else -1} for n in range(2000)]
    report = sted.consistency({"p": runs}, settings=LEXICAL)
    pairs = 2000 * 1999 / 2
    assert report.per_prompt[0].sampled
    assert "seeded sample of 10,000 pairs" in report.warnings[0]
    assert report.agreement == pytest.approx(250 * 249 / pairs)
    assert report.mean_consistency == pytest.approx(
        (1000 * 999 + 500 * 499 / 2) / pairs / 2, abs=0.01
    )
    assert report.per_prompt[0].n_answers == 1502
    backwards = sted.consistency({"p": runs[::-1]}, settings=LEXICAL)
    assert figures(backwards.to_dict()) == figures(report.to_dict())


def test_a_huge_log_that_ignores_its_prompts_shows_that_in_a_draw_of_them(monkeypatch):
    monkeypatch.setattr("sted.agreement.gists._MOST_RUNS", 60)
    with pytest.warns(UserWarning, match="the answers ignore the prompt"):
        sted.consistency({f"p{n}": [{"ok": "yes"}] * 3 for n in range(100)}, settings=LEXICAL)
    varied = {f"p{n}": [{"ok": n}] * 3 for n in range(100)}
    assert sted.consistency(varied, settings=LEXICAL).warnings == []


def test_one_output_is_read_anew_for_a_prompt_with_another_reference():
    error = {"error": {"message": "no such account", "type": "invalid_request_error"}}
    references = {"reject": error, "answer": {"balance": 3}}
    rows = [{"prompt_id": x, "output": error, "expected": y} for x, y in references.items()] * 2
    report = sted.consistency(rows, settings=LEXICAL, count_outages=True)
    assert [each.n_valid for each in report.per_prompt] == [2, 0]


@pytest.mark.parametrize("room", [10**6, 2000])
def test_a_streamed_report_is_the_same(rows, cli, log, monkeypatch, room):
    monkeypatch.setattr("sted.agreement.scoring.MOST_DETAIL", room)
    unpaired = {"prompt_id": "once", "output": "junk", "expected": {"n": 1}}
    words = "consistency", log([unpaired, *rows]), "--lexical", "--json"
    whole = json.loads(cli(*words).stdout)
    monkeypatch.setattr("sted.agreement.report.LONG_LIST", 10)
    assert json.loads(cli(*words).stdout) == whole
