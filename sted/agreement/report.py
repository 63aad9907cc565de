"""A group's report from its tables. What not every form shows is computed when first read."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from sted.accuracy.figures import summarize
from sted.agreement import fields, frames
from sted.agreement.advice.suggestions import suggestions_of
from sted.agreement.agents.results import agent_cautions, agent_result
from sted.agreement.cautions import cautions, unsound
from sted.agreement.figures import (
    NEED_EVERY_PAIR,
    Columns,
    optional,
    pair_interval,
    pair_values,
)
from sted.agreement.labels import label_fields
from sted.agreement.pairs import MOST_PAIRS
from sted.agreement.rewordings import rewordings
from sted.agreement.tables import Details, Failure, PromptTables, ScoredGroup
from sted.agreement.votes import ballots_of, coverage, vote_figures
from sted.garbage import collector_paused
from sted.notes import Note, Severity, at_least
from sted.report.schema.advice import MEASURES, UsageResult
from sted.report.schema.base import LONG_LIST, Part, dump, later
from sted.report.schema.consistency import MOST_LISTED, ConsistencyReport, PromptResult, RunResult
from sted.stats.intervals import Interval, amount_interval, mean, mean_interval, share_interval

_OF_THE_PAPER = (
    *("structure", "content", "c_adj", "d_std", "d_std_normalized", "stability_score"),
    *("ranking_score", "consistency_coefficient"),
)
_OF_OUR_OWN = (
    *("agreement", "value_agreement", "answer_agreement", "score_agreement", "exact_agreement"),
    *("agreement_when_valid", "conflict", "unsure", "accuracy"),
    *("unanimous", "modal_share", "entropy"),
)
# A report's metric, and the prompt's metric of which it is the mean.
_MEANS = {
    **{name: name for name in _OF_OUR_OWN},
    "mean_validity": "r_v",
    "mean_consistency": "c_mean",
    **{f"mean_{name}": name for name in _OF_THE_PAPER},
}
_PROMPT_FIGURES = (*_MEANS.values(), "c_std", "f1")
_PROMPT_COUNTS = ("n_runs", "n_valid", "n_empty", "n_outages", "n_graded", "n_answers", "sampled")
_NO_DETAILS = Details()
_MOST_WHOLE_PROMPTS, _SHORT_PROMPT = 5000, 200  # past so many, only so many characters are kept


def report_of(
    group: ScoredGroup, signature: str, warnings: Iterable[Note] = (), ranked_by: str = "agreement"
) -> ConsistencyReport:
    is_drawn = bool(group.total("texts_drawn"))
    # A mean over only the prompts that were judged whole would be that of the steady ones.
    columns = {
        name: group.known(x)[:0] if is_drawn and x in NEED_EVERY_PAIR else group.known(x)
        for name, x in _MEANS.items()
    }
    figures: dict[str, Any] = {name: mean(column) for name, column in columns.items()}
    graded = group.prompts() if group.total("n_graded") else ()
    grades = summarize([list(filter(None, each.runs["grade"].tolist())) for each in graded])
    ballots = ballots_of(group, grades.ungraded)
    votes, vote_intervals = vote_figures(ballots, with_voting=not is_drawn)
    ratios = {name: grades.figures[name] for name in ("precision", "recall", "f1")}
    intervals = {**grades.intervals, **_mean_intervals(columns, group), **vote_intervals}
    if len(group.ids) == 1:
        intervals |= _intervals_over_runs(group)

    invalid, examples = _failures(group)
    agent = agent_result([x.agent for each in group.tables() for x in each.prompts if x.agent])
    is_misfit = bool(at_least(Severity.MISTAKE, grades.notes))
    wrong = [] if is_misfit else _always_wrong(group)
    sizes = Counter(group.figures["n_runs"].tolist())
    least, most = (mean(group.known(f"{end}_agreement")) for end in ("least", "most"))
    report: ConsistencyReport = ConsistencyReport(
        by=dict(group.by),
        **figures | ratios | votes,
        agreement_range=None if least is None or most is None else (least, most),
        intervals={name: bounds for name, bounds in intervals.items() if bounds},
        n_prompts=len(group.ids),
        n_runs=max(sizes, key=lambda size: (sizes[size], size)),
        total_runs=group.total("n_runs"),
        n_unpaired=len(group.ids) - len(group.known("agreement")),
        n_outages=group.total("n_outages"),
        n_empty=group.total("n_empty"),
        invalid=invalid,
        invalid_examples=examples,
        always_wrong=[prompt for prompt, _ in wrong],
        consistently_wrong=[prompt for prompt, agreement in wrong if agreement >= 0.5],
        classes=grades.classes,
        ungraded=grades.ungraded,
        warnings=[
            *unsound(group),
            *grades.notes,
            *cautions(group, invalid),
            *agent_cautions(agent),
            *warnings,
        ],
        agent=agent,
        signature=signature,
        ranked_by=ranked_by,
        example=group.example,
        text_fields=sorted(group.text.paths),
        usage=_usage(group),
        profile=_later(fields.profile, group),
        fields=_later(fields.differing_fields, group),
        spread=_later(fields.spread, group),
        labels=_later(label_fields, group),
        coverage=None if is_drawn else _later(coverage, group, ballots),
        rewordings=_later(rewordings, group),
        suggestions=_later(lambda: suggestions_of(group, report.labels, report.fields)),
        per_prompt=_later(lambda: [PromptResult(**x) for x in _prompt_results(group)]),
        streamed=partial(_streamed, group) if len(group.ids) > LONG_LIST else None,
        run_rows=partial(frames.run_rows, group),
        pair_rows=partial(frames.pair_rows, group),
    )
    return report


def _later(analysis: Callable[..., Part], *arguments: Any) -> Part:
    return later(partial(collector_paused()(analysis), *arguments))


def _mean_intervals(columns: Columns, group: ScoredGroup) -> dict[str, Interval | None]:
    found = {name: mean_interval(x) for name, x in columns.items() if name != "entropy"}
    entropies, highest = columns["entropy"], math.log(max(group.figures["n_answered"].max(), 2))
    if bounds := mean_interval(entropies / highest):
        ends = bounds[0] * highest, bounds[1] * highest, mean(entropies) or 0.0
        found["entropy"] = min(ends), max(ends)  # scaling may round an end past the mean
    return found


def _intervals_over_runs(group: ScoredGroup) -> dict[str, Interval | None]:
    """With one prompt there is no spread of prompts, so the intervals speak of its runs."""
    (prompt,) = group.prompts()
    values, of = (
        pair_values(prompt.tables, group.text),
        {k: x.item() for k, x in group.figures.items()},
    )
    found = {
        name: pair_interval(prompt, figure, values[figure], of[figure])
        for name, figure in _MEANS.items()
        if figure in values
    }
    found["mean_validity"] = share_interval(of["n_valid"], of["n_runs"])
    own = share_interval(of["n_valid"], of["n_answered"])
    if own and (consistency := found["mean_consistency"]):
        found["mean_c_adj"] = own[0] * consistency[0], own[1] * consistency[1]
    if passing := share_interval(of["n_passed"], of["n_graded"]):
        found["accuracy"] = found["pass^1"] = passing
    return found


def _failures(group: ScoredGroup) -> tuple[dict[str, int], dict[str, str]]:
    """The invalid runs by kind, the most common first, and where the first of each is."""
    counts: Counter[str] = Counter()
    first: dict[str, str] = {}
    for tables in group.tables() if group.total("n_valid") < group.total("n_runs") else ():
        for source, failure in tables.failed[["source", "failure"]].tolist():
            counts[failure.kind] += 1
            first.setdefault(failure.kind, f"{source}: {failure.reason}")
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return dict(ranked), dict(sorted(first.items()))


def _always_wrong(group: ScoredGroup) -> list[tuple[str, float]]:
    """The prompts with several graded runs and no right one, the steadiest first."""
    figures = group.figures
    agreement = np.nan_to_num(figures[group.text.agreement])
    wrong = np.flatnonzero((figures["n_graded"] > 1) & (figures["n_passed"] == 0))
    return sorted([(group.ids[at], agreement[at]) for at in wrong], key=lambda each: -each[1])


def _usage(group: ScoredGroup) -> UsageResult | None:
    found = {name: amounts for name in MEASURES if len(amounts := group.known(name))}
    if not found:
        return None
    return UsageResult(
        **{name: mean(amounts) for name, amounts in found.items()},
        intervals={name: ends for name, x in found.items() if (ends := amount_interval(x))},
        n_runs={name: group.total(f"n_{name}") for name in found},
    )


def _streamed(group: ScoredGroup) -> dict[str, Any]:
    """All that the JSON has of `per_prompt`, with no more than one result in memory."""
    agreement, c_adj, r_v = (group.figures[name] for name in ("agreement", "c_adj", "r_v"))
    worst, flawed = np.lexsort((c_adj, agreement))[:MOST_LISTED], r_v.argsort(kind="stable")
    return {
        "per_prompt": map(_saved, _prompt_results(group)),
        "worst_prompts": [group.ids[at] for at in worst if not np.isnan(agreement[at])],
        "most_invalid": [group.ids[at] for at in flawed[:MOST_LISTED] if r_v[at] < 1],
    }


def _saved(result: dict[str, Any]) -> dict[str, Any]:
    """As `dump` gives a `PromptResult`. Without details, one is JSON data as it stands."""
    return dump(result) if result.pop("raw_outputs", None) or result["agent"] else result


def _prompt_results(group: ScoredGroup) -> Iterator[dict[str, Any]]:
    """The fields of each `PromptResult`."""
    metrics = *_PROMPT_COUNTS, *_PROMPT_FIGURES, "least_agreement", "most_agreement"
    names, start = ("prompt_id", "prompt", *metrics), 0
    for tables in group.tables():
        rows = slice(start, start + len(tables.prompts))
        columns = [_with_nones(group.figures[name][rows]) for name in metrics]
        ids, texts = group.ids[rows], [each.text or each.id for each in tables.prompts]
        for prompt, row in zip(tables, zip(ids, texts, *columns, strict=True), strict=True):
            found = dict(zip(names, row, strict=True))
            details = group.details.get(start + prompt.at)
            if not details and len(group.ids) > _MOST_WHOLE_PROMPTS:
                found["prompt"] = found["prompt"][:_SHORT_PROMPT]
            if details:
                found["raw_outputs"] = list(details.raw_outputs)
            yield _completed(found, prompt, details)
        start = rows.stop


def _with_nones(column: np.ndarray) -> list[Any]:
    values = column.astype(object)
    values[np.isnan(column)] = None
    return values.tolist()


def _completed(
    found: dict[str, Any], tables: PromptTables, details: Details | None
) -> dict[str, Any]:
    """A prompt's metrics, with all else that its result holds."""
    runs, shown = tables.runs, details or _NO_DETAILS
    ends = found.pop("least_agreement"), found.pop("most_agreement")
    failures: list[Failure] = list(filter(None, runs["failure"].tolist()))
    outputs, same = runs["output"].tolist(), tables.tables.pairs["same"]
    shares = [(path, each.differs) for path, each in tables.shares.items() if each.differs]
    found.update(
        agreement_range=None if ends[0] is None else ends,
        unanimous=None if found["unanimous"] is None else bool(found["unanimous"]),
        interval=pair_interval(tables, "agreement", same, found["agreement"]),
        agent=shown.agent or tables.prompt.agent,
        fields=dict(sorted(shares, key=lambda each: (-each[1], each[0]))),
        invalid=dict(Counter([each.kind for each in failures])) if failures else {},
        error=failures[0].reason if failures else None,
        typical_run=outputs.index(0) if 0 in outputs else None,
        answers=shown.answers,
        consensus=shown.consensus,
        expected=shown.expected,
        runs=_run_results(runs, len(shown.answers)) if details else (),
        pairwise_similarities=_similarities(tables, outputs) if details else [],
    )
    return found


def _run_results(runs: np.ndarray, n_answers: int) -> tuple[RunResult, ...]:
    columns = ["source", "answer", "right", "reward", "failure", "outage", "number"]
    return tuple(
        RunResult(
            source,
            answer if 0 <= answer < n_answers else None,
            None if right < 0 else bool(right),
            optional(reward),
            failure and failure.kind,
            failure and failure.reason,
            outage,
            failure and failure.text,
            number,
        )
        for source, answer, right, reward, failure, outage, number in runs[columns].tolist()
    )


def _similarities(tables: PromptTables, outputs: list[int]) -> list[float]:
    valid = [output for output in outputs if output >= 0]
    if math.comb(len(valid), 2) > MOST_PAIRS or tables.prompt.sampled:
        return []
    scores = {}
    for left, right, score in tables.pairs[["left", "right", "score"]].tolist():
        scores[left, right] = scores[right, left] = score
    return [scores[pair] for pair in itertools.combinations(valid, 2)]
