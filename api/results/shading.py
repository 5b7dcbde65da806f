"""How dark a value is drawn. In the figures and on the page alike, the better value is the darker."""

import numpy as np

from compsieve.store.model.composition import Floats
from compsieve.store.model.objective import Goal


def shades(goal: Goal | None, low: float, high: float, is_logarithmic: bool, count: int) -> Floats:
    """The darkness, from 0 to 1, at even steps along a colour bar from low to high. Without a goal, higher is darker.

    A bar is darkest at a target inside it or, for the largest magnitude, lightest at zero.
    """
    goal = goal or Goal.MAX
    steps = np.linspace(0, 1, count)
    turn = 0.0 if goal == Goal.MAX_ABS else goal.target
    if turn is None or not low < turn < high:
        at_low, at_high = goal.merit(np.array([low, high]))
        return steps[::-1] if at_low > at_high else steps
    ends = np.log([low, turn, high]) if is_logarithmic else np.array([low, turn, high])
    distances = np.abs(steps - (ends[1] - ends[0]) / (ends[2] - ends[0]))
    distances /= distances.max()
    return distances if goal == Goal.MAX_ABS else 1 - distances
