"""Pareto fronts of any number of objectives, and the volume that they dominate.

Points have the objectives on their last axis, and more is better in each. The volume is measured from the origin. Seen
from there along a direction u, a point y dominates everything up to the distance min(yᵢ / uᵢ). So in m dimensions the
volume is a constant times the mean, over directions, of the m-th power of the farthest such distance. That makes the
batch with the largest expected volume the one with the largest expected best, which `best_batch` finds.
"""

import math

import numpy as np

from compsieve.store.model.composition import Floats, Mask, Vectors


def directions(objectives: int, count: int) -> Floats:
    """Count × objectives: unit vectors with no negative part, spread evenly, in an order with no pattern."""
    from scipy.special import ndtri

    # Additive recurrence with the generalised golden ratio, the root of x^(m + 1) = x + 1.
    ratio = 2.0
    for _ in range(50):
        ratio = (1 + ratio) ** (1 / (objectives + 1))
    steps = np.arange(1, count + 1)[:, None]
    in_cube = (0.5 + steps / ratio ** np.arange(1, objectives + 1)) % 1
    # Independent normal coordinates favour no direction.
    normals = np.maximum(ndtri(0.5 + in_cube / 2), 1e-9)
    unit_vectors = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return np.random.default_rng(0).permutation(unit_vectors)


def volumes_along(points: Floats | Vectors, along: Floats) -> Vectors:
    """Directions × points: the volume that each point alone dominates, as that direction sees it.

    The points are the same for all directions, or else there is a set of them for each.
    """
    objectives = along.shape[1]
    inverses = (1 / along).astype(np.float32)
    coordinates = np.maximum(points, 0).astype(np.float32)
    by_objective = [coordinates[..., axis] * inverses[:, [axis]] for axis in range(objectives)]
    distances = np.min(by_objective, axis=0)
    unit_ball = math.pi ** (objectives / 2) / math.gamma(objectives / 2 + 1)
    positive_part = unit_ball / 2**objectives
    return distances**objectives * np.float32(positive_part)


def on_front(points: Floats) -> Mask:
    """Which points no other beats, by being as good in every objective and better in one."""
    is_unbeaten = np.zeros(len(points), dtype=np.bool_)
    left = np.lexsort(-points.T)  # so no point is beaten by a later one
    while len(left):
        leader, others = points[left[0]], points[left]
        is_unbeaten[left[(others == leader).all(axis=1)]] = True
        left = left[(others > leader).any(axis=1)]
    return is_unbeaten


def is_beaten(points: Floats, front: Floats) -> Mask:
    """Which points are matched or beaten in every objective by one on the front."""
    beaten = np.zeros(points.shape[:-1], dtype=np.bool_)
    for rival in front:
        beaten |= (points <= rival).all(axis=-1)
    return beaten
