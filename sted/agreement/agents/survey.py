"""What a log as a whole says of its agents, gathered while its runs stream by."""

from dataclasses import dataclass, field

from sted.logs.run import ABSENT, Group, Run


@dataclass
class AgentSurvey:
    """Facts that no single prompt shows.

    Attributes:
        groups: Those in which a run has a trajectory.
        answering: Those in which a trajectory ends in an answer.
        tools: Each tool that was called, with whether its definitions say that it only reads.
    """

    groups: set[Group] = field(default_factory=set)
    answering: set[Group] = field(default_factory=set)
    tools: dict[str, bool | None] = field(default_factory=dict)

    def add(self, run: Run) -> None:
        if run.trajectory is None:
            return
        self.groups.add(run.by)
        if run.trajectory.answer is not ABSENT:
            self.answering.add(run.by)
        for step in run.trajectory.steps:
            # Where two definitions of a tool disagree, it is an action.
            if self.tools.get(step.tool) is None or step.read_only is False:
                self.tools[step.tool] = step.read_only

    def has_agent(self, group: Group) -> bool:
        """Transcripts in which no tool is ever called are only chats."""
        return bool(self.tools) and group in self.groups
