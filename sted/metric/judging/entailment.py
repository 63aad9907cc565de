"""Deciding two texts with the entailment judge."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sted.metric.decision import CHANGED_CEILING, Decision, TextQuestion
from sted.metric.judging import facts
from sted.metric.judging.evidence import both_ways, cosines
from sted.metric.judging.overlap import wording
from sted.metric.judging.passages import differing_passages, fits_one_reading, passages
from sted.metric.judging.prose import (
    ABBREVIATION,
    FOREIGN,
    UNREAD,
    is_clipped,
    passage_cosines,
    reworded,
)
from sted.metric.words import is_latin
from sted.models.embedders import Embedder
from sted.models.judge import Judge

Claim = tuple[str, str]  # premise and hypothesis

# One thing can have two names, so this is less sure than a changed figure.
_ANOTHER_NAME = Decision(0.05, "changed", "another name")
_LABEL_WORDS = 3
_SURE_CONTRADICTION = 0.9
_SYNONYM_LOG_ODDS, _RELATED_COSINE = 2.0, 0.4
# Evidence is in log odds. A logistic regression over five sets of labelled pairs gave these
# weights, rounded; each signal alone does worse on every set (see docs/validation.md).
_ENTAILMENT_WEIGHT, _CONTRADICTION_WEIGHT, _COSINE_WEIGHT, _NEUTRAL_COSINE = 0.25, 0.3, 4.5, 0.85
_EVIDENCE_WITH_ENTAILMENT = 0.3
_EVIDENCE_WITHOUT_ENTAILMENT = 0.75


@dataclass
class _Hearing:
    """The claims on which two texts' sameness rests, and the judge's worst answers so far."""

    question: TextQuestion
    edit: facts.Edit
    claims: list[Claim]  # the likeliest to fail first
    # The small judge often calls a faithful rewording "neutral". Where a rewording is thorough
    # or an addition slight, other evidence may stand in for entailment.
    lenient: bool
    # The texts whole, for when no single passage contradicts but one finds no support.
    appeal: list[Claim] = field(default_factory=list)
    entailment: float = 1.0
    contradiction: float = 0.0

    @property
    def lost(self) -> bool:
        return self.contradiction > _SURE_CONTRADICTION or (
            self.entailment < 0.5 and not self.lenient
        )


def decide_by_entailment(
    questions: Sequence[TextQuestion], judge: Judge, embedder: Embedder
) -> list[Decision]:
    """Two texts are the same if each supports every passage of the other."""
    cases = [_prepare(_with_one_spelling(question), judge, embedder) for question in questions]
    hearings = [case for case in cases if isinstance(case, _Hearing)]
    # One claim of each at a time: the first that fails spares the judge the rest.
    turn, undecided = 0, hearings
    while undecided := [each for each in undecided if turn < len(each.claims) and not each.lost]:
        answers = judge.probabilities([each.claims[turn] for each in undecided]).tolist()
        for hearing, (entailment, _, contradiction) in zip(undecided, answers, strict=True):
            hearing.entailment = min(hearing.entailment, entailment)
            hearing.contradiction = max(hearing.contradiction, contradiction)
        turn += 1

    appeals = [
        each for each in hearings if each.appeal and max(each.entailment, each.contradiction) < 0.5
    ]
    whole = judge.probabilities([claim for each in appeals for claim in each.appeal])
    for hearing, chances in zip(appeals, whole[:, 0].reshape(-1, 2), strict=True):
        hearing.entailment = max(hearing.entailment, float(chances.min()))

    closeness = iter(passage_cosines([each.question for each in hearings], embedder))
    decisions = []
    for case in cases:
        if isinstance(case, Decision):
            decisions.append(case)
        elif (decision := _conclude(case, next(closeness))).matters:
            decisions.append(decision)
        else:
            decisions.append(_unrelated_word(case.question, judge, embedder) or decision)
    return decisions


def _unrelated_word(question: TextQuestion, judge: Judge, embedder: Embedder) -> Decision | None:
    """In a phrase the judge overlooks a foreign word, so it is asked about the word alone."""
    pair = facts.replaced_word(question.left, question.right)
    if (
        pair
        and judge.english_only
        and cosines([pair], embedder)[0] < _RELATED_COSINE
        and both_ways([pair], judge)[0] < _SYNONYM_LOG_ODDS
    ):
        return UNREAD._replace(reason=f"another word ({' / '.join(sorted(pair))})")
    return None


def _with_one_spelling(question: TextQuestion) -> TextQuestion:
    """The judge can't reckon, and takes `two weeks` and `14 days` for a contradiction."""
    right = question.right
    for own, other in wording(question.left, right).equal_measures:
        pattern = r"[\s-]*".join(re.escape(token.raw) for token in own)
        spelling = " ".join(token.raw for token in other)
        if found := re.search(rf"(?<![\w.,]){pattern}(?!\w)", right):
            right = right[: found.start()] + spelling + right[found.end() :]
    return question._replace(right=right)


def _prepare(question: TextQuestion, judge: Judge, embedder: Embedder) -> _Hearing | Decision:
    left, right, topic = question
    words = wording(left, right)
    edit = facts.edit_of(words)
    if not judge.reads(edit.unshared) or (
        judge.english_only and not is_latin(edit.unshared or left)
    ):
        return UNREAD
    foreign = judge.english_only and facts.looks_foreign(words)
    if foreign and (not edit.is_thorough or edit.negations_differ):
        return FOREIGN
    if edit.is_small and facts.names_differ(words, edit):
        return _ANOTHER_NAME
    if is_clipped(edit, embedder):
        return ABBREVIATION

    lefts, rights = differing_passages(left, right)
    if not lefts and not rights:
        return Decision(0.95, "reworded", "the same sentences in another order")
    of_left = _claims(lefts, rights or passages(right), embedder)
    of_right = _claims(rights, lefts or passages(left), embedder)
    claims = [*of_left, *of_right] if len(edit.left) >= len(edit.right) else [*of_right, *of_left]
    if max(len(words.left), len(words.right)) <= _LABEL_WORDS:
        # The judge was trained on sentences, and leans to "the same" for bare labels.
        frame = f"The {topic or 'answer'} is {{}}."
        claims = [
            (frame.format(a.rstrip(".")), frame.format(b.rstrip("."))) for a, b in claims
        ] + claims
    if not all(judge.fits(text) for claim in claims for text in claim):
        return UNREAD._replace(reason="they differ in a passage that is too long for the judge")

    reworded_throughout = edit.is_thorough and bool(lefts and rights)
    slight = bool(lefts and rights) and facts.is_slight_addition(words, edit)
    lenient = (reworded_throughout or slight) and not (foreign or facts.adds_a_name(words, edit))
    hearing = _Hearing(question, edit, claims, lenient)
    texts = " ".join(lefts), " ".join(rights)
    if reworded_throughout and len(claims) > 2 and all(map(judge.fits, texts)):
        hearing.appeal = [texts, (texts[1], texts[0])]
    return hearing


def _claims(hypotheses: list[str], evidence: list[str], embedder: Embedder) -> list[Claim]:
    """Each hypothesis with its premise: all the evidence or, if that is long, the nearest part."""
    if not hypotheses or fits_one_reading(evidence):
        return [(" ".join(evidence), hypothesis) for hypothesis in hypotheses]
    closeness = embedder.embed(hypotheses).astype(np.float64) @ embedder.embed(evidence).T
    claims = []
    for hypothesis, row in zip(hypotheses, closeness, strict=True):
        nearest = np.argsort(-row.round(6), kind="stable")[:2].tolist()
        both = [evidence[at] for at in sorted(nearest)]
        claims.append(
            (" ".join(both) if fits_one_reading(both) else evidence[nearest[0]], hypothesis)
        )
    return claims


def _conclude(hearing: _Hearing, cosine: float) -> Decision:
    evidence = (
        _ENTAILMENT_WEIGHT * _log_odds(hearing.entailment)
        - _CONTRADICTION_WEIGHT * _log_odds(hearing.contradiction)
        + _COSINE_WEIGHT * (cosine - _NEUTRAL_COSINE)
    )
    confidence = 1 / (1 + math.exp(-evidence))
    needed = (
        _EVIDENCE_WITH_ENTAILMENT if hearing.entailment >= 0.5 else _EVIDENCE_WITHOUT_ENTAILMENT
    )
    if not hearing.lost and evidence >= needed:
        return reworded(confidence)
    similarity = CHANGED_CEILING * confidence
    if hearing.contradiction >= 0.5:
        return Decision(similarity, "changed", "the judge finds a contradiction")
    if hearing.edit.is_one_sided:
        return Decision(similarity, "detail", "one text says more than the other")
    return Decision(similarity, "changed", "the judge can't confirm the same facts")


def _log_odds(chance: float) -> float:
    return math.log(max(chance, 1e-5) / max(1 - chance, 1e-5))
