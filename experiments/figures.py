"""Each study's figures, drawn from its CSV tables alone. Bars and bands are 95% intervals."""

from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from .style import (
    METRICS,
    STYLE,
    band,
    dots,
    legend,
    look,
    metric_look,
    panels,
    short_name,
    title,
)

Reader = Callable[[str], pd.DataFrame]
Figures = Iterator[tuple[str, Figure]]

_UNIT = (-0.03, 1.03)
_NAMES = dict.fromkeys(("metric", "set", "kind", "task", "model", "level", "signal"), str)


def figures_of(study: str, tables: Path) -> dict[str, Figure]:
    """The figures of a study, such as `variations`, from the folder that holds its tables."""
    if study not in _FIGURES or not (tables / "summary.csv").exists():
        return {}

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(
            tables / f"{name}.csv", dtype=_NAMES, keep_default_na=False, na_values=[""]
        )

    with matplotlib.rc_context(STYLE):
        return dict(_FIGURES[study](read))


def draw(study: str, tables: Path, folder: Path, formats: list[str]) -> None:
    """Save a study's figures in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context(STYLE):
        for name, figure in figures_of(study, tables).items():
            for suffix in formats:
                figure.savefig(folder / f"{name}.{suffix}", metadata={"CreationDate": None})


def _variations(read: Reader) -> Figures:
    curves, summary = read("curves"), read("summary")
    names = list(curves["metric"].unique())
    titles = {
        "schema": "Keys renamed (higher is better)",
        "expression": "Values reworded (higher is better)",
        "semantic": "Meaning changed (lower is better)",
    }
    figure, (row,) = panels(1, 3, 2.7, sharey=True)
    for axes, (variation, heading) in zip(row, titles.items(), strict=True):
        for at, name in enumerate(names):
            rows = curves[(curves["metric"] == name) & (curves["variation"] == variation)]
            band(axes, rows, "ratio", zorder=2 + len(names) - at, **metric_look(name, names))
        axes.set(title=heading, xlabel="Ratio of edits applied", ylim=_UNIT, xlim=(0.05, 1.05))
    row[0].set_ylabel("Mean similarity")
    legend(figure, row[0], 4)
    yield "curves", figure

    titles = {
        "schema_at_1": "All keys renamed\n(higher is better)",
        "flattened": "Flattened\n(lower is better)",
        "nested": "Nested\n(lower is better)",
    }
    figure, (row,) = panels(1, 3, 0.8 + 0.15 * len(names), sharey=True)
    for axes, (variation, heading) in zip(row, titles.items(), strict=True):
        for at, name in enumerate(names):
            rows = summary[(summary["metric"] == name) & (summary["figure"] == variation)]
            dots(axes, rows, [at], **metric_look(name, names))
        axes.set(title=heading, xlabel="Mean similarity", xlim=_UNIT)
    _name_rows(row[0], [METRICS.get(name, name) for name in names])
    yield "structure", figure


def _validity(read: Reader) -> Figures:
    summary, kinds = _with_worst(read("summary")), read("kinds")
    names, sets = list(summary["name"].unique()), list(summary["set"].unique())
    metrics = list(summary["metric"].unique())
    figure, (row,) = panels(1, len(sets), 0.7 + 0.14 * len(names), sharex=True, sharey=True)
    for axes, set_name in zip(row, sets, strict=True):
        axes.axvline(0.5, color="#777777", lw=0.6, linestyle="--")
        for (name, metric), rows in summary[summary["set"] == set_name].groupby(["name", "metric"]):
            dots(axes, rows, [names.index(name)], **metric_look(metric, metrics))
        axes.set(title=title(set_name), xlabel="AUROC")
    _name_rows(row[0], names)
    yield "auroc", figure

    for set_name, rows in kinds.groupby("set"):
        if (rows["kind"] != rows["label"]).any():
            yield f"kinds_{set_name}", _by_kind(rows, summary[summary["set"] == set_name])


def _with_worst(table: pd.DataFrame) -> pd.DataFrame:
    """The AUROC rows, with sted's `worst` as a metric of its own."""
    rows = table[table["figure"].isin(["auroc", "worst_auroc"])]
    labels = rows["metric"].map(lambda name: METRICS.get(name, name))
    return rows.assign(name=labels.where(rows["figure"] == "auroc", labels + " (worst)"))


def _by_kind(rows: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """The first metric beside the two best that aren't sted: verdicts if it has any, else AUROC."""
    first = rows["metric"].iloc[0]
    measure = "right" if "right" in set(rows.loc[rows["metric"] == first, "figure"]) else "auroc"
    rows = rows[rows["figure"] == measure]
    sted = summary.loc[summary["figure"] == "worst_auroc", "metric"]
    rivals = summary[summary["metric"].isin(set(rows["metric"]) - {first, *sted})]
    names = [first, *rivals.nlargest(2, "value")["metric"]]
    sides = {
        "The same facts": rows["label"] == "same",
        "Changed or broken": rows["label"] != "same",
    }
    figure, (row,) = panels(1, 2, 0.9 + 0.19 * rows[rows["label"] != "same"]["kind"].nunique())
    for axes, (heading, side) in zip(row, sides.items(), strict=True):
        kinds = list(
            rows[side].sort_values("label", ascending=False, kind="stable")["kind"].unique()
        )
        for at, name in enumerate(names):
            own = rows[side & (rows["metric"] == name)]
            dots(
                axes,
                own,
                own["kind"].map(kinds.index) + 0.24 * (at - 1),
                **look(at),
                label=METRICS.get(name, name),
            )
        unit = "Share of right verdicts" if measure == "right" else "AUROC against the other class"
        axes.set(title=heading, xlabel=unit, xlim=_UNIT)
        _name_rows(axes, [kind.replace("-", " ") for kind in kinds])
    legend(figure, row[0], 3)
    return figure


def _prediction(read: Reader) -> Figures:
    summary, coverage = read("summary"), read("coverage")
    signals = sorted(summary["signal"].unique(), key=lambda signal: signal == "idle")
    places = list(summary[["task", "level"]].drop_duplicates().itertuples(index=False))
    headings = [title(task) + ",\nby field" * (level == "fields") for task, level in places]

    def of(table: pd.DataFrame, place: tuple[str, str]) -> pd.DataFrame:
        return table[(table["task"] == place[0]) & (table["level"] == place[1])]

    figure, (row,) = panels(1, len(places), 1.0 + 0.2 * len(signals), sharex=True, sharey=True)
    subsets = {"all": "all prompts", "active": "those on which most runs do something"}
    for axes, place, heading in zip(row, places, headings, strict=True):
        axes.axvline(0.5, color="#777777", lw=0.6, linestyle="--")
        aurocs = of(summary, place).query("figure == 'auroc'")
        for at, (subset, label) in enumerate(subsets.items()):
            rows = aurocs[aurocs["prompts"] == subset]
            heights = rows["signal"].map(signals.index) + 0.3 * (at - 0.5)
            dots(axes, rows, heights, label=label, **look(at))
        axes.set(title=heading, xlabel="AUROC", xlim=_UNIT)
    _name_rows(row[0], list(map(title, signals)))
    legend(figure, row[0], 2)
    yield "auroc", figure

    figure, (row,) = panels(1, len(places), 2.6, sharex=True)
    lines = {}
    for axes, place, heading in zip(row, places, headings, strict=True):
        for signal, rows in of(coverage, place).query("prompts == 'all'").groupby("signal"):
            style = look(signals.index(signal))
            (lines[signal],) = axes.plot(rows["coverage"], rows["value"], ms=2, lw=0.9, **style)
        axes.set(title=heading, xlabel="Coverage", xlim=_UNIT)
    row[0].set_ylabel("Accuracy of what is answered")
    handles = [lines[signal] for signal in signals]
    figure.legend(handles, map(title, signals), loc="outside upper center", ncols=4)
    yield "coverage", figure


def _ablations(read: Reader) -> Figures:
    summary, alpha = read("summary"), read("alpha")
    words = {"removed": "without {}", "embedder": "{}", "w": "w = {}", "theta": "θ = {}"}
    summary["arm"] = [
        f"{base}, {words[factor].format(short_name(level).removeprefix('paraphrase-'))}"
        for base, factor, level in summary[["base", "factor", "level"]].to_numpy()
    ]
    summary["arm"] = summary["arm"].str.removesuffix(", without nothing")
    arms = list(summary["arm"].unique())
    columns = [
        ("variations", "schema", "All keys renamed", "Mean similarity"),
        ("variations", "expression", "All reworded", "Mean similarity"),
        ("variations", "gap", "Reworded − changed", "Gap"),
        ("pairs", "balanced_accuracy", "Labelled pairs", "Balanced accuracy"),
    ]
    figure, (row,) = panels(1, len(columns), 0.7 + 0.135 * len(arms), sharey=True)
    for axes, (data, name, heading, unit) in zip(row, columns, strict=True):
        chosen = summary[(summary["data"] == data) & (summary["figure"] == name)]
        for base, rows in chosen.groupby("base"):
            dots(axes, rows, rows["arm"].map(arms.index), **metric_look(base, []))
        axes.set(title=heading, xlabel=unit)
        axes.locator_params(axis="x", nbins=3)
    _name_rows(row[0], arms)
    yield "settings", figure

    figure, ((axes,),) = panels(1, 1, 2.0)
    figure.set_figwidth(4.2)
    for at, (value, rows) in enumerate(alpha.groupby("alpha")):
        band(axes, rows, "temperature", label=f"α = {value:g}", **look(at))
    axes.set(xlabel="Temperature", ylabel="Mean stability score", ylim=_UNIT)
    figure.legend(loc="outside right center")
    yield "alpha", figure


def _temperature(read: Reader) -> Figures:
    titles = {
        "mean_structure": "Structure",
        "mean_content": "Content",
        "mean_consistency": "Combined",
        "mean_validity": "Validity",
        "agreement": "Agreement",
    }
    for metric, summary in read("summary").groupby("metric"):
        tasks, models = list(summary["task"].unique()), list(summary["model"].unique())
        short = len(set(map(short_name, models))) == len(models)
        height = 0.75 + 1.25 * len(tasks)
        figure, grid = panels(len(tasks), len(titles), height, sharex=True, sharey=True)
        for row, task in zip(grid, tasks, strict=True):
            for axes, (name, heading) in zip(row, titles.items(), strict=True):
                chosen = summary[(summary["task"] == task) & (summary["figure"] == name)]
                for model, rows in chosen.groupby("model"):
                    label = short_name(model) if short else model
                    band(axes, rows, "temperature", label=label, ms=2, **look(models.index(model)))
                axes.set(title=heading if task == tasks[0] else "", ylim=_UNIT)
            row[0].set_ylabel(f"Mean, {task} task")
        for axes in grid[-1]:
            axes.set_xlabel("Temperature")
        legend(figure, grid[0][0], 3)
        yield f"temperature_{metric}", figure


def _logs(read: Reader) -> Figures:
    titles = {
        "mean_validity": "Validity",
        "mean_consistency": "Similarity",
        "exact_agreement": "Exact match",
        "agreement": "Agreement",
        "conflict": "Conflict",
    }
    for metric, summary in read("summary").groupby("metric"):
        warmth = summary["temperature"].map(lambda t: "" if pd.isna(t) else f" at {t:g}")
        summary = summary.assign(name=summary["model"].map(title) + warmth)
        # A task's heading takes a row of its own.
        lines = [
            (task, name)
            for task, rows in summary.groupby("task")
            for name in ["", *rows["name"].unique()]
        ]
        figure, (row,) = panels(1, len(titles), 0.7 + 0.125 * len(lines), sharey=True)
        for axes, (name, heading) in zip(row, titles.items(), strict=True):
            for at, (task, rows) in enumerate(summary[summary["figure"] == name].groupby("task")):
                dots(axes, rows, [lines.index((task, each)) for each in rows["name"]], **look(at))
            axes.set(title=heading, xlim=(-0.06, 1.06), xticks=[0, 0.5, 1])
        figure.supxlabel("Mean over prompts", size=STYLE["font.size"], x=0.68)
        _name_rows(row[0], [name or title(task) for task, name in lines])
        for (_, name), label in zip(lines, row[0].get_yticklabels(), strict=True):
            label.set(size=6.5, weight="normal" if name else "bold")
        yield f"groups_{metric}", figure


def _name_rows(axes: matplotlib.axes.Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


_FIGURES: dict[str, Callable[[Reader], Figures]] = {
    "variations": _variations,
    "validity": _validity,
    "ablations": _ablations,
    "temperature": _temperature,
    "logs": _logs,
    "prediction": _prediction,
}
