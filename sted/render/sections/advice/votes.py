"""How runs spread over answers, what a vote buys, and when agreement can be trusted."""

from collections.abc import Sequence

from sted.render import phrases
from sted.render.blocks import (
    Block,
    FieldLink,
    GroupLink,
    OnPage,
    Paragraph,
    Section,
    Share,
    Table,
    Text,
)
from sted.render.data.advice import CoverageData, ThresholdData
from sted.render.data.consistency import GroupData
from sted.render.names import group_names

_FIELDS_IN_TEXT = 2
_GROUPS_IN_TEXT = 12
_TITLE = "What voting buys"


def spread(group: GroupData) -> list[Block]:
    """One sentence, for under the figures."""
    unanimous, entropy, bounds = group.get("unanimous"), group.get("entropy"), group["intervals"]
    if unanimous is None or not entropy or not group["mean_validity"]:
        return []
    sentence: Text = [
        "All runs agree in ",
        Share(unanimous, bounds["unanimous"]),
        " of prompts. The most common answer has ",
        Share(group.get("modal_share"), bounds["modal_share"]),
        f" of the runs, and the answers' entropy is {phrases.figure(entropy, 2)} nats ",
        f"({phrases.interval(bounds['entropy'], 2)}).",
    ]
    return [Paragraph(sentence)]


def voting(group: GroupData) -> list[Block]:
    """Nothing unless some prompt has both right and wrong runs, or agreement varies."""
    coverage, any_right = group.get("coverage"), group.get("pass_at_k", {})
    if not coverage or not any(any_right.values()):
        return []
    blocks: list[Block] = []
    if max(any_right.values()) > min(any_right.values()):
        most = list(any_right)[-1]
        votes = [k for k in any_right if k in group["voting"]][1:]
        ks = list(dict.fromkeys([*votes[:1], *votes[-1:]])) or [most]
        blocks += [
            *_gain(group),
            _by_k(group, ks),
            OnPage([_by_k(group, list(any_right))], "Every k"),
        ]
    hint = (
        "A vote takes the answer that most of k runs give; ties fall by lot and invalid runs "
        "abstain. To answer only where enough runs agree trades prompts for accuracy."
    )
    return [Section(_TITLE, [*blocks, *_trust(coverage)], hint=hint)]


def voting_by_group(groups: Sequence[GroupData]) -> list[Block]:
    """Text has it only if a vote is surely better than one run in some group."""
    rows: list[list[Text]] = []
    helps = False
    for group, name in zip(groups, group_names(groups)[1], strict=True):
        if not (gain := group.get("vote_gain")) or not (coverage := group.get("coverage")):
            continue
        k, curve = str(gain["k"]), coverage["outputs"]
        helps |= gain["intervals"]["change"][0] > 0
        sure = [each for each in curve[:1] if each["agreeing"] == each["runs"]]
        rows.append(
            [
                GroupLink(name),
                k,
                Share(group["accuracy"]),
                Share(group["pass_k"].get(k)),
                Share(group["pass_at_k"].get(k)),
                Share(group["voting"][k], group["intervals"][f"vote@{k}"]),
                Share(group.get("unanimous")),
                Share(sure[0]["accuracy"] if sure else None),
            ]
        )
    headers = ["group", ">k", ">one right", ">all k", ">any of k", ">their vote"]
    headers += [">all agree", ">right if so"]
    section = Section(_TITLE, [Table(headers, rows, most=_GROUPS_IN_TEXT)])
    return [section if helps else OnPage([section])] if rows else []


def _gain(group: GroupData) -> list[Block]:
    if not (gain := group.get("vote_gain")):
        return []
    low, high = gain["intervals"]["change"]
    some = f" in the {phrases.count(gain['n_prompts'], 'prompt')} that have as many"
    sentence = [
        f"A vote of {gain['k']} runs changes accuracy by {phrases.signed(gain['change'])} ",
        f"({phrases.signed(low)} to {phrases.signed(high)})",
        some * (gain["n_prompts"] < group["n_prompts"]),
        ", which may be chance." if low <= 0 <= high else ".",
    ]
    return [Paragraph(sentence)]


def _by_k(group: GroupData, ks: list[str]) -> Table:
    curves = {"vote@": group["voting"], "pass@": group["pass_at_k"], "pass^": group["pass_k"]}

    def cell(sign: str, k: str) -> Text:
        value = curves[sign].get(k)
        return "" if value is None else Share(value, group["intervals"][sign + k], percent=False)

    headers = [">runs", ">their vote is right", ">any is (pass@k)", ">all are (pass^k)"]
    return Table(headers, [[k, *(cell(sign, k) for sign in curves)] for k in ks])


def _trust(coverage: CoverageData) -> list[Block]:
    blocks: list[Block] = []
    if len(outputs := coverage["outputs"]) > 1:
        rows = [[_agree(each), _covered(each), _right(each)] for each in outputs]
        table = Table(["answer when at least", ">prompts", ">right"], rows)
        blocks += [Paragraph(_rule_of_thumb(outputs[0], outputs[-1])), OnPage([table])]
    curves = [item for item in coverage["fields"].items() if _mistakes_spared(item[1]) > 0]
    curves.sort(key=lambda item: -_mistakes_spared(item[1]))
    if curves:
        headers = ["field", "answer when", ">prompts", ">right", ">right if always"]
        rows = [
            [FieldLink(path), _agree(each[0]), _covered(each[0]), _right(each[0]), _right(each[-1])]
            for path, each in curves
        ]
        blocks.append(Table(headers, rows, most=_FIELDS_IN_TEXT))
    return blocks


def _mistakes_spared(curve: list[ThresholdData]) -> float:
    """By the strictest threshold, beyond what dropping as many prompts at random would spare."""
    if len(curve) < 2:
        return 0.0
    return curve[0]["n_prompts"] * (curve[0]["accuracy"] - curve[-1]["accuracy"])


def _rule_of_thumb(strictest: ThresholdData, loosest: ThresholdData) -> Text:
    return [
        [f"Answer when {_agree(strictest)}: ", _covered(strictest), " of prompts, "],
        [_right(strictest), " right. Answer always: ", _right(loosest), " right."],
    ]


def _agree(threshold: ThresholdData) -> str:
    return f"{threshold['agreeing']} of {threshold['runs']} agree"


def _covered(threshold: ThresholdData) -> Share:
    return Share(threshold["coverage"], threshold["intervals"]["coverage"])


def _right(threshold: ThresholdData) -> Share:
    return Share(threshold["accuracy"], threshold["intervals"]["accuracy"])
