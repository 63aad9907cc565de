"""Settling unsure verdicts, by a person's answers or by asking a stronger model."""

from sted.review.decisions import Decisions
from sted.review.escalation import Escalation
from sted.review.ranking import Doubt, doubts

__all__ = ["Decisions", "Doubt", "Escalation", "doubts"]
