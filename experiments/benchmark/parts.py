"""The parts of the benchmark. Each yields rows: the work, and what was measured."""

import contextlib
import functools
import gzip
import itertools
import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import sted
from experiments.benchmark import calls, workloads
from experiments.benchmark.timing import Bench

Rows = Iterator[tuple[str, str]]

_PEER_PAIRS = 2000


def cold(bench: Bench, runs: int = 100, alone: bool = False) -> Rows:
    with gzip.open(bench.data / "prose-runs" / "pm25_screening.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    rows = sorted(rows, key=lambda row: not row["model"].startswith("claude"))[: bench.size(runs)]
    words = bench.command("consistency", bench.write("log.jsonl", rows))
    yield (
        f"{len(rows):,} runs of pm25_screening, cold",
        bench.time(words, warm=False, alone=alone)[1],
    )


def studies(bench: Bench) -> Rows:
    rows = calls.rows(bench.data / "runs" / "pm25_studies.jsonl")[: bench.size(2500)]
    rows = list(workloads.with_other_numbers(rows, copies=5))
    cost, measured = bench.time(bench.command("consistency", bench.write("log.jsonl", rows)))
    yield f"{len(rows):,} runs, pm25_studies five times over, warm", measured
    runs = defaultdict(list)
    for row in rows:
        if isinstance(row.get("output"), dict):
            runs[row["model"], row["prompt_id"]].append(row["output"])
    pairs = [pair for each in runs.values() for pair in itertools.combinations(each, 2)]
    yield from _peers(bench, pairs, cost.cpu)


def wide(bench: Bench) -> Rows:
    prompts = bench.size(200)
    words = bench.command("consistency", bench.write("log.jsonl", workloads.wide_rows(prompts)))
    yield f"{prompts} prompts × 10 runs × 42 fields, warm", bench.time(words)[1]


def large(bench: Bench) -> Rows:
    prompts = bench.size(240_000)
    log, flag = bench.write("log.jsonl", workloads.order_rows(prompts)), bench.settings or "fast"
    for flags in (f"--{flag}", f"--{flag} --json"):
        words = ["-m", "sted", "consistency", log, *flags.split()]
        yield f"{10 * prompts:,} runs, `{flags}`", bench.time(words, warm=False)[1]


def interfaces(bench: Bench) -> Rows:
    """Every feature, through each way to call it, on a small and a large input."""
    for prompts in sorted({10, bench.size(1000)}):
        log = bench.write("logs/before.jsonl", workloads.order_rows(prompts, graded=True))
        after = bench.write("after.jsonl", workloads.order_rows(prompts, graded=True, seed=8))
        lists = [[items] for items in workloads.line_items(prompts)]
        commands = {
            "compare": [bench.write("left.json", lists[0]), bench.write("right.json", lists[1])],
            **{name: [log] for name in ("consistency", "accuracy", "suggest")},
            "ab": [log, after],
            "plan": [log, "--margin", "0.05"],
            "review": [log, "--dry-run"],
        }
        work = {f"sted {name}": bench.command(name, *words) for name, words in commands.items()}
        for name, form in itertools.product(("consistency", "accuracy", "ab"), ("json", "html")):
            flags = ["--json"] if form == "json" else ["--html", "page.html"]
            work[f"sted {name} --{form}"] = work[f"sted {name}"] + flags
        work |= {f"{name}()": [calls.__file__, name, log] for name in calls.CALLS}
        work["pytest"] = ["-m", "pytest", "-q", "-p", "no:cacheprovider", calls.__file__]
        study = ["experiment=logs", f"dataset.logs={Path(log).parent}"]
        work["sted experiment"] = [
            "-m",
            "sted",
            "experiment",
            *study,
            f"metric={bench.settings or 'default'}",
        ]
        for name in sorted(name for name in work if bench.only in name):
            size = f"{prompts:,} items" if name == "sted compare" else f"{10 * prompts:,} runs"
            cost, measured = bench.time(work[name], alone=name == "pytest")
            yield f"`{name}`, {size}", measured
            if name == "sted compare":
                yield from _peers(bench, [(lists[0][0], lists[1][0])], cost.cpu)


def accuracy(bench: Bench) -> Rows:
    """CPU time for one new pair, once everything is loaded, beside Stickler."""
    import stickler

    for items, count in ((1, bench.size(2000)), (bench.size(200), 3)):
        pairs = [workloads.invoices(items, seed) for seed in range(count + 1)]
        with contextlib.redirect_stdout(sys.stderr):  # Stickler prints warnings
            specs = [library.eval_for(workloads.Invoice) for library in (sted, stickler)]
            ours, theirs = (_each(spec.evaluate, pairs[0], pairs[1:]) for spec in specs)
        measured = f"{ours * 1000:.2f} ms, {theirs / ours:.1f}× as fast as Stickler"
        yield f"`eval_for(...).evaluate`, an invoice of {items} line item(s)", measured


def _peers(bench: Bench, pairs: Sequence[tuple[Any, Any]], ours: float) -> Rows:
    """They remember nothing from pair to pair, so a sample scales to the whole."""
    from autoevals import JSONDiff
    from deepdiff import DeepDiff

    sample = random.Random(0).sample(pairs, min(bench.size(_PEER_PAIRS), len(pairs)))
    deepdiff = functools.partial(DeepDiff, ignore_order=True, get_deep_distance=True)
    for name, compare in {"DeepDiff": deepdiff, "autoevals": JSONDiff().eval}.items():
        seconds = _each(compare, ([1], [2]), sample) * len(pairs)
        yield f"{name}, comparing only", f"{seconds:.2f} s, {seconds / ours:.1f}× sted's time"


def _each(work: Callable[..., Any], warm_up: Sequence[Any], pairs: Sequence[Any]) -> float:
    """The mean CPU time of `work` on a pair."""
    work(*warm_up)
    start = time.process_time()
    for pair in pairs:
        work(*pair)
    return (time.process_time() - start) / len(pairs)


PARTS: dict[str, Callable[[Bench], Rows]] = {
    "cold": cold,
    "screening": functools.partial(cold, runs=15_000, alone=True),
    **{part.__name__: part for part in (studies, wide, large, interfaces, accuracy)},
}
