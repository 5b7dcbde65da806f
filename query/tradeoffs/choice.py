"""Which candidates are expected to add most to the volume that the front dominates."""

import numpy as np

from compsieve.query.batches.expected_best import best_batch
from compsieve.query.batches.failures import happens
from compsieve.store.model.composition import Floats, Ints, Vectors

from .hypervolume import directions, volumes_along
from .outlook import DRAWS, Axes, Outlook

_SHORTLIST_DIRECTIONS = 64
_DIRECTIONS_PER_DRAW = 4


def most_promising(axes: Axes, outlook: Outlook, front: Floats, weights: Floats, size: int) -> Ints:
    """The positions of the `size` samples that a lucky reading would take furthest past the front.

    Every direction's best comes first, then every direction's second best, and so on.
    """
    if len(outlook) <= size:
        return np.arange(len(outlook))
    intervals = np.array([[one.low, one.predicted, one.high] for one in outlook.predictions])
    lucky_points = axes.points(intervals).max(axis=0)
    along = directions(lucky_points.shape[1], _SHORTLIST_DIRECTIONS)
    volumes = volumes_along(lucky_points, along)
    front_volumes = volumes_along(front, along).max(axis=1, initial=0, keepdims=True)
    gains = np.maximum(volumes - front_volumes, 0) + 1e-3 * volumes  # the second term orders those that gain nothing
    gains = gains * weights * axes.chance_of_limits(outlook)

    ranked = np.argsort(-gains, axis=1, kind="stable")[:, :size]  # directions × ranks
    in_turn = ranked.T.ravel()
    _, first_places = np.unique(in_turn, return_index=True)
    return in_turn[np.sort(first_places)[:size]]


def most_improving(
    axes: Axes, contenders: Outlook, unfinished: Outlook, front: Floats, weights: Floats, size: int
) -> tuple[Ints, float | None]:
    """The positions of the contenders that add most volume to the front and to the unfinished samples, over the draws.

    With them comes what they are expected to add, as a share of the volume without them.
    """
    count = len(contenders)
    drawn, along = _drawn_volumes(axes, contenders.followed_by(unfinished))
    without_batch = np.hstack([drawn[:, count:], volumes_along(front, along)]).max(axis=1, initial=0)
    volumes = drawn[:, :count] * happens(weights, len(drawn))

    # Where no draw adds anything, the batch is filled in this order.
    promise = volumes.mean(axis=0) + 1e-6 * axes.chance_of_limits(contenders)
    order = np.argsort(-promise, kind="stable")
    chosen = order[best_batch(volumes[:, order], size, without_batch)]

    if not without_batch.any():
        return chosen, None
    added = np.maximum(volumes[:, chosen].max(axis=1, initial=0) - without_batch, 0)
    return chosen, float(added.sum() / without_batch.sum())


def _drawn_volumes(axes: Axes, outlook: Outlook) -> tuple[Vectors, Floats]:
    """Directions × samples of volumes, and those directions. Each has a draw of the readings, which a few share.

    A drawn sample that breaks a limit has no volume.
    """
    values = outlook.draws()
    points = np.nan_to_num(axes.points(values)) * axes.meets_limits(values)[..., None]
    along = directions(points.shape[2], DRAWS * _DIRECTIONS_PER_DRAW)
    volumes = [volumes_along(points, one_per_draw) for one_per_draw in np.split(along, _DIRECTIONS_PER_DRAW)]
    return np.vstack(volumes), along
