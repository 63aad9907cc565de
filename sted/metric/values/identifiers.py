"""Values in which every character counts: ids, addresses, versions and phone numbers."""

import re
from urllib.parse import unquote, urlsplit

from sted.metric.decision import Decision, same_if

EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
URL = r"(?:[a-zA-Z][a-zA-Z0-9+]{1,15}://|www\.)\S+"
_EMAIL = re.compile(rf"(?:mailto:)?({EMAIL})")
_URL = re.compile(URL)
_VERSION = re.compile(r"[vV]\d+(?:\.\d+)+\S*|\d+(?:\.\d+){2,}\S*")
_PATH = re.compile(
    r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.\-/\\]*\w/?|[\w\-./]{2,255}\.[a-z][a-z0-9]{1,4}"
)
_HEX = re.compile(r"(?:#|0x)?[0-9a-f]+(?:[-:][0-9a-f]+)*", re.IGNORECASE)
_PHONE = re.compile(r"\+?\(?\d[\d\s().\-/]{5,22}\d")
_SLUG = re.compile(r"[a-z]{3,}(?:[_-][a-z0-9]+)+")
_LETTERS_ONLY = re.compile(r"[A-Z_\- ]+|[a-z_\- ]+|[A-Z][a-z]+")

# `top_up_failed`, `topUpFailed`, `billing.refund`, `top-up-failed` and `FAILED`
_LABEL = re.compile(
    r"[^\W_]+(?:(?:_+|::)[^\W_]+)+|[a-z]+(?:[A-Z][a-z]+)+|[a-z]{2,}(?:\.[a-z]{2,})+"
    r"|[a-z]+(?:-[a-z]+){2,}|[A-Z]{4,}"
)
_PLURAL = re.compile(r"s(?=_|$)")

# The last word of a key that holds an identifier.
_ID_WORDS = frozenset(
    "id uuid guid sku code ref reference isbn issn iban bic swift ssn vin doi zip zipcode postcode "
    "serial number no num slug plate version email url uri".split()
)
_CASE_SENSITIVE_WORDS = frozenset(
    "token hash sha checksum password secret path file filename username element smiles".split()
)
_PHONE_WORDS = frozenset("phone telephone tel mobile fax cell".split())


def compare_identifiers(left: str, right: str, keys: list[tuple[str, ...]]) -> Decision | None:
    """Decide two strings if their shape, or the words of their keys, mark them as identifiers."""
    if (first := _EMAIL.fullmatch(left)) and (second := _EMAIL.fullmatch(right)):
        return same_if(first[1].casefold() == second[1].casefold(), "e-mail address")
    if _URL.fullmatch(left) and _URL.fullmatch(right):
        return same_if(_url_parts(left) == _url_parts(right), "URL")
    if _PHONE.fullmatch(left) and _PHONE.fullmatch(right):
        named = any(not _PHONE_WORDS.isdisjoint(words) for words in keys)
        if named or any(text[0] in "+(" and len(text) > 11 for text in (left, right)):
            return same_if(_same_phone(left, right), "phone number")

    heads = {words[-1].removesuffix("s") for words in keys if words}
    one_word = " " not in left and " " not in right
    if one_word and (
        "version" in heads or (_VERSION.fullmatch(left) and _VERSION.fullmatch(right))
    ):
        return same_if(left.lower().removeprefix("v") == right.lower().removeprefix("v"), "version")
    if one_word and (heads & _CASE_SENSITIVE_WORDS or all(map(_PATH.fullmatch, (left, right)))):
        return same_if(False, "identifier")
    if heads & _ID_WORDS and all(map(_could_be_identifier, (left, right))):
        return same_if(same_identifier(left, right), "identifier")
    return None


def are_labels(left: str, right: str) -> bool:
    """Whether two strings look like codes from one closed set, which no model should merge."""
    if " " in left or " " in right or not (left + right).isascii():
        return False
    if re.search(r"\d", left + right):
        return True
    if _PLURAL.sub("", left) == _PLURAL.sub("", right):
        return False
    looks = [bool(_LABEL.fullmatch(text)) for text in (left, right)]
    return all(looks) or (any(looks) and "_" in left + right)


def same_identifier(left: str, right: str) -> bool:
    """Equal but for spaces that group an unbroken form, and case where it can't carry meaning."""
    if " " not in left or " " not in right:
        left, right = left.replace(" ", ""), right.replace(" ", "")
    if left.removeprefix("#") == right.removeprefix("#"):
        return True
    if _SLUG.fullmatch(left) and _SLUG.fullmatch(right):
        return left.replace("_", "-") == right.replace("_", "-")
    caseless = all(_HEX.fullmatch(text) or _LETTERS_ONLY.fullmatch(text) for text in (left, right))
    return caseless and left.casefold() == right.casefold()


def _could_be_identifier(text: str) -> bool:
    """A key such as `reference` or `dress_code` may hold words after all."""
    return len(text) < 300 and (" " not in text or not re.search(r"[a-z]{3}", text))


def _url_parts(url: str) -> tuple[object, ...]:
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        port = None if (parts.scheme, parts.port) in (("http", 80), ("https", 443)) else parts.port
    except ValueError:
        return (url,)
    path = [unquote(segment) for segment in parts.path.removesuffix("/").split("/")]
    query = sorted(parts.query.split("&"), key=lambda pair: pair.partition("=")[0])
    return (
        parts.scheme,
        parts.username,
        parts.password,
        parts.hostname,
        port,
        path,
        query,
        parts.fragment,
    )


def _same_phone(left: str, right: str) -> bool:
    if re.sub(r"\D", "", left)[-4:] != re.sub(r"\D", "", right)[-4:]:
        return False  # only a number's start can be written in two ways
    import phonenumbers

    full = (phonenumbers.MatchType.EXACT_MATCH, phonenumbers.MatchType.NSN_MATCH)
    return phonenumbers.is_number_match(left, right) in full
