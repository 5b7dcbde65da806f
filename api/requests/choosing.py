"""The requests of the commands that read a source and choose from it."""

from dataclasses import dataclass
from typing import Any

from .groups import (
    CompositionGroup,
    ConceptOption,
    ConstraintGroup,
    FormatGroup,
    JoinGroup,
    ModelOption,
    ModeOption,
    NamingGroup,
    ObjectiveGroup,
    PromptGroup,
    RayOption,
)
from .option import Kind, declare
from .purpose import PurposeGroup


@dataclass(frozen=True, kw_only=True)
class SourceRequest(NamingGroup, CompositionGroup, FormatGroup, JoinGroup):
    """How to read a source, and what to join to it."""


@dataclass(frozen=True, kw_only=True)
class ChoiceRequest(
    PurposeGroup,
    ObjectiveGroup,
    ConstraintGroup,
    SourceRequest,
    ModelOption,
    ModeOption,
    ConceptOption,
    RayOption,
    PromptGroup,
):
    """What `screen` and `suggest` share."""


@dataclass(frozen=True, kw_only=True)
class ScreenRequest(ChoiceRequest):
    budget: int | None = declare(Kind.COUNT, "Choose exactly N samples, ranked. [default: the Pareto fronts]", "N")
    confidence: bool = declare(Kind.FLAG, "Say how often each sample of the fronts stays selected.", default=False)
    systems: int | None = declare(Kind.COUNT, "Screen every K-element system of the source's elements.", "K")


@dataclass(frozen=True, kw_only=True)
class SuggestRequest(ChoiceRequest):
    batch: int = declare(Kind.COUNT, "How many samples to measure next.", "N", is_required=True)
    learn_from: Any = declare(Kind.SOURCES, "Another file or library with measurements.", "SOURCE", default=())
    pending: Any = declare(Kind.SAMPLES, "Being measured now: a file, rows, ids or a formula.", "SAMPLES", default=())
