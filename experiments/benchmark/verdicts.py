"""Time and right verdicts on the same labelled pairs, for sted and its peers."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import sted
from experiments.benchmark.timing import Row, empty_cache, in_new_process
from experiments.labelled import SHIPPED, load_pairs

_SETTINGS: dict[str, Callable[[], sted.Settings]] = {
    "sted": sted.Settings,
    "sted --fast": sted.Settings.fast,
    "sted --lexical": sted.Settings.lexical,
}


def verdicts() -> Iterator[Row]:
    pairs = load_pairs(SHIPPED / "held_out.jsonl")
    values, same = [(pair.left, pair.right) for pair in pairs], np.array([p.same for p in pairs])
    for tool in (*_SETTINGS, "==", "DeepDiff", "autoevals"):
        with empty_cache():
            (cold, scores), (warm, _) = (in_new_process(_scored, tool, values) for _ in range(2))
        # A peer gives a score and no verdict, so it gets the cut that suits these pairs best.
        cuts = [1.0] if tool in (*_SETTINGS, "==") else np.unique(scores)
        kept, caught = max(
            ((np.mean(scores[same] >= cut), np.mean(scores[~same] < cut)) for cut in cuts), key=sum
        )
        times = f"{cold:.1f} s cold, {warm:.1f} s warm" if tool in _SETTINGS else f"{warm:.2f} s"
        measured = f"{times}; {kept:.0%} of the same kept, {caught:.0%} of the others caught"
        yield Row(f"{len(pairs)} pairs, `{tool}`", measured)


def _scored(tool: str, pairs: Sequence[tuple[Any, Any]]) -> tuple[float, np.ndarray]:
    score = _scorer(tool)
    start = time.process_time()
    scores = [score(*pair) for pair in pairs]
    return time.process_time() - start, np.array(scores, float)


def _scorer(tool: str) -> Callable[[Any, Any], Any]:
    from autoevals import JSONDiff
    from deepdiff import DeepDiff

    def deepdiff(left: Any, right: Any) -> float:
        found = DeepDiff(left, right, ignore_order=True, get_deep_distance=True)
        return float(1 - found.get("deep_distance", 0))

    if tool in _SETTINGS:
        settings = _SETTINGS[tool]()
        return lambda left, right: sted.compare(left, right, settings=settings).same
    json_diff = JSONDiff()
    return {
        "==": lambda left, right: left == right,
        "DeepDiff": deepdiff,
        "autoevals": lambda left, right: json_diff.eval(right, left).score,
    }[tool]
