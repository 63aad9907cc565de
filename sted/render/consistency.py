"""The sections of a consistency report, in their order."""

from sted.render import phrases
from sted.render.blocks import Block, OnPage
from sted.render.data.consistency import ConsistencyData, GroupData
from sted.render.names import group_names, prompt_links
from sted.render.outline import Outline, Overview, many_in_order, one_in_order
from sted.render.sections import agent, agent_parting, blame, figures, finding
from sted.render.selections import weakest


def groups_blocks(report: ConsistencyData) -> list[Block]:
    """From `ConsistencyReports.to_dict()`."""
    groups, warnings = report["groups"], report.get("warnings", [])
    if len(groups) == 1:
        return one_in_order(group_names(groups)[0], outline(groups[0]), warnings)
    compared = overview(report)
    return many_in_order(compared, outline(groups[compared.weakest]), warnings)


def report_blocks(group: GroupData) -> list[Block]:
    """From `ConsistencyReport.to_dict()`."""
    return groups_blocks({"groups": [group]})


def outline(group: GroupData) -> Outline:
    links = prompt_links(group["per_prompt"])
    even = group["n_runs"] * group["n_prompts"] == group["total_runs"]
    runs = "mostly " * (not even) + phrases.count(group["n_runs"], "run")
    what = [*blame.invalid_runs(group), *blame.right_and_wrong(group, links)]
    where, worst = blame.fields(group), blame.prompts(group, links)
    if group.get("agent"):
        # Whole outputs differ in every look-up, so what is said of them stands back.
        whole = [*figures.figures(group), *figures.paper_figures(group)]
        what = [*agent.levels(group), *what, OnPage(whole, "Figures of the whole outputs")]
        parting = [*agent_parting.flaky_prompts(group), *agent_parting.decisions(group)]
        where = [*parting, *agent.tools(group), OnPage(where, "Where the whole outputs differ")]
        worst = []
    else:
        what = [*figures.figures(group), *what, *figures.paper_figures(group)]
    return Outline(
        size=f"{phrases.count(group['n_prompts'], 'prompt')}, {runs} each",
        finding=finding.finding(group),
        warnings=group["warnings"],
        what=what,
        where=where,
        worst=worst,
        next_steps=[],
    )


def overview(report: ConsistencyData) -> Overview:
    groups = report["groups"]
    shared, names = group_names(groups)
    return Overview(
        shared=shared,
        names=names,
        warnings=[each["warnings"] for each in groups],
        finding=finding.compared(groups, names),
        sections=[*agent.agent_ranking(groups), *figures.ranking(groups, names)],
        weakest=weakest(groups, finding.ranking_figure(groups)),
    )
