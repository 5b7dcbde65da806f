"""A quick approach to one front of a grid, so that the exact search has good compositions to beat from the start."""

import numpy as np

from compsieve.store.model.composition import Floats
from compsieve.store.model.lattice import Lattice

from .mixing import Mixing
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
    scores = _lower_bounds(mixing, steps)
    for halvings in range(lattice.total.bit_length()):
        stride = lattice.total >> halvings
        unexplored = steps
        for _ in range(_ROUNDS):
            trials = _neighbours(unexplored, lattice, stride)
            trials = trials.compress(lattice.meets_sums(trials), axis=1)
            trial_scores = _lower_bounds(mixing, trials)
            is_promising = ~Staircase.under(scores).beats(trial_scores)
            first_new = steps.shape[1]
            steps = np.hstack([steps, trials[:, is_promising]])
            scores = np.hstack([scores, trial_scores[:, is_promising]])

            best = outermost(scores)
            unexplored = steps[:, best[best >= first_new]]
            steps = steps[:, best]
            scores = scores[:, best]
            if not unexplored.size:
                break
    return Staircase.under(scores)


def _lower_bounds(mixing: Mixing, steps: Floats) -> Floats:
    """Scores that these compositions reach whatever the rounding."""
    scores, slack = mixing.scores(steps)
    return scores - slack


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
    every_nth = 1 + steps.size * len(steps) ** 2 // _TRIAL_CELLS
    steps = steps[:, ::every_nth]
    can_give = np.minimum(steps - np.array(lattice.low)[:, None], stride)
    can_take = np.array(lattice.high)[:, None] - steps
    amounts = np.minimum(can_give[:, None], can_take) * (1 - np.eye(len(steps)))[:, :, None]
    giver, taker, origin = np.nonzero(amounts)
    moved = amounts[giver, taker, origin]
    moves = np.arange(len(origin))
    trials = steps.take(origin, axis=1)
    trials[giver, moves] -= moved
    trials[taker, moves] += moved
    return trials.compress(np.count_nonzero(trials, axis=0) <= lattice.max_elements, axis=1)
