"""Stickler's choice of a comparator, a threshold and a weight from a field's type and name."""

import re
from typing import NamedTuple

from sted.accuracy import comparators
from sted.metric.declared.plan import Judging


class NameRow(NamedTuple):
    tokens: str
    fits: tuple[str, ...]
    judging: Judging
    weight: float


LEVENSHTEIN = comparators.LevenshteinComparator()
_EXACT = Judging(comparators.ExactComparator(), 1.0)
_EQUAL_NUMBER = Judging(comparators.NumericComparator(), 1.0)
_NEAR_NUMBER = Judging(comparators.NumericComparator(relative_tolerance=0.001), 0.95)
_SAME_DAY = Judging(comparators.DateComparator(), 0.95)
_ANLS = comparators.ANLSStarComparator()

_BY_TYPE = {
    "int": _EQUAL_NUMBER,
    "Decimal": _EQUAL_NUMBER,
    "float": _NEAR_NUMBER,
    "date": _SAME_DAY,
    "datetime": Judging(comparators.DateComparator(tolerance=1 / (24 * 60)), 0.95),
    "str": Judging(LEVENSHTEIN, 0.7),
}
_TEXT, _NUMBER = ("str",), ("int", "float", "Decimal")
_BY_NAME = (
    NameRow("phone", _TEXT, Judging(comparators.PhoneComparator(), 1.0), 1.5),
    NameRow("zip postal postcode", _TEXT, _EXACT, 1.5),
    NameRow("id uuid guid sku code ref isbn ssn", _TEXT + _NUMBER, _EXACT, 3.0),
    NameRow(
        "email url uri", _TEXT, Judging(comparators.ExactComparator(case_sensitive=False), 1.0), 1.5
    ),
    NameRow(
        "amount price total subtotal cost balance fee tax salary revenue",
        _NUMBER,
        _NEAR_NUMBER,
        2.5,
    ),
    NameRow("quantity qty count units", _NUMBER, _EQUAL_NUMBER, 1.2),
    NameRow(
        "date dob expiry expires created updated issued due birthdate",
        ("date", "datetime"),
        _SAME_DAY,
        1.5,
    ),
    NameRow(
        "name customer vendor company contact author recipient",
        _TEXT,
        Judging(LEVENSHTEIN, 0.85),
        1.5,
    ),
    NameRow(
        "address addr street city location",
        _TEXT,
        Judging(comparators.FuzzyComparator("token_sort_ratio"), 0.8),
        1.5,
    ),
    NameRow(
        "description desc summary note comment remarks memo body text",
        _TEXT,
        Judging(comparators.FuzzyComparator("token_set_ratio"), 0.6, clips=False),
        0.3,
    ),
)
_TOKEN_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")


def by_type(kind: str, match_threshold: float) -> Judging:
    if kind == "dict":
        return Judging(_ANLS, match_threshold, clips=False)
    return _BY_TYPE.get(kind, _EXACT)


def by_name(name: str, kind: str) -> NameRow | None:
    """The first row that shares a token with the name, provided that it fits the type."""
    tokens = {
        token.lower().removesuffix(ending)
        for token in _TOKEN_BREAK.split(name)
        for ending in ("", "s", "es")
    }
    row = next((row for row in _BY_NAME if tokens.intersection(row.tokens.split())), None)
    return row if row and kind in row.fits else None
