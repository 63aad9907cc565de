"""From the features that a log's prompts show to rules, and to fixes of the prompt or schema.

No gain is estimated here: `suggest` measures a rule's, by scoring the log again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sted import phrases
from sted.agreement.advice.features import Feature, features_of
from sted.agreement.labels import FEW_RARE, is_word
from sted.agreement.tables import MOST_FIELDS, PromptTables, ScoredGroup
from sted.agreement.values import folded, overlap
from sted.report.schema.advice import LabelField, Suggestion

_MOST_RULES, _MOST_FIXES, _MOST_SETS = 20, 5, 5
_DOUBTFUL = "its values can't show that the difference is harmless"


class _Remedy(NamedTuple):
    """What a kind of feature calls for.

    Attributes:
        option: The rule's; None for a fix.
        seen, varied: The least share that must show it, of the prompts that have the field and of
            those in which it varies.
    """

    evidence: str
    option: str | None = None
    seen: float = 0.0
    varied: float = 0.0


_JITTERS = "only jitters in {prompts}, such as from {example}"
# In the order in which they are suggested: no other rule shows its worth until the ids are gone.
_REMEDIES = {
    "id": _Remedy("new in every run of {prompts}, such as {example}", "ignore", seen=0.9),
    "null_or_absent": _Remedy("null or left out by turns in {prompts}", "null_as_missing"),
    "jitter": _Remedy(_JITTERS, "tolerance", varied=0.75),
    "relative_jitter": _Remedy(_JITTERS, "relative_tolerance", 0.5, 0.75),
    "number_set": _Remedy("changes order in {prompts}, as in {example}", "unordered", varied=0.5),
    "key": _Remedy("tells the items apart in {prompts}, as in {example}", "key", varied=0.75),
    "optional_key": _Remedy("comes and goes in {prompts}: require it, even if it is null"),
    "type_flip": _Remedy("is {example} by turns in {prompts}: give it one type in the schema"),
}
_HARMLESS = ("key", "optional_key", "type_flip")  # the others' rules let a difference pass


def suggestions_of(
    group: ScoredGroup, labels: Mapping[str, LabelField], differing: Iterable[str]
) -> list[Suggestion]:
    """A report's suggestions: those for fields whose facts do differ, with no rule tried."""
    return [
        each
        for each in candidates([group], labels.values())
        if each.kind == "cut_off" or any(overlap(each.path, path) for path in differing)
        if each.kind != "enum" or _strays_matter(labels[each.path])
    ]


def _strays_matter(labels: LabelField) -> bool:
    """An enum stops no flip between usual labels, so rare ones must be in a fair part of them."""
    return 2 * sum(labels.shares[name] for name in labels.rare) >= 0.25 * (1 - labels.agreement)


def candidates(groups: Sequence[ScoredGroup], labels: Iterable[LabelField]) -> list[Suggestion]:
    """The rules that the log supports, and then the fixes that most prompts need."""
    of_labels = sorted(_of_labels(labels), key=lambda each: -each.n_prompts)
    found = list(_of_features(groups))
    ignored = {x.path for x in found if x.kind == "id" and not x.withheld}
    rules = [x for x in found if x.rule and (x.kind == "id" or x.path not in ignored)]
    rules += [each for each in of_labels if each.rule][:_MOST_SETS]
    paths = [each.path for each in rules]  # a file has one line for each
    rules = sorted(rules[:_MOST_RULES], key=lambda each: paths.index(each.path))
    fixes = sorted((x for x in found if not x.rule), key=lambda each: -each.n_prompts)
    enums = [each for each in of_labels if not each.rule]
    return [*rules, *_of_cut_offs(groups), *fixes[:_MOST_FIXES], *enums[:_MOST_FIXES]]


def _of_features(groups: Sequence[ScoredGroup]) -> Iterator[Suggestion]:
    """A suggestion for each field and kind of feature that enough prompts show."""
    seen, varied, shown = Counter[str](), Counter[str](), Counter[tuple[str, str, str]]()
    largest: dict[tuple[str, str, str], Feature] = {}
    for prompt in (each for group in groups for each in group.prompts()):
        paths = {field.path for field in prompt.values}
        seen.update(paths if len(seen) < MOST_FIELDS else paths & seen.keys())
        features = {path: some for path, some in _features(prompt).items() if path in seen}
        varied.update(features.keys())
        # A rule on one key is no rule on another, while a tolerance serves all smaller gaps.
        found = [
            ((path, x.kind, x.setting if x.kind == "key" else ""), x)
            for path, some in features.items()
            for x in some
        ]
        shown.update({key for key, _ in found})
        for key, feature in found:
            largest[key] = max(largest.get(key, feature), feature)
    for key in sorted(shown, key=lambda key: (list(_REMEDIES).index(key[1]), -shown[key], key)):
        path, feature, remedy = key[0], largest[key], _REMEDIES[key[1]]
        if shown[key] >= max(remedy.seen * seen[path], remedy.varied * varied[path]):
            prompts = phrases.count(shown[key], "prompt")
            yield Suggestion(
                kind=feature.kind,
                path=path,
                rule={remedy.option: feature.setting} if remedy.option else None,
                evidence=remedy.evidence.format(prompts=prompts, example=feature.example),
                n_prompts=shown[key],
                withheld=_DOUBTFUL if feature.doubtful else None,
            )


def _features(prompt: PromptTables) -> dict[str, list[Feature]]:
    """For each field that varies. A difference needs leave to pass only if the facts differ."""
    differing = [path for path, each in prompt.shares.items() if each.differs]
    found: dict[str, list[Feature]] = defaultdict(list)
    for field in prompt.values if prompt.shares else ():
        if len(field.versions) > 1 or field.absent:
            found[field.path] += [
                each
                for each in features_of(field, prompt.prompt.text)
                if each.kind in _HARMLESS or any(overlap(field.path, x) for x in differing)
            ]
    return found


def _of_cut_offs(groups: Sequence[ScoredGroup]) -> Iterator[Suggestion]:
    failing = (x for x in groups if x.total("n_valid") < x.total("n_answered"))
    counts: list[int] = []
    for tables in (each for group in failing for each in group.tables()):
        failed = tables.failed[["prompt", "failure"]].tolist()
        counts += Counter([at for at, failure in failed if failure.kind == "cut_off"]).values()
    if counts:
        runs = f"{phrases.count(sum(counts), 'run')} in {phrases.count(len(counts), 'prompt')}"
        why = f"{runs} stopped short: raise the token limit, or ask for less"
        yield Suggestion(kind="cut_off", path="", rule=None, evidence=why, n_prompts=len(counts))


def _of_labels(labels: Iterable[LabelField]) -> Iterator[Suggestion]:
    """For labels that no schema declares: a rule if they flip, and a fix if they stray."""
    by_path = defaultdict(list)  # with a field for each group
    for each in labels:
        words = [x for x in each.shares if is_word(x) and x not in ("true", "false")]
        if not each.declared and len(words) > 1 and not all(map(str.isdecimal, words)):
            by_path[each.path].append(each)
    for path, fields in by_path.items():
        names = [x for each in fields for x in each.shares if is_word(x) and x not in each.rare]
        members = sorted({folded(name): name for name in reversed(names)}.values())
        usual = {*names, None}  # in a list, a label may flip with none
        flipping = [x for x in fields if any({y.left, y.right} <= usual for y in x.flips)]
        if len(members) > 1 and (n := sum(each.n_flipped for each in flipping)):
            flips = f"{len(members)} labels recur and flip in {phrases.count(n, 'prompt')}"
            why, rule = f"{flips}; an enum keeps them apart", {"enum": members}
            yield Suggestion(kind="closed_set", path=path, rule=rule, evidence=why, n_prompts=n)
        # A few rare labels may belong to the set; many are the model's own.
        strays = [some[0] for each in fields for some in each.spellings.values()]
        strays += [name for each in fields if len(each.rare) > FEW_RARE for name in each.rare]
        if some := " and ".join([phrases.value(x, 28) for x in dict.fromkeys(strays)][:2]):
            has = f"has {phrases.count(len(members), 'usual label')}, and others such as {some}"
            why, n = f"{has}: make it an enum in the schema", sum(x.n_prompts for x in fields)
            yield Suggestion(kind="enum", path=path, rule=None, evidence=why, n_prompts=n)
