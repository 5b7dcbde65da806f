"""The requests of the commands that explain and compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from compsieve.store.model.method import Mode, PairRule

from .groups import ConstraintGroup, ModelOption, ModeOption, ObjectiveGroup, PromptGroup, WordGroup
from .option import Kind, declare


@dataclass(frozen=True, kw_only=True)
class DescriptorsRequest(ModelOption, WordGroup):
    anchor: str = declare(Kind.TEXT, "Of the good pairs, the one nearest to this word wins.", default="performance")
    rule: PairRule = declare(
        Kind.CHOICE,
        "How a pair's two similarities to the anchor make its score.",
        choices=PairRule,
        default=PairRule.MEAN,
    )


@dataclass(frozen=True, kw_only=True)
class FilterGroup(ConstraintGroup):
    """Which samples may be listed"""

    within: Mapping[str, Any] | Sequence[str] = declare(
        Kind.BOUNDS, "A measurement's range, as in gap=1:2 or gap=:2.", "METRIC=LOW:HIGH", default=()
    )
    measured: Sequence[str] = declare(Kind.TEXTS, "A metric that must have been measured.", "METRIC", default=())


@dataclass(frozen=True, kw_only=True)
class SimilarRequest(FilterGroup, ModelOption, ModeOption, PromptGroup):
    top: int = declare(Kind.COUNT, "How many samples to list.", "N", default=10)
    words: int = declare(Kind.COUNT, "How many words to list.", "N", default=10, least=0)
    libraries: Sequence[str] = declare(Kind.TEXTS, "Where to look. [default: all but the grids]", "NAME", default=())
    exclude: Sequence[str] = declare(Kind.NAMES, "Elements to leave out of the formula.", "EL,...", default=())


@dataclass(frozen=True, kw_only=True)
class StudyRequest(ObjectiveGroup, WordGroup, PromptGroup):
    models: Sequence[str] = declare(Kind.TEXTS, "A model to compare. [default: w2v]", "MODEL", default=())
    modes: Sequence[Mode] = declare(Kind.CHOICES, "A mode to compare. [default: elements]", choices=Mode, default=())
    pairs: Sequence[Sequence[str]] = declare(
        Kind.PAIRS, "Two concepts to compare. [default: conductivity dielectric]", "A B", default=()
    )
    for_metrics: Sequence[str] = declare(
        Kind.TEXTS, "Add the two words that the literature chooses for this metric.", "PHRASE", default=()
    )
    random: int = declare(Kind.COUNT, "Add N random pairs of words.", "N", default=0, least=0)
    changes: Sequence[Sequence[str]] = declare(
        Kind.PAIRS, "Judge by stability, the percentage change between two columns.", "BEFORE AFTER", default=()
    )
    validate: bool = declare(Kind.FLAG, "Give each model's error on samples that it has not seen.", default=False)
    by_system: bool = declare(Kind.FLAG, "The same, on combinations of elements that it has not seen.", default=False)
    replay: int | None = declare(Kind.COUNT, "Hide the values, and see how good N picks would have been.", "N")
