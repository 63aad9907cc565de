"""Two texts of the same words: whether their spelling, case and punctuation carry meaning."""

import calendar
import re
from decimal import Decimal

from sted.metric.decision import Decision, changed, reformatted
from sted.metric.values.measures import unify_measures
from sted.metric.values.numbers import foreign_numbers
from sted.metric.values.tokens import Token, tokenize
from sted.metric.values.units import same_quantity
from sted.metric.words import american

_SAME = reformatted("the same words and figures, written another way")
_OTHER_CASE = changed("another case, where case is meaning")
_OTHER_SIGN = changed("another sign")
_MAYBE_NEGATIVE = changed("one has an amount in brackets, which may make it negative")._replace(
    sure=False
)

_SHORT_FORMS = {name[:3]: name for name in (*calendar.day_name, *calendar.month_name[1:])}
# With its hyphen each of these is another word: to re-sign is not to resign.
_PARTED_BY_A_HYPHEN = frozenset(
    "coop react recall reclaim recoil recollect recount recover recreat refus reform relay releas "
    "remark repair replac represent repress reprov research resent reserv resid resign resolv "
    "resort restor restrain retir retreat return unioniz".split()
)
_ENDING = re.compile(r"(?:e?s|e?d|ing|ion|e)$")
_UNIT_WORDS = frozenset(["unit", "units", "uom"])
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_OPERATORS = {"+": "+", "*": "×", "/": "/", "^": "^"}  # as marks, where `*` only stresses a word
_SIGNS = frozenset([*"\\|[]{}", *_OPERATORS.values()])
_ANSWERS = ("no", "not", "yes")


def compare_wording(left: str, right: str, key_words: set[str]) -> Decision | None:
    """Decide two normalized texts if they hold the same words and figures in one order."""
    lefts, rights = list(tokenize(left)), list(tokenize(right))
    if not (lefts and rights):
        return changed("other characters")
    if unify_measures(lefts, rights)[1]:
        return None
    lefts, rights = _operators_as_marks(lefts), _operators_as_marks(rights)
    (lefts, joined), (rights, joined_too) = _unhyphened(lefts, rights), _unhyphened(rights, lefts)
    if len(lefts) != len(rights) or not all(map(_same_word, lefts, rights)):
        return None
    for word in sorted(joined ^ joined_too):
        if {word, _ENDING.sub("", word)} & _PARTED_BY_A_HYPHEN:
            return changed(f"a hyphen makes another word of {word}")
    pairs = list(zip(lefts, rights, strict=True))
    if _differ_in_a_token(left, right) or any(
        _are_other_units(*p, len(pairs), key_words) for p in pairs
    ):
        return _OTHER_CASE
    if decision := _compare_signs(pairs, is_one_word=" " not in left + right):
        return decision
    if any(
        _is_bracketed_amount(lefts, at) != _is_bracketed_amount(rights, at)
        for at in range(len(pairs))
    ):
        return _MAYBE_NEGATIVE
    is_cased = not any(text.isupper() or text.islower() for text in (left, right))
    return None if any(_is_doubtful(*pair, is_cased) for pair in pairs) else _SAME


def _operators_as_marks(tokens: list[Token]) -> list[Token]:
    found = tokens[:1]
    for token in tokens[1:]:
        if sign := _OPERATORS.get(token.text):
            found[-1] = found[-1]._replace(marks=found[-1].marks + sign + token.marks)
        else:
            found.append(token)
    return found


def _unhyphened(tokens: list[Token], others: list[Token]) -> tuple[list[Token], set[str]]:
    """`e-mail` as one word where the other text has `email`; also the words so joined."""
    words = {token.text for token in others if token.kind == "word"}
    found: list[Token] = []
    joined = set()
    for token in tokens:
        if found and found[-1].marks == "-" and (word := found[-1].text + token.text) in words:
            found[-1] = token._replace(text=word, raw=word)
            joined.add(word)
        else:
            found.append(token)
    return found, joined


def _same_word(one: Token, other: Token) -> bool:
    if one.text == other.text:
        return True
    if one.kind == other.kind == "word":
        return _spelling(one) == _spelling(other)
    word, number = (one, other) if one.kind == "word" else (other, one)
    return (
        word.kind == "word"
        and number.kind == "number"
        and number.text in foreign_numbers(word.text)
    )


def _spelling(word: Token) -> str:
    return american(_SHORT_FORMS.get(word.raw, word.text).lower())


def _differ_in_a_token(left: str, right: str) -> bool:
    """Whether a key or a short link's code, as `dQw4w9Wg`, has another case in the other text."""
    lefts, rights = (set(re.findall(r"[A-Za-z0-9]{3,}", text)) for text in (left, right))
    spellings = {word.lower(): word for word in sorted(rights - lefts)}
    for one in lefts - rights:
        other = spellings.get(one.lower())
        if other and not re.fullmatch(r"\d+[A-Za-z]{1,4}|(?:0x)?[0-9a-fA-F]+", one):
            if _is_scrambled(one) or _is_scrambled(other):
                return True
            if _is_mixed(one) and _is_mixed(other) and one[1:] != other[1:]:
                return True
    return False


def _is_mixed(word: str) -> bool:
    """Neither in small letters, nor in capitals, nor capitalised."""
    return word not in (word.lower(), word.upper(), word.capitalize())


def _is_scrambled(word: str) -> bool:
    segments = len(_SEGMENT.findall(word))
    return _is_mixed(word) and segments >= 4 and 6 <= len(word) < 3 * segments


def _are_other_units(one: Token, other: Token, length: int, key_words: set[str]) -> bool:
    """`mW` and `MW`; but `PT` is only `pt` shouted, and `Mat` is `mat`."""
    if one.raw == other.raw or one.raw.lower() != other.raw.lower():
        return False
    is_symbol = (
        key_words & _UNIT_WORDS
        or _is_mixed(one.raw)
        or _is_mixed(other.raw)
        or (length == 1 and len(one.raw) == 2 and (one.raw.istitle() or other.raw.istitle()))
    )
    return bool(is_symbol) and same_quantity(Decimal(1), one.raw, Decimal(1), other.raw) is False


def _compare_signs(pairs: list[tuple[Token, Token]], is_one_word: bool) -> Decision | None:
    """Punctuation beside a number or a variable is a sign."""
    has_operator = any(sign in token.marks for token, _ in pairs for sign in _OPERATORS.values())
    for at, (one, other) in enumerate(pairs):
        if differing := set(one.marks) ^ set(other.marks):
            operands = [_is_operand(token) for token, _ in pairs[at : at + 2]]
            is_minus = "-" in differing and [len(t.raw) for t, _ in pairs[at : at + 2]] == [1, 1]
            if (
                (differing & _SIGNS and (is_one_word or any(operands)))
                or (differing & set("()") and has_operator and any(operands))
                or (is_minus and (one.raw + pairs[at + 1][0].raw).islower())
            ):
                return _OTHER_SIGN
    return None


def _is_operand(token: Token) -> bool:
    return token.kind == "number" or (len(token.raw) == 1 and token.raw.isascii())


def _is_bracketed_amount(tokens: list[Token], at: int) -> bool:
    """A count or a year in brackets is an aside, and an area code is followed by more digits."""
    token, following = tokens[at], tokens[at + 1 : at + 2]
    is_amount = token.kind == "number" and not re.fullmatch(r"\d\d?|(?:19|20)\d\d", token.raw)
    if not (is_amount and at and "(" in tokens[at - 1].marks and ")" in token.marks):
        return False
    return not (following and following[0].kind == "number")


def _is_doubtful(one: Token, other: Token, is_cased: bool) -> bool:
    """What only a reader can weigh: a question mark, `No, refund`, `US` against `us`."""
    differing = set(one.marks) ^ set(other.marks)
    if differing & {"?", *_SIGNS} or ("," in differing and one.text in _ANSWERS):
        return True
    short, long = sorted((one.raw, other.raw))
    return (
        is_cased
        and len(short) > 1
        and short != long
        and (short.lower(), long.upper()) == (long, short)
    )
