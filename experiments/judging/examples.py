"""The labelled pairs that the judge is trained and tested on."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sted
from experiments.judging.runs import DATASETS, digest, key_of, runs_of, texts_of
from sted.metric.decision import TextQuestion
from sted.metric.judging.passages import pair_of, pair_of_keys
from sted.metric.values.tokens import normalize
from sted.metric.words import key_words, topic_of
from sted.models.pairs import TextPair

# No pair of these is trained on. Each comes from a repository that gave no other source.
UNSEEN_SOURCES = tuple(
    f"judge-runs/{name}.jsonl"
    for name in (
        "dialogue_summaries",
        "political_stances",
        "story_answers",
        "trick_question_answers",
    )
)


@dataclass(frozen=True, kw_only=True)
class Example:
    """Two texts with a label.

    Attributes:
        kind: `real`, `edited` (a real pair with one fact changed), `prose`, `value` or `key`.
        label: `same`, `detail`, `conflict`, or `changed` where it may be either of the last two.
        split: `train`; `tune`, for the bounds of doubt; or `test`.
        unedited: Of an edited pair, `right` as the model wrote it.
    """

    kind: str
    source: str
    left: str
    right: str
    label: str
    key: str = ""
    prompt: str = ""
    same_answer: bool | None = None
    borderline: bool = False
    english: bool = True
    split: str = "train"
    unedited: str = ""

    @property
    def pair(self) -> TextPair:
        """The texts as the judge reads them."""
        left, right = normalize(self.left), normalize(self.right)
        if self.kind == "key":
            return pair_of_keys(left, right)
        return pair_of(TextQuestion(left, right, topic_of(key_words(self.key)), self.prompt))


def real_examples(data: Path) -> Iterator[Example]:
    """The labelled pairs of real runs, each followed by its edited twins."""
    for row in rows(DATASETS / "judge" / "labels.jsonl"):
        runs = runs_of(row["source"], data)
        left, right = (texts_of(runs[line])[path] for line, path in (row["left"], row["right"]))
        if digest(left, right) != row["digest"]:
            raise sted.InputError(f"{row['source']} no longer holds the texts of {row}")
        example = Example(
            kind="real",
            source=row["source"],
            left=left,
            right=right,
            label=row["label"],
            key=key_of(row["right"][1]),
            prompt=runs[row["right"][0]].get("prompt") or "",
            same_answer=row.get("same_answer"),
            borderline=row.get("borderline", False),
            english=row.get("english", True),
            split=row["split"],
        )
        yield example
        for edit in row.get("edits", ()):
            yield replace(
                example,
                kind="edited",
                right=right[: edit["start"]] + edit["text"] + right[edit["end"] :],
                label="conflict",
                same_answer=edit.get("same_answer"),
                borderline=False,
                unedited=right,
            )


def written_examples(data: Path) -> Iterator[Example]:
    """Our own texts, and every other row of PAWS and the STS Benchmark."""
    for row in rows(DATASETS / "judge" / "values.jsonl"):
        yield _written("value", "values", row, row["b"], row["label"])
    for row in rows(DATASETS / "judge" / "keys.jsonl"):
        yield _written("key", "keys", row, row["b"], row["label"])
    for row in rows(DATASETS / "judge" / "prose.jsonl"):
        for label in sorted(row.keys() & {"same", "detail", "conflict", "changed"}):
            yield _written("prose", "prose", row, row[label], label)
    for row in rows(DATASETS / "judge" / "answers.jsonl"):
        for one, other, label in _ANSWER_PAIRS:
            example = _written("prose", "answers", row | {"a": row[one]}, row[other], label)
            yield replace(example, prompt=row["question"], same_answer=label != "conflict")
    for row in rows(DATASETS / "judge" / "corrections.jsonl"):
        yield _written(row["kind"], "corrections", row, row["b"], row["label"])
    for name in ("paws", "stsb"):
        for row in rows(data / "labelled" / f"{name}.jsonl")[0::2]:
            yield _written("prose", name, row, row["b"], row["label"])


_ANSWER_PAIRS = [
    ("reference", "restated", "same"),
    ("reference", "longer", "detail"),
    ("reference", "wrong", "conflict"),
    ("longer", "wrong", "conflict"),
]


def trained_pairs(examples: Iterable[Example]) -> set[frozenset[str]]:
    """The pairs of the training split, each as `folded` gives it."""
    return {folded(each.left, each.right) for each in examples if each.split == "train"}


def folded(left: str, right: str) -> frozenset[str]:
    """Two texts, whatever their order and case."""
    return frozenset([left.casefold(), right.casefold()])


def untrained_triples(trained: set[frozenset[str]]) -> Iterator[dict[str, Any]]:
    """The rows of the test triples. A few short ones were also written for training, and go."""
    for name in ("text_triples", "text_triples_test"):
        for row in rows(DATASETS / "pairs" / f"{name}.jsonl"):
            if trained.isdisjoint(folded(row["a"], row[label]) for label in ("same", "changed")):
                yield row


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def _written(kind: str, source: str, row: dict[str, Any], right: str, label: str) -> Example:
    return Example(
        kind=kind,
        source=source,
        left=row["a"],
        right=right,
        label=label,
        key=row.get("key", ""),
        english=row.get("lang", "en") == "en",
        split=row.get("split", "train"),
    )
