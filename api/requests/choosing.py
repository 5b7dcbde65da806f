"""The requests of the commands that read a source and choose from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compsieve.store.model.fit import ScaleChoice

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
    ObjectivesGroup,
    ProcessGroup,
    PromptGroup,
    RayOption,
)
from .option import Kind, declare
from .purpose import PurposeGroup


@dataclass(frozen=True, kw_only=True)
class SourceRequest(JoinGroup, NamingGroup, CompositionGroup, FormatGroup):
    """How to read a source, and what to join to it."""


@dataclass(frozen=True, kw_only=True)
class CandidateRequest(
    PurposeGroup, ProcessGroup, ConstraintGroup, SourceRequest, ModelOption, ModeOption, RayOption, PromptGroup
):
    """What the candidates are, and what is known of them before any measurement."""


@dataclass(frozen=True, kw_only=True)
class ChoiceRequest(CandidateRequest, ConceptOption):
    """What `screen` and `suggest` share."""


@dataclass(frozen=True, kw_only=True)
class LearningRequest(CandidateRequest):
    """Learning from measurements"""

    learn_from: Any = declare(
        Kind.SOURCES, "Another file or library with measurements. [default: those given last]", "SOURCE", default=()
    )
    no_learn_from: bool = declare(Kind.FLAG, "Forget the libraries that were given earlier.", default=False)
    scale: ScaleChoice = declare(
        Kind.CHOICE,
        "Model the values as they are, or by their logarithm.",
        choices=ScaleChoice,
        default=ScaleChoice.AUTO,
    )


@dataclass(frozen=True, kw_only=True)
class ScreenRequest(ObjectiveGroup, ChoiceRequest):
    budget: int | None = declare(
        Kind.COUNT, "How many samples you can measure. [default: all on the Pareto fronts]", "N"
    )
    confidence: bool = declare(
        Kind.FLAG, "Without a budget, say how firmly each sample is on the fronts.", default=False
    )
    systems: int | None = declare(Kind.COUNT, "Find the fronts of every system of K of the elements.", "K")


@dataclass(frozen=True, kw_only=True)
class SuggestRequest(ObjectivesGroup, LearningRequest, ChoiceRequest):
    batch: int = declare(Kind.COUNT, "How many samples to measure next, or systems to make.", "N", is_required=True)
    systems: int | None = declare(Kind.COUNT, "Choose which K of the elements to combine, instead of samples.", "K")
    pending: Any = declare(
        Kind.SAMPLES, "Samples that are still in the lab: a batch file, rows, ids or a formula.", "SAMPLES", default=()
    )
    margin: float | None = declare(
        Kind.NUMBER,
        "The gain that would be worth another round. [default: a tenth of the way from the median to the best]",
        "VALUE",
    )


@dataclass(frozen=True, kw_only=True)
class PredictRequest(LearningRequest):
    metric: Sequence[str] = declare(
        Kind.TEXTS, "A measurement to predict. [default: the last suggestion's, or the only one]", "COLUMN", default=()
    )
