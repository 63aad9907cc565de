"""Labelled pairs as the signs that the judging weighs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import sted
from experiments.labelled import SHIPPED, LabelledPair, load_pairs
from sted.metric.decision import Decision, KeyQuestion, Question, Support, TextQuestion, settled
from sted.metric.judging.entailment import Evidence, gather_evidence
from sted.metric.judging.keys import key_signs
from sted.metric.judging.weighing import Signs
from sted.models.embedders import load_embedder
from sted.models.judge import load_judge

OUTSIDE = ("real_texts", "paws", "stsb")


class Example(NamedTuple):
    """`group` is shared by the pairs of one triple or document, which are not independent."""

    scale: str
    source: str
    group: str
    question: Question
    same: bool
    signs: Signs


def halves(outside: Path, name: str) -> tuple[list[LabelledPair], list[LabelledPair]]:
    """An outside set's rows to fit on, and those to report on."""
    pairs = load_pairs(outside / f"{name}.jsonl")
    return pairs[0::2], pairs[1::2]


def fitting_sets(outside: Path) -> dict[str, list[LabelledPair]]:
    shipped = ("triples_fit", "keys_fit", "pairs", "fresh")
    sets = {name: load_pairs(SHIPPED / f"{name}.jsonl") for name in shipped}
    return sets | {name: halves(outside, name)[0] for name in OUTSIDE}


def examples_by_scale(sets: Mapping[str, Sequence[LabelledPair]]) -> dict[str, list[Example]]:
    """Run the models over the sets. Their cache makes a second run quick."""
    judge, embedder = load_judge(), load_embedder()
    found = defaultdict(list)
    for source, pairs in sets.items():
        labelled = {question: (group, same) for question, group, same in _questions(pairs)}
        texts = [each for each in labelled if isinstance(each, TextQuestion)]
        keys = [q for q in labelled if isinstance(q, KeyQuestion) and q.support >= Support.PLAIN]
        rows: list[tuple[str, Question, Signs]] = []
        for text, evidence in zip(texts, gather_evidence(texts, judge, embedder), strict=True):
            if isinstance(evidence, Evidence):
                rows.append((evidence.scale, text, evidence.signs))
        for key, signs in zip(keys, key_signs(keys, judge), strict=True):
            if not isinstance(signs, Decision):
                rows.append(("keys", key, signs))
        for name, question, signs in rows:
            group, same = labelled[question]
            found[name].append(Example(name, source, f"{source} {group}", question, same, signs))
    return dict(found)


def _questions(pairs: Sequence[LabelledPair]) -> Iterator[tuple[Question, str, bool]]:
    """What the pairs put to the models, where their labels say what the answer must be."""
    asked = [(pair, _deciding(pair)) for pair in pairs if pair.label != "broken"]
    harmless = {question for pair, questions in asked if pair.same for question in questions}
    for pair, questions in asked:
        # A changed pair may carry harmless edits too.
        open_ones = questions if pair.same else [q for q in questions if q not in harmless]
        if pair.same or len(open_ones) == 1:
            yield from ((question, repr(pair.left), pair.same) for question in open_ones)


def _deciding(pair: LabelledPair) -> list[Question]:
    """The questions on which a pair's verdict turns; none if it differs whatever their answers."""
    asked: list[Question] = []

    def agree(decided: Mapping[Question, Decision]) -> dict[Question, Decision]:
        asked.extend(decided)
        return {question: settled(question, True, "assumed") for question in decided}

    settings = sted.Settings.fast(settlers=(agree,))
    return asked if sted.compare(pair.left, pair.right, None, settings).same else []
