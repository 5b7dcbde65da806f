"""The fronts of a grid whose compositions each hold only a few of many elements.

A box of such a grid is mostly compositions with too many elements, so its bound proves little. Scoring them all, a
few thousand systems at a time, is quicker.
"""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.lattice import Lattice

from .mixing import Mixing
from .staircase import unbeaten

_MOST_SCORED = 200_000_000  # compositions, in about five seconds
_BLOCK = 250_000


def has_few_elements(lattice: Lattice) -> bool:
    """Whether scoring every composition is the quicker way for this lattice."""
    elements = len(lattice.low)
    unbounded = Lattice(lattice.total, (0,) * elements, (lattice.total,) * elements, lattice.max_elements)
    return 4 * lattice.max_elements <= elements and unbounded.count() <= _MOST_SCORED


def unbeaten_blocks(lattice: Lattice, mixing: Mixing) -> Iterator[tuple[Floats, Floats]]:
    """For each block of compositions, those that may lie on the one front and on the other: elements × compositions."""
    for size in range(1, min(lattice.max_elements, lattice.total) + 1):
        shares = Lattice(lattice.total, (1,) * size, (lattice.total,) * size, size).steps()
        every_system = combinations(range(len(lattice.low)), size)
        while systems := list(islice(every_system, max(1, _BLOCK // len(shares)))):
            yield from _unbeaten(lattice, mixing, np.array(systems), shares)


def _unbeaten(lattice: Lattice, mixing: Mixing, systems: Ints, shares: Ints) -> Iterator[tuple[Floats, Floats]]:
    """`systems` lists elements by position, and `shares` every way to divide the steps among as many."""
    low, high = np.array(lattice.low), np.array(lattice.high)
    has_required = np.count_nonzero(low[systems], axis=1) == np.count_nonzero(low)
    is_allowed = np.repeat(has_required[:, None], len(shares), axis=1)
    for elements, steps in zip(systems.T, shares.T, strict=True):
        is_allowed &= (low[elements, None] <= steps) & (steps <= high[elements, None])
    for one in lattice.sums:
        together = np.isin(systems, one.members).astype(np.int64) @ shares.T
        is_allowed &= (one.low <= together) & (together <= one.high)
    allowed = np.flatnonzero(is_allowed)
    if not len(allowed):
        return
    scores, slack = mixing.scores_in_systems(systems, shares.astype(np.float64))
    scores, slack = scores.take(allowed, axis=1), slack[allowed]

    def steps_of(kept: Ints) -> Floats:
        system, share = np.divmod(allowed[kept], len(shares))
        steps = np.zeros((len(kept), len(low)))
        np.put_along_axis(steps, systems[system], shares[share], axis=1)
        return steps.T

    yield steps_of(unbeaten(scores, slack)), steps_of(unbeaten(-scores, slack))
