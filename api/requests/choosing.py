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
class SourceRequest(NamingGroup, CompositionGroup, FormatGroup, JoinGroup):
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
    no_learn_from: bool = declare(Kind.FLAG, "Drop those that are remembered for the library.", default=False)
    scale: ScaleChoice = declare(
        Kind.CHOICE, "The scale on which the metric varies evenly.", choices=ScaleChoice, default=ScaleChoice.AUTO
    )


@dataclass(frozen=True, kw_only=True)
class ScreenRequest(ObjectiveGroup, ChoiceRequest):
    budget: int | None = declare(Kind.COUNT, "Choose exactly N samples, ranked. [default: the Pareto fronts]", "N")
    confidence: bool = declare(Kind.FLAG, "Say how often each sample of the fronts stays selected.", default=False)
    systems: int | None = declare(Kind.COUNT, "Screen every K-element system of the source's elements.", "K")


@dataclass(frozen=True, kw_only=True)
class SuggestRequest(ObjectivesGroup, LearningRequest, ChoiceRequest):
    batch: int = declare(Kind.COUNT, "How many samples to measure next, or systems to make.", "N", is_required=True)
    systems: int | None = declare(Kind.COUNT, "Choose K-element systems of the source's elements to make.", "K")
    pending: Any = declare(Kind.SAMPLES, "Being measured now: a file, rows, ids or a formula.", "SAMPLES", default=())
    margin: float | None = declare(
        Kind.NUMBER, "The gain that is worth more rounds. [default: a tenth of the best's lead on the median]", "VALUE"
    )


@dataclass(frozen=True, kw_only=True)
class PredictRequest(LearningRequest):
    metric: Sequence[str] = declare(
        Kind.TEXTS, "A measurement to predict. [default: the last suggestion's, or the only one]", "COLUMN", default=()
    )
