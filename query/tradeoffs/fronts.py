"""The measured front, the predicted front, and a sample's chance of joining the measured one."""

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .hypervolume import is_beaten, on_front
from .outlook import DRAWS, Axes, Outlook

_DRAWN_TOGETHER = 384  # a joint draw's cost grows with the cube of the samples


def measured_front(axes: Axes, measured: Outlook) -> Ints:
    """The positions of the fully measured samples that meet the limits, and that none of those beats."""
    eligible = np.flatnonzero(axes.is_complete(measured.known) & axes.meets_limits(measured.known))
    points = axes.points(measured.known[:, eligible])
    return eligible[on_front(points)]


def predicted_front(axes: Axes, outlook: Outlook, front: Floats) -> Ints:
    """The positions of the samples that would be on the front if the predictions came true."""
    if not axes.objectives:
        return np.empty(0, np.int64)
    points = axes.points(outlook.predicted)
    eligible = np.flatnonzero(axes.meets_limits(outlook.predicted) & ~is_beaten(points, front))
    return eligible[on_front(points[eligible])]


def chances_of_joining(axes: Axes, outlook: Outlook, front: Floats) -> Floats:
    """Each sample's chance that it meets the limits, and that none on the front matches or beats it."""
    counts = np.zeros(len(outlook))
    for start in range(0, len(outlook), _DRAWN_TOGETHER):
        some = slice(start, start + _DRAWN_TOGETHER)
        values = outlook.take(some).draws()
        joins = axes.meets_limits(values) & ~is_beaten(axes.points(values), front)
        counts[some] = joins.sum(axis=0)
    return (counts + 0.5) / (DRAWS + 1)  # never quite 0 or 1
