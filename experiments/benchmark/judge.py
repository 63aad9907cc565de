"""The judge against transformers with torch, on the same pairs."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.benchmark.timing import Row, in_new_process, seconds
from sted.models.judge import DEFAULT_JUDGE, LABELS, load_judge

_PAIRS, _BATCH = 320, 16


def judge(data: Path) -> Iterator[Row]:
    lines = (data / "labelled" / "real_texts.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = list(dict.fromkeys((row["a"], row["b"]) for row in map(json.loads, lines)))[:_PAIRS]
    (ours, verdicts), (theirs, expected) = (in_new_process(f, pairs) for f in (_sted, _torch))
    agreeing = sum(a == b for a, b in zip(verdicts, expected, strict=True))
    measured = (
        f"{len(pairs) / ours:.0f} pairs a second, {theirs / ours:.1f}× transformers; "
        f"the same verdict on {agreeing} of {len(pairs)}"
    )
    yield Row("the judge", measured)


def _sted(pairs: list[tuple[str, str]]) -> tuple[float, list[str]]:
    model = load_judge(DEFAULT_JUDGE)
    model.probabilities([("Loading", "is not timed.")])
    elapsed = seconds(lambda: model.probabilities(pairs))
    return elapsed, [LABELS[at] for at in np.argmax(model.probabilities(pairs), axis=1)]


def _torch(pairs: list[tuple[str, str]]) -> tuple[float, list[str]]:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_JUDGE)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(DEFAULT_JUDGE)
    model = model.float().eval()  # it is stored in 16 bits, which a CPU runs far more slowly
    verdicts: dict[tuple[str, str], str] = {}

    def run(some: list[tuple[str, str]]) -> None:
        for start in range(0, len(some), _BATCH):
            batch = some[start : start + _BATCH]
            inputs = tokenizer(
                *map(list, zip(*batch, strict=True)), padding=True, return_tensors="pt"
            )
            with torch.inference_mode():
                best = model(**inputs).logits.argmax(dim=1).tolist()
            verdicts.update(zip(batch, (model.config.id2label[at] for at in best), strict=True))

    run(pairs[:1])
    # Sorted by length, as sentence-transformers does, so that little goes into padding.
    elapsed = seconds(lambda: run(sorted(pairs, key=lambda pair: len("".join(pair)))))
    return elapsed, [verdicts[pair] for pair in pairs]
