"""The options that are recorded with a selection."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from .constraints import Constraints
from .objective import Goal, Limit, Objective
from .variables import ProcessVariable


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """What shaped a selection, besides the model and the concepts. SQL shows those that are set, as JSON."""

    budget: int | None = None
    systems: int | None = None
    confidence: bool = False
    bounds: Mapping[str, Sequence[float]] = field(default_factory=dict)
    require: Sequence[str] = ()
    max_elements: int | None = None
    without: Sequence[str] = ()
    """The elements that the user ruled out, for later batches too. Those that the source has are among the bounds."""
    unknown_elements: Sequence[str] = ()
    """Those that the model lacks. The samples that hold them were left out."""
    phrase: str | None = None
    """What a batch's material is for."""
    literature: str | None = None
    """The model whose papers were asked about the phrase."""
    process: Mapping[str, Sequence[float | str]] = field(default_factory=dict)
    """The process variables that were named, each with the values to choose among if it was given any."""
    no_process: bool = False

    batch: int | None = None
    metric: str | None = None
    goal: str | None = None
    """The only objective, or the leading one."""
    objectives: Sequence[Sequence[str]] = ()
    """Each metric with its goal, for a suggestion with several of them or with limits."""
    within: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    prices: Mapping[str, float] = field(default_factory=dict)
    measured: int = 0
    """How many values a suggestion learned from."""
    learn_from: Sequence[str] = ()
    """The digests of other libraries."""
    pending: Sequence[int | str] = ()
    """Row numbers, and the digests of other libraries."""
    scale: str | None = None
    """If it was not left to the readings."""
    margin: float | None = None
    """The gain that is worth more rounds, if the user gave it."""

    @property
    def constraints(self) -> Constraints:
        return Constraints.parse(self.bounds, self.require, self.max_elements)

    @property
    def objective(self) -> Objective | None:
        return Objective(self.metric, Goal(self.goal)) if self.metric and self.goal else None

    @property
    def all_objectives(self) -> list[Objective]:
        several = [Objective(metric, Goal(goal)) for metric, goal in self.objectives]
        return several or ([self.objective] if self.objective else [])

    @property
    def limits(self) -> list[Limit]:
        return [Limit.parse(metric, ends) for metric, ends in self.within.items()]

    @property
    def variables(self) -> list[ProcessVariable]:
        return ProcessVariable.several(self.process)

    def given(self) -> dict[str, Any]:
        """Those that are set, by name."""
        return {name: value for name, value in asdict(self).items() if value or (name, value) == ("margin", 0)}
