"""A quick approach to one front of a grid, so that the exact search has good compositions to beat from the start."""

import numpy as np

from compsieve.store.model.composition import Floats
from compsieve.store.model.lattice import Lattice

from .boxes import Mixing
from .staircase import Staircase, outermost

_ROUNDS = 6  # for each stride
_TRIAL_CELLS = 400_000  # trial compositions × elements in a round


def climb(lattice: Lattice, mixing: Mixing) -> Staircase:
    """A staircase under the scores of allowed compositions, found by moving ever fewer steps between two elements."""
    steps = _any_composition(lattice)[:, None]
    if not lattice.meets_sums(steps)[0]:
        steps = _into_sums(steps, lattice)
    if not steps.size:
        return Staircase.under(np.empty((2, 0)))
    reached = np.subtract(*mixing.scores(steps))
    for halvings in range(lattice.total.bit_length()):
        fresh = steps
        for _ in range(_ROUNDS):
            trials = _neighbours(fresh, lattice, lattice.total >> halvings)
            trials = trials.compress(lattice.meets_sums(trials), axis=1)
            scores = np.subtract(*mixing.scores(trials))
            promising = ~Staircase.under(reached).beats(scores)
            tried = steps.shape[1]
            steps, reached = np.hstack([steps, trials[:, promising]]), np.hstack([reached, scores[:, promising]])
            best = outermost(reached)
            fresh, steps, reached = steps[:, best[best >= tried]], steps[:, best], reached[:, best]
            if not fresh.size:
                break
    return Staircase.under(reached)


def _any_composition(lattice: Lattice) -> Floats:
    """Fill the elements that must be present and then the roomiest, which takes the fewest elements."""
    steps = np.array(lattice.low, dtype=np.float64)
    for element in np.lexsort((np.negative(lattice.high), steps == 0)):
        steps[element] = min(lattice.high[element], steps[element] + lattice.total - steps.sum())
    return steps


def _into_sums(steps: Floats, lattice: Lattice) -> Floats:
    """A composition that keeps the bounds of the sums, reached from this one by single steps. Empty if none is."""

    def excess(trials: Floats) -> Floats:
        together = [trials[list(one.members)].sum(axis=0) for one in lattice.sums]
        pairs = zip(lattice.sums, together, strict=True)
        return np.sum([np.abs(each - each.clip(one.low, one.high)) for one, each in pairs], axis=0)

    while excess(steps)[0]:
        trials = _neighbours(steps, lattice, 1)
        if not (excess(trials) < excess(steps)).any():
            return steps[:, :0]
        steps = trials[:, [excess(trials).argmin()]]
    return steps


def _neighbours(steps: Floats, lattice: Lattice, stride: int) -> Floats:
    """The compositions one move away from these, or from an even sample if they are many. Sums are not checked."""
    steps = steps[:, :: 1 + steps.size * len(steps) ** 2 // _TRIAL_CELLS]
    can_give = np.minimum(steps - np.array(lattice.low)[:, None], stride)
    can_take = np.array(lattice.high)[:, None] - steps
    amounts = np.minimum(can_give[:, None], can_take) * (1 - np.eye(len(steps)))[:, :, None]
    giver, taker, origin = np.nonzero(amounts)
    moved, moves = amounts[giver, taker, origin], np.arange(len(origin))
    trials = steps.take(origin, axis=1)
    trials[giver, moves] -= moved
    trials[taker, moves] += moved
    return trials.compress(np.count_nonzero(trials, axis=0) <= lattice.max_elements, axis=1)
