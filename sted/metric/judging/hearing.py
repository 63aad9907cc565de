"""Putting two texts' claims to the judge, and no more of them than the verdict needs."""

import math
import re
from collections.abc import Generator, Sequence
from statistics import fmean
from typing import NamedTuple

from sted.metric.judging.edits import Edit
from sted.metric.judging.passages import Claim, claims_of
from sted.metric.judging.weighing import Signs
from sted.models.judge import Judge

# Past these chances no further answer would turn the verdict.
_HOPELESS, _SURE_CONTRADICTION = 0.01, 0.9
_LEAST_CHANCE = 1e-3
# Few labelled rewordings go past these, so the weights say nothing beyond.
_MOST_CLAIMS, _MOST_CHARACTERS = 8, 100
_USUAL_CHARACTERS = 50


class Answer(NamedTuple):
    """The judge's chances for a claim, or the worst over several."""

    entailment: float
    contradiction: float


class Hearing(NamedTuple):
    """How far the text with more words of its own supports the other, and each the other.

    Attributes:
        weakest: The passage that found the least support.
        contradicts: A passage and its counterpart contradict each other, read either way.
    """

    of_shorter: Answer
    of_both: Answer
    claims: list[Claim]
    weakest: str
    contradicts: bool

    @property
    def signs(self) -> Signs:
        lengths = [len(claim.hypothesis) for claim in self.claims] or [_USUAL_CHARACTERS]
        return {
            "entailment": log_odds(self.of_both.entailment),
            "contradiction": log_odds(self.of_both.contradiction),
            # The worst of many answers is worse by chance, and a long claim hides more.
            "claims": math.log(min(len(lengths), _MOST_CLAIMS)),
            "length": math.log(min(fmean(lengths), _MOST_CHARACTERS) / _USUAL_CHARACTERS),
        }


# Yields a premise and a hypothesis, and is sent the judge's answer.
_Questioning = Generator[tuple[str, str], Answer, Hearing]


def hear(cases: Sequence[tuple[Edit, str]], judge: Judge) -> list[Hearing | None]:
    """Hear each edit, with its field's topic; None where a passage is too long for the judge.

    Each round puts one claim of every open case to the judge, as one batch.
    """
    hearings: list[Hearing | None] = [None] * len(cases)
    open_cases = [_question(*case, judge) for case in cases]
    answers: dict[int, Answer | None] = dict.fromkeys(range(len(cases)))
    while answers:
        asked = {}
        for at, answer in answers.items():
            try:
                pair = open_cases[at].send(answer) if answer else next(open_cases[at])
            except StopIteration as end:
                hearings[at] = end.value
            else:
                if judge.fits(*pair):
                    asked[at] = pair
        rows = judge.probabilities(list(asked.values())).tolist()
        answers = {at: Answer(row[0], row[2]) for at, row in zip(asked, rows, strict=True)}
    return hearings


def log_odds(chance: float) -> float:
    return math.log(max(chance, _LEAST_CHANCE) / max(1 - chance, _LEAST_CHANCE))


def _question(edit: Edit, topic: str, judge: Judge) -> _Questioning:
    shorter, longer = edit.left_text, _with_left_spellings(edit)
    if len(edit.left) > len(edit.right):
        shorter, longer = longer, shorter
    first, second = claims_of(shorter, longer), claims_of(longer, shorter)
    if edit.is_label and judge.english_only:
        # The judge was trained on sentences, and leans to "the same" for bare labels.
        one, other = (
            f"The {topic or 'answer'} is {text.rstrip('.')}." for text in (shorter, longer)
        )
        first, second = [Claim(one, other), *first], [Claim(other, one), *second]

    # A contradiction shows from either side, so only one side's claims need all be read.
    heard: dict[Claim, Answer] = {}
    for claim in first:
        if _worst(heard).contradiction < _SURE_CONTRADICTION:
            heard[claim] = yield from _answer(claim)
    of_shorter = _worst(heard)
    for claim in second:
        if _worst(heard).entailment > _HOPELESS:
            heard[claim] = yield from _answer(claim)

    contradicts = _worst(heard).contradiction >= 0.5
    if contradicts and not edit.is_small:
        # The judge also finds contradictions in long passages that only tell of other things.
        claim = max(heard, key=lambda each: heard[each].contradiction)
        back = yield claim.hypothesis, claim.premise
        contradicts = back.contradiction >= 0.5
    weakest = min(heard, key=lambda each: heard[each].entailment).hypothesis if heard else ""
    return Hearing(of_shorter, _worst(heard), first + second, weakest, contradicts)


def _worst(heard: dict[Claim, Answer]) -> Answer:
    return Answer(
        min((answer.entailment for answer in heard.values()), default=1.0),
        max((answer.contradiction for answer in heard.values()), default=0.0),
    )


def _answer(claim: Claim) -> Generator[tuple[str, str], Answer, Answer]:
    answer = yield claim.premise, claim.hypothesis
    if claim.wider and answer.entailment < 0.5:
        return (yield claim.wider, claim.hypothesis)
    return answer


def _with_left_spellings(edit: Edit) -> str:
    """The right text. The judge can't reckon, and takes `two weeks` and `14 days` to conflict."""
    right = edit.right_text
    for own, other in edit.words.equal_measures:
        pattern = r"[\s-]*".join(re.escape(token.raw) for token in own)
        spelling = " ".join(token.raw for token in other)
        if found := re.search(rf"(?<![\w.,]){pattern}(?!\w)", right):
            right = right[: found.start()] + spelling + right[found.end() :]
    return right
