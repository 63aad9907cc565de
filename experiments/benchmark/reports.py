"""The whole report in a new process, beside DeepDiff and autoevals on the same pairs."""

import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sted
from experiments.benchmark import workloads
from experiments.benchmark.timing import ROOT, Cost, Row, cpu_seconds, empty_cache, python_cost

_PEER_PAIRS = 2000
_WARM_RUNS = 5
_REPORT = "import sted, sys; sted.consistency_by_group(sys.argv[1]).to_dict()"


def real_logs(data: Path, other: Path | None) -> Iterator[Row]:
    for name in ("pm25_studies", "frameworks_ner"):
        log = (data / "runs" / f"{name}.jsonl").resolve()
        with empty_cache():
            cold, warm = _cold_and_warm(log, ROOT)
            peers = _peers(log)
        yield from _rows(name, cold, warm, log, other)
        for peer, time in peers.items():
            yield Row(f"{name}, {peer}", f"{time:.1f} s, {time / warm.cpu:.1f}× sted's warm time")


def prose(data: Path, other: Path | None) -> Iterator[Row]:
    log = (data / "runs" / "abstracts_temperature.jsonl").resolve()
    with empty_cache():
        cold, warm = _cold_and_warm(log, ROOT)
    yield from _rows("abstracts_temperature", cold, warm, log, other)


def papers_workload(other: Path | None) -> Iterator[Row]:
    rows = (
        {"prompt_id": prompt, "output": output}
        for prompt, outputs in workloads.papers_workload().items()
        for output in outputs
    )
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        log = Path(folder, "log.jsonl")
        workloads.write_rows(rows, log)
        yield from _rows("200 prompts of 10 runs", *_cold_and_warm(log, ROOT), log, other)


def scale(runs: int, other: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        workloads.write_rows(workloads.order_rows(runs // 10), log)
        for checkout in filter(None, (ROOT, other)):
            cost = python_cost(
                "-m", "sted", "consistency", str(log), "--fast", "--json", checkout=checkout
            )
            name = f"{runs:,} runs, `--fast`" + (f", {checkout.name}" if checkout is other else "")
            yield Row(name, f"{cost.cpu:.0f} s, {cost.memory / 1e9:.2f} GB")


def _cold_and_warm(log: Path, checkout: Path) -> tuple[Cost, Cost]:
    costs = [python_cost("-c", _REPORT, str(log), checkout=checkout) for _ in range(1 + _WARM_RUNS)]
    return costs[0], min(costs[1:])


def _rows(name: str, cold: Cost, warm: Cost, log: Path, other: Path | None) -> Iterator[Row]:
    yield Row(f"{name}, cold", f"{cold.cpu:.1f} s, {cold.wall:.1f} s on the clock")
    yield Row(f"{name}, warm", f"{warm.cpu:.1f} s")
    if other:
        with empty_cache():
            cold, warm = _cold_and_warm(log, other)
        yield Row(f"{name}, {other.name}", f"cold {cold.cpu:.1f} s, warm {warm.cpu:.1f} s")


def _peers(log: Path) -> dict[str, float]:
    """What each peer takes to compare every two valid runs of a prompt, once they are parsed."""
    from autoevals import JSONDiff
    from deepdiff import DeepDiff

    pairs = [
        pair
        for group in sted.consistency_by_group(log)
        for prompt in group.per_prompt
        for pair in itertools.combinations(
            [prompt.raw_outputs[run] for answer in prompt.answers for run in answer.runs], 2
        )
    ]
    # The peers remember nothing from pair to pair, so a sample scales to the whole.
    sample = random.Random(0).sample(pairs, _PEER_PAIRS)
    scorer, scale = JSONDiff(), len(pairs) / _PEER_PAIRS
    deepdiff = cpu_seconds(
        lambda: [DeepDiff(a, b, ignore_order=True, get_deep_distance=True) for a, b in sample]
    )
    autoevals = cpu_seconds(lambda: [scorer.eval(*pair) for pair in sample])
    return {"DeepDiff": deepdiff * scale, "autoevals": autoevals * scale}
