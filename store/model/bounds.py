"""When a bound can stand for its sample. `>2.6` is at least as good as 2.6 if high is best, but not if 2.6 is."""

from collections.abc import Callable

import numpy as np

from .composition import Floats, Ints, Mask
from .library import Library
from .objective import Goal
from .readings import Kind


def are_flattering(merit: Callable[[Floats], Floats], figures: Floats, sides: Ints) -> Mask:
    """The bounds that would be the best of these figures, although what lies beyond them may be worse.

    `sides` is 1 where the true value is above its figure, -1 where it is below, and 0 for a value. NaN is no figure.
    A bound that points towards zero is taken to end there. If there are only such bounds, none is flattering.
    """
    beyond = np.where(sides * figures < 0, 0.0, np.copysign(np.inf, sides))
    merits = merit(figures)
    is_doubtful = (sides != 0) & (merit(beyond) < merits)
    sure = merits[~is_doubtful & ~np.isnan(figures)]
    return is_doubtful & (merits >= sure.max()) if len(sure) else np.zeros(len(figures), np.bool_)


def values_or_bounds(library: Library, metric: str, goal: Goal) -> Floats:
    """Each sample's value or, if it has none, its bound's number unless that flatters it. NaN for the others."""
    values = library.values(metric)
    bounds = library.readings(metric).bounds_without_value(values)
    if not len(bounds):
        return values
    figures, sides = values.copy(), np.zeros(len(values), np.int64)
    figures[bounds.samples] = bounds.values
    sides[bounds.samples] = np.where(bounds.kinds == Kind.ABOVE, 1, -1)
    return np.where(are_flattering(goal.merit, figures, sides), np.nan, figures)
