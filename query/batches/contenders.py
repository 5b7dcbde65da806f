"""The few hundred candidates that could turn out best, out of up to millions."""

import numpy as np

from compsieve.query.surrogate.model import Fitted
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Ints

from .candidates import Space
from .failures import Success
from .improvement import Utility

_SEARCHED = 6144  # candidates whose value is predicted, beside the extremes and the neighbours of the best
_NEIGHBOURS = 256
_BLOCK = 8192


def contenders(
    samples: Samples,
    space: Space,
    distinct: Ints,
    fitted: Fitted,
    utility: Utility,
    size: int,
    success: Success | None = None,
) -> Ints:
    """The most promising of these shuffled positions, in that order."""
    pool = space.shortlist(samples.fractions, distinct, _SEARCHED)
    centres, units = fitted.scores(samples.take(pool))
    if len(pool) < len(distinct):
        likeliest = samples.fractions[pool[utility(centres).argmax()]]
        near = _nearest(samples.fractions, space, distinct, likeliest)
        near = near[~np.isin(near, pool)]
        pool = np.append(pool, near)
        centres, units = np.hstack([(centres, units), fitted.scores(samples.take(near))])
    hoped = utility.hoped(centres, units)
    if success:
        hoped = hoped.min() + (hoped - hoped.min()) * success.weights(samples.take(pool))
    return pool[np.argsort(-hoped, kind="stable")[:size]]


def _nearest(fractions: Floats, space: Space, distinct: Ints, centre: Floats) -> Ints:
    middle = space.compositions(centre[None])
    blocks = np.array_split(distinct, len(distinct) // _BLOCK + 1)
    distances = np.concatenate([np.sum((space.compositions(fractions[rows]) - middle) ** 2, axis=1) for rows in blocks])
    return distinct[np.sort(np.argpartition(distances, _NEIGHBOURS)[:_NEIGHBOURS])]
