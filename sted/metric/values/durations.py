"""Lengths of time given in several units, such as `1h 30m`, `PT90M` or `an hour and a half`."""

import re
from decimal import Decimal

from sted.metric.memo import for_a_short_text

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_UNIT = r"w(?:eeks?|ks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
_PART = re.compile(rf"({_NUMBER})\s?({_UNIT})(?![a-z])")
_ISO = re.compile(rf"p(?:\d+w)?(?:\d+d)?(?:t(?:{_NUMBER}[hms]){{1,3}})?")
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)")
_PHRASES = {
    "half an hour": "30 min",
    "an hour and a half": "90 min",
    "one and a half hours": "90 min",
    "an hour": "1 h",
}


@for_a_short_text
def read_duration(text: str) -> Decimal | None:
    """The seconds in a duration that is the whole of `text`; months and years have no length."""
    if len(text) > 60 or re.fullmatch(rf"{_NUMBER}(?:\s?M|\sm)", text):  # millions, metres
        return None
    text = _PHRASES.get(text.lower(), text.lower())
    if _ISO.fullmatch(text):
        text = text[1:].replace("t", " ")
    text = _CLOCK.sub(r"\1h \2m \3s", text)
    text = re.sub(r"(?<=h)(\s?[0-5]\d)$", r"\1m", text)  # `1h30`
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text).replace("and", "").strip(" ,."):
        return None
    return sum((Decimal(number) * _SECONDS[unit[0]] for number, unit in parts), Decimal())
