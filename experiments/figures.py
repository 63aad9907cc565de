"""Each study's figures, drawn from its CSV tables alone. Bars and bands are 95% intervals."""

from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib
import numpy as np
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
)

Reader = Callable[[str], pd.DataFrame]
Figures = Iterator[tuple[str, Figure]]

_UNIT = (-0.03, 1.03)
_NAMES = dict.fromkeys(("metric", "set", "kind", "task", "model", "level"), str)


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
    for axes, (variation, title) in zip(row, titles.items(), strict=True):
        for at, name in enumerate(names):
            rows = curves[(curves["metric"] == name) & (curves["variation"] == variation)]
            band(axes, rows, "ratio", zorder=2 + len(names) - at, **metric_look(name, names))
        axes.set(title=title, xlabel="Ratio of edits applied", ylim=_UNIT, xlim=(0.05, 1.05))
    row[0].set_ylabel("Mean similarity")
    legend(figure, row[0], 4)
    yield "curves", figure

    titles = {
        "schema_at_1": "All keys renamed\n(higher is better)",
        "flattened": "Flattened\n(lower is better)",
        "nested": "Nested\n(lower is better)",
    }
    figure, (row,) = panels(1, 3, 0.8 + 0.15 * len(names), sharey=True)
    for axes, (variation, title) in zip(row, titles.items(), strict=True):
        for at, name in enumerate(names):
            rows = summary[(summary["metric"] == name) & (summary["figure"] == variation)]
            dots(axes, rows, [at], **metric_look(name, names))
        axes.set(title=title, xlabel="Mean similarity", xlim=_UNIT)
    _name_rows(row[0], [METRICS.get(name, name) for name in names])
    yield "structure", figure


def _validity(read: Reader) -> Figures:
    summary, kinds = _with_worst(read("summary")), _with_worst(read("kinds"))
    names, sets = list(summary["name"].unique()), list(summary["set"].unique())
    metrics = list(summary["metric"].unique())
    figure, (row,) = panels(1, len(sets), 0.7 + 0.14 * len(names), sharex=True, sharey=True)
    for axes, set_name in zip(row, sets, strict=True):
        axes.axvline(0.5, color="#777777", lw=0.6, linestyle="--")
        for (name, metric), rows in summary[summary["set"] == set_name].groupby(["name", "metric"]):
            dots(axes, rows, [names.index(name)], **metric_look(metric, metrics))
        axes.set(title=set_name, xlabel="AUROC")
    _name_rows(row[0], names)
    yield "auroc", figure

    for set_name, rows in kinds.groupby("set"):
        if (rows["kind"] != rows["label"]).any():
            yield f"kinds_{set_name}", _heat_map(rows, names)


def _with_worst(table: pd.DataFrame) -> pd.DataFrame:
    """The AUROC rows, with sted's `worst` as a metric of its own."""
    rows = table[table["figure"].isin(["auroc", "worst_auroc"])]
    labels = rows["metric"].map(lambda name: METRICS.get(name, name))
    return rows.assign(name=labels.where(rows["figure"] == "auroc", labels + " (worst)"))


def _heat_map(rows: pd.DataFrame, names: list[str]) -> Figure:
    grid = rows.pivot(index=["label", "kind"], columns="name", values="value")[names]
    grid = pd.concat([grid.loc[[x]] for x in ("same", "changed", "broken") if x in grid.index])
    figure, ((axes,),) = panels(1, 1, 1.1 + 0.135 * len(grid))
    image = axes.imshow(grid, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    for (y, x), value in np.ndenumerate(grid.to_numpy()):
        ink = "white" if abs(value - 0.5) > 0.3 else "black"
        text = "" if np.isnan(value) else f"{value:.2f}"
        axes.text(x, y, text, ha="center", va="center", color=ink, size=6)
    labels = grid.index.get_level_values("label")
    for y in np.flatnonzero(labels[1:] != labels[:-1]):
        axes.axhline(y + 0.5, color="white", lw=2)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(grid)), [f"{label}: {kind}" for label, kind in grid.index])
    axes.grid(False)
    figure.colorbar(image, label="AUROC against the other class", aspect=35, pad=0.02)
    return figure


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
    for axes, (data, name, title, unit) in zip(row, columns, strict=True):
        chosen = summary[(summary["data"] == data) & (summary["figure"] == name)]
        for base, rows in chosen.groupby("base"):
            dots(axes, rows, rows["arm"].map(arms.index), **metric_look(base, []))
        axes.set(title=title, xlabel=unit)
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
            for axes, (name, title) in zip(row, titles.items(), strict=True):
                chosen = summary[(summary["task"] == task) & (summary["figure"] == name)]
                for model, rows in chosen.groupby("model"):
                    label = short_name(model) if short else model
                    band(axes, rows, "temperature", label=label, ms=2, **look(models.index(model)))
                axes.set(title=title if task == tasks[0] else "", ylim=_UNIT)
            row[0].set_ylabel(f"Mean, {task} task")
        for axes in grid[-1]:
            axes.set_xlabel("Temperature")
        legend(figure, grid[0][0], 3)
        yield f"temperature_{metric}", figure


def _logs(read: Reader) -> Figures:
    titles = {
        "mean_validity": "Validity",
        "mean_consistency": "Mean similarity",
        "exact_agreement": "Exact agreement",
        "agreement": "Agreement",
    }
    for metric, summary in read("summary").groupby("metric"):
        warmth = summary["temperature"].map(lambda t: "" if pd.isna(t) else f", T = {t}")
        summary = summary.assign(name=summary["model"] + warmth)
        # A task's heading takes a row of its own.
        lines = [
            (task, name)
            for task, rows in summary.groupby("task")
            for name in ["", *rows["name"].unique()]
        ]
        figure, (row,) = panels(1, len(titles), 0.7 + 0.125 * len(lines), sharey=True)
        for axes, (name, title) in zip(row, titles.items(), strict=True):
            for at, (task, rows) in enumerate(summary[summary["figure"] == name].groupby("task")):
                dots(axes, rows, [lines.index((task, each)) for each in rows["name"]], **look(at))
            axes.set(title=title, xlim=(-0.06, 1.06), xticks=[0, 0.5, 1])
        figure.supxlabel("Mean over prompts", size=STYLE["font.size"], x=0.68)
        _name_rows(row[0], [name or task for task, name in lines])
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
}
