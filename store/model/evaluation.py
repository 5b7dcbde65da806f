"""How good a selection turned out to be, in figures."""

from dataclasses import dataclass

from .objective import Goal


@dataclass(frozen=True)
class Evaluation:
    """Values are in the metric's unit. The relative errors are None when the best value is 0, or for a target."""

    metric: str
    goal: Goal
    unit: str | None
    measured: int
    measured_selected: int
    retained_pct: float
    best: float
    best_selected: float
    best_selected_rank: int
    error_abs: float
    error_pct: float | None
    chance_error_abs: float
    chance_error_pct: float | None
    chance_probability: float
    """That as many random picks do at least as well."""
    iqr_narrowing_pct: float | None
