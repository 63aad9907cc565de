"""Standard short names: of countries, states, currencies, languages, months and weekdays."""

from sted.metric.memo import looked_up_in


def same_by_standard(left: str, right: str) -> bool | None:
    """Whether a code stands for a name, as `WI` does for `Wisconsin`; None if the name has none."""
    short, long = sorted((left.replace(".", ""), right.replace(".", "")), key=len)
    if len(short) > 4 or not short.isalpha() or not (short.isupper() or long[:1].isupper()):
        return None
    short, long = short.casefold(), long.casefold()
    codes = _codes()
    if long not in codes:
        return None
    if short in codes[long]:
        return True
    # `MI` looks short for `Minnesota`, and is Michigan.
    return False if any(short in others for others in codes.values()) else None


@looked_up_in("babel", "pycountry")
def _codes() -> dict[str, list[str]]:
    import pycountry
    from babel import Locale

    english = Locale("en")
    codes: dict[str, set[str]] = {}

    def add(name: str, *short: str) -> None:
        codes.setdefault(name.casefold(), set()).update(code.casefold() for code in short)

    for country in pycountry.countries:
        both = (country.alpha_2, country.alpha_3, *(["UK"] if country.alpha_2 == "GB" else []))
        names = [getattr(country, field, "") for field in ("name", "official_name", "common_name")]
        for name in filter(None, [*names, english.territories.get(country.alpha_2), both[1]]):
            add(name, *both)
    for country_code in ("US", "CA", "AU", "BR"):  # where people write states as codes
        for state in pycountry.subdivisions.get(country_code=country_code):
            add(state.name, state.code.partition("-")[2])
    for code, name in english.currencies.items():
        add(name, code)
        add(f"{name}s", code)
    for code, name in english.languages.items():
        if len(code) == 2:
            add(name, code)
    for names in (english.months["format"], english.days["format"]):
        for number, name in names["wide"].items():
            add(name, names["abbreviated"][number])
    for name in ("September", "Tuesday", "Thursday"):
        add(name, name[:4])
    return {name: sorted(short) for name, short in codes.items()}
