"""JSON5 and Python literals, respelled as JSON token by token.

One decoder then reads all three, so numbers, duplicate keys and limits are treated alike, in
linear time. Nothing is added: a missing comma, quote or bracket stays missing.
"""

import json
import re

_COMMENT = r"//[^\n\r\u2028\u2029]*+|\#[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_GAP = rf"(?>[\s\ufeff]++|{_COMMENT})*+"
_TOKEN = re.compile(
    rf"""
    (?P<string> u?"(?:[^"\\\n]++|\\\r\n|\\(?s:.))*+"? | u?'(?:[^'\\\n]++|\\\r\n|\\(?s:.))*+'? )
  | (?P<gap> (?>[\s\ufeff]++|{_COMMENT})++ )
  | (?P<opener> [\[{{(] (?P<comma_first>{_GAP},)? )
  | (?P<closer> (?P<comma_last>,{_GAP})? [\]}})] )
  | (?P<word> [\w$.+-]++ ) (?=(?P<colon>{_GAP}:)?)
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])(0|[1-9][0-9]*+)?+(\.[0-9]*+)?+([eE][+-]?[0-9]++)?")
_HEX = re.compile(r"[+-]?0[xX][0-9a-fA-F]{1,1000}")
_NAME = re.compile(r"(?!\d)[\w$]+|-?[0-9]+(?:\.[0-9]+)?")
_ESCAPE = re.compile(
    r'\\(?:x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|\r\n|(?s:.))|["\0-\t\v-\x1f]'
)
_ESCAPES = {"'": "'", "v": "\\u000b", "0": "\\u0000"} | dict.fromkeys(
    ["\n", "\r", "\r\n", "\u2028", "\u2029"], ""
)
_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "NaN", "+NaN": "NaN"} | {
    "-NaN": "NaN",
    "inf": "Infinity",
    "+Infinity": "Infinity",
    "-inf": "-Infinity",
}


def respell(text: str) -> str:
    """The JSON spelling of a JSON5 or Python literal; other text stays invalid."""
    opened: list[str] = []

    def token(match: re.Match[str]) -> str:
        if match["string"]:
            return _string(match["string"].removeprefix("u"), last=match.end() == len(text))
        if match["word"]:
            return _key(match["word"]) if match["colon"] else _word(match["word"])
        if match["opener"]:
            opened.append(match[0][0])
            return ("{" if opened[-1] == "{" else "[") + (",," if match["comma_first"] else "")
        if match["closer"]:
            pair = (opened.pop() if opened else "") + match[0][-1]
            return {"()": "]", "[]": "]", "{}": "}"}.get(pair, "?")
        return " "

    return _TOKEN.sub(token, text)


def _string(text: str, last: bool) -> str:
    quote, body = text[0], text[1:]
    unquoted = body.removesuffix(quote)
    backslashes = len(unquoted) - len(unquoted.rstrip("\\"))
    if unquoted == body or backslashes % 2:
        return '"' if last else "?"  # cut off, or broken by a line's end
    return '"' + _ESCAPE.sub(_escape, unquoted) + '"'


def _escape(match: re.Match[str]) -> str:
    text = match[0]
    if len(text) == 1:
        return json.dumps(text)[1:-1]
    if len(text) > 3:
        return json.dumps(chr(int(text[2:], 16)), ensure_ascii=False)[1:-1]
    # JSON5 and Python read any other escape, such as \d, differently; so it stays an error.
    return _ESCAPES.get(text[1:], text)


def _key(word: str) -> str:
    return f'"{word}"' if _NAME.fullmatch(word) else word


def _word(word: str) -> str:
    if number := _NUMBER.fullmatch(word):
        sign, whole, fraction, exponent = number.groups("")
        return sign.strip("+") + (whole or "0") + (".0" if fraction == "." else fraction) + exponent
    return str(int(word, 16)) if _HEX.fullmatch(word) else _WORDS.get(word, word)
