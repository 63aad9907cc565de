"""Comparing two leaves by their type. What no type decides is left to the models."""

import re
from decimal import Decimal

from rapidfuzz.distance import Postfix, Prefix

from sted.metric.align.tree import Node
from sted.metric.decision import EQUAL, Decision, TextQuestion, changed, reformatted, same_if
from sted.metric.memo import for_a_short_text
from sted.metric.rules import Rule
from sted.metric.values.dates import compare_moments, read_moment, read_moment_loosely
from sted.metric.values.durations import read_duration
from sted.metric.values.identifiers import are_labels, compare_identifiers, same_identifier
from sted.metric.values.numbers import (
    EXACT_ENOUGH,
    as_decimal,
    bare_number,
    compare_numbers,
    foreign_numbers,
)
from sted.metric.values.standards import same_by_standard
from sted.metric.values.syntax import maths
from sted.metric.values.syntax.choices import compare_choices
from sted.metric.values.syntax.code import are_code, compare_code, hold_a_pattern, without_fence
from sted.metric.values.syntax.documents import without_markers
from sted.metric.values.texts import compare_wording
from sted.metric.values.tokens import normalize, tokenize
from sted.metric.values.units import currencies, same_quantity
from sted.metric.words import key_words

Keys = list[tuple[str, ...]]

_TRUTH = dict.fromkeys("true yes ja oui sí sì sim да 是 はい نعم".split(), True)
_TRUTH |= dict.fromkeys("false no nein non não nee нет 否 いいえ لا".split(), False)
_NO_ANSWER = re.compile(
    r"|n/a|unknown|unspecified|not[ _]available"
    r"|(?:not|none|no(?P<subject>(?: \w+){1,3}))[ _]"
    r"(?:specified|provided|reported|stated|mentioned|given)"
)
_PERCENT_WORDS = frozenset(["percent", "percentage", "pct", "%"])
_CONTEXT = 5000  # characters kept of what two long texts share at either end
_NOT_OF_A_MEASURE = frozenset("![]{}|")  # `5!`, `|5|`
_YEAR = re.compile(r"\b\d{4}\b")
_ACCOUNTING = re.compile(r"\(([$€£]?[\d.,]{1,30})\)")


def compare_leaves(left: Node, right: Node, rule: Rule, typed: bool) -> Decision | TextQuestion:
    """Decide two leaves by the cheapest sure test, or say what the models must be asked."""
    if left.type == right.type and left.value == right.value:
        return EQUAL
    if rule.exact:
        return changed("must match exactly")
    keys = sorted({key_words(left.key), key_words(right.key)})
    if left.type == right.type == "string":
        if not typed:
            return _question(left.value, right.value, keys)
        return _strings(min(left.value, right.value), max(left.value, right.value), keys, rule)
    if left.type == right.type:
        if left.type == "number" and rule.type != "identifier":
            return compare_numbers(left.value, right.value, rule)
        return changed("the opposite" if left.type == "boolean" else "another identifier")

    text, other = (left, right) if left.type == "string" else (right, left)
    if typed and text.type == "string" and _spells(text.value, other, keys, rule):
        return Decision(1.0, "retyped", f"the same value, as a {other.type} and as a string")
    if "null" in (left.type, right.type):
        return changed("null against a value")
    if text.type == "string":
        return changed("another value")
    return changed("a boolean against a number")


def _strings(left: str, right: str, keys: Keys, rule: Rule) -> Decision | TextQuestion:
    may_be_an_answer = rule.type in (None, "number") and not hold_a_pattern(keys)
    if may_be_an_answer and (decision := _as_answers(left, right, keys, rule)):
        return decision
    if rule.type == "code" or (not rule.type and are_code(left, right, keys)):
        return compare_code(left, right, keys)
    one, other = sorted(map(_as_prose, (left, right)))
    return _texts(one, other, keys, rule)


@for_a_short_text
def _as_prose(text: str) -> str:
    return normalize(without_markers(without_fence(text)))


def _as_answers(left: str, right: str, keys: Keys, rule: Rule) -> Decision | TextQuestion | None:
    """Options' letters or, where either is LaTeX, the answers without the working before a box."""
    answers = [maths.boxed_answer(text) or text for text in (left, right)]
    is_boxed = answers != [left, right]
    if not (is_boxed or any(map(maths.is_latex, answers))):
        return compare_choices(left, right, _words_of(keys))
    one, other = sorted(normalize(maths.without_latex(answer)) for answer in answers)
    if not is_boxed and "\\" in one + other:
        return None  # a path, or more LaTeX than a short answer has
    if one == other or maths.same_value(one, other, known_as_maths=True):
        return reformatted("the same answer, written another way")
    if len(one) == 1 and one.lower() == other > "j":  # past the letters of options
        return changed("another variable")
    return compare_choices(one, other, _words_of(keys)) or _texts(one, other, keys, rule)


def _texts(left: str, right: str, keys: Keys, rule: Rule) -> Decision | TextQuestion:
    """Two normalized texts, in sorted order."""
    if left == right:
        return reformatted("the same text, but for spacing or Unicode form")
    if _say_nothing(left, right):
        return Decision(0.95, "reworded", "both say that there is no answer")
    if not left or not right:
        return changed("one is empty")
    if rule.type == "identifier":
        return same_if(same_identifier(left, right), "identifier")
    if rule.type != "text" and (decision := _by_type(left, right, keys, rule)):
        return decision
    left, right = _without_shared_ends(left, right)
    if decision := compare_wording(left, right, _words_of(keys)):
        return decision
    if rule.type in ("number", "date"):
        return same_if(False, rule.type)
    if rule.type != "text" and are_labels(left, right):
        return same_if(False, "identifier or label")
    return _question(left, right, keys)


def _say_nothing(left: str, right: str) -> bool:
    """`N/A` and `no date given`, but not `no fever reported` and `no cough reported`."""
    one = _NO_ANSWER.fullmatch(left.casefold().removesuffix("."))
    other = one and _NO_ANSWER.fullmatch(right.casefold().removesuffix("."))
    return bool(one and other and len({one["subject"], other["subject"]} - {None}) < 2)


def _without_shared_ends(left: str, right: str) -> tuple[str, str]:
    start = max(Prefix.similarity(left, right) - _CONTEXT, 0)
    end = max(Postfix.similarity(left[start + _CONTEXT :], right[start + _CONTEXT :]) - _CONTEXT, 0)
    return left[start : len(left) - end], right[start : len(right) - end]


def _by_type(left: str, right: str, keys: Keys, rule: Rule) -> Decision | None:
    moments = [read_moment(left), read_moment(right)]
    if any(moments) or rule.type == "date" or (_YEAR.search(left) and _YEAR.search(right)):
        first, second = (
            moments[0] or read_moment_loosely(left),
            moments[1] or read_moment_loosely(right),
        )
        if first and second:
            return compare_moments(first, second)
    if rule.type is None and (decision := compare_identifiers(left, right, keys)):
        return decision
    one, other = _measure(left), _measure(right)
    if one and other and (not one[1] or not other[1] or one[1] == other[1]):
        return _compare_measures(one, other, keys, rule)
    seconds = read_duration(left), read_duration(right)
    if seconds[0] is not None and seconds[1] is not None:
        return same_if(seconds[0] == seconds[1], "duration")
    if (same := same_by_standard(left, right)) is not None:
        return same_if(same, "name")
    if maths.same_value(left, right, known_as_maths=False):
        return same_if(True, "number")
    return maths.compare_formulas(left, right)


def _spells(text: str, other: Node, keys: Keys, rule: Rule) -> bool:
    """Whether `text` is a way to write the number, boolean or null in `other`."""
    known_as_maths = maths.is_latex(text)
    text = normalize(maths.without_latex(maths.boxed_answer(text) or text))
    if other.type == "null":
        return text.casefold() == "null"
    if other.type == "boolean":
        return _TRUTH.get(text.casefold()) is other.value
    if rule.type == "identifier" or ("version",) in [words[-1:] for words in keys]:
        return text == str(other.value)
    if maths.same_value(text, str(other.value), known_as_maths=known_as_maths):
        return True
    measure = _measure(text)
    if measure is None:
        return (
            text.isalpha() and len(text) < 40 and str(other.value) in foreign_numbers(text.lower())
        )
    return not _compare_measures(measure, (as_decimal(other.value), ""), keys, rule).matters


@for_a_short_text
def _measure(text: str) -> tuple[Decimal, str] | None:
    """The number that is the whole of `text`, with its unit or currency, if any."""
    if len(text) > 1000:
        return None
    if (number := bare_number(text)) is not None:
        return number, ""
    if bracketed := _ACCOUNTING.fullmatch(text):
        text = f"-{bracketed[1]}"
    tokens = tokenize(text) if len(text) < 100 else ()
    if not 0 < len(tokens) <= 2 or not isinstance(tokens[0].value, Decimal):
        return None
    if not _NOT_OF_A_MEASURE.isdisjoint(tokens[0].marks):
        return None
    if len(tokens) == 1:
        return tokens[0].value, ""
    return (tokens[0].value, tokens[1].raw) if tokens[1].value is None else None


def _compare_measures(
    left: tuple[Decimal, str], right: tuple[Decimal, str], keys: Keys, rule: Rule
) -> Decision:
    """Two measures with the same unit, or with a unit on one side only."""
    (bare, _), (number, unit) = sorted((left, right), key=lambda measure: measure[1])
    decision = compare_numbers(bare, number, rule)
    if left[1] == right[1] or currencies(unit):
        return decision
    words = _words_of(keys)
    if unit == "%":
        if not decision.matters or words & _PERCENT_WORDS:
            # Without the key's help, 0.5 may mean a half or half a percent.
            return decision if words & _PERCENT_WORDS or abs(bare) > 1 else same_if(False, "number")
        return compare_numbers(bare, number.scaleb(-2, EXACT_ENOUGH), rule)
    if decision.matters or unit.casefold().removesuffix("s") in {
        w.removesuffix("s") for w in words
    }:
        return decision
    if any(same_quantity(bare, key[-1], number, unit) for key in keys if key):
        return decision
    return Decision(0.0, "detail", f"only one gives a unit ({unit})")


def _words_of(keys: Keys) -> set[str]:
    return {word for key in keys for word in key}


def _question(left: str, right: str, keys: Keys) -> TextQuestion:
    left, right = sorted((left, right))
    return TextQuestion(left, right, " ".join(word for word in keys[0] if word.isalpha()))
