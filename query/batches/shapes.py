"""Random smooth functions of composition. The same library gives the same functions, whatever the points."""

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

_DRAWS = 48  # functions from each process
_WAVES = 64  # random Fourier features of each process
_SIMPLEX_SPREAD = 0.4  # root mean square distance from the centre of a full ternary or quaternary
_LENGTH = 1.0  # median distance over which a property changes its course, on a full simplex, in atomic fractions
_MIXING = 0.3  # typical effect of one nat of mixing entropy, of either sign, in standard deviations of the process


def gaussian_processes(sample: Floats, points: Floats, count: int) -> Vectors:
    """Functions × points, from Matérn 5/2 processes that differ in length scale and in how they measure distance.

    `sample` stands for the library. These functions nearly always peak on its rim.
    """
    random = np.random.default_rng(1)
    library = _coordinates(sample)
    variances = library.var(axis=0)
    coordinates = (_coordinates(points) - library.mean(axis=0)).astype(np.float32)
    entropies = -np.sum(points * np.log(np.maximum(points, 1e-12)), axis=1)
    functions = [np.empty((0, len(points)), dtype=np.float32)]
    for _ in range(0, count, _DRAWS):
        on_roots = random.uniform()
        relevances = random.lognormal(0, 0.4, sample.shape[1])
        weights = np.outer(np.sqrt([1 - on_roots, on_roots]), relevances).ravel()
        spread = max(np.sqrt(weights**2 @ variances), 1e-4)
        # Whoever made a narrow library expects change within it: lengths shrink, but less than the library does.
        length = _LENGTH * random.lognormal(0, 0.7) * np.sqrt(spread / _SIMPLEX_SPREAD)
        # The spectrum of Matérn 5/2 is Student's t with five degrees of freedom.
        waves = random.normal(size=(_WAVES, len(weights))) / np.sqrt(random.chisquare(5, (_WAVES, 1)) / 5)
        phases = (waves * weights / length).astype(np.float32) @ coordinates.T
        features = np.vstack([np.cos(phases), np.sin(phases), entropies], dtype=np.float32)
        scales = np.append(np.full(2 * _WAVES, _WAVES**-0.5), _MIXING * random.lognormal(0, 0.5))
        drawn = (random.normal(size=(_DRAWS // 2, len(scales))) * scales).astype(np.float32) @ features
        functions += [drawn, -drawn]
    return np.vstack(functions)[:count]


def peaks(centres: Floats, points: Floats) -> Vectors:
    """Functions × points that fall with the distance from a centre each, as the sides of a volcano plot do."""
    # Between the fractions' square roots. Rounding keeps the sums from being exactly 1.
    squared_distances = centres.sum(axis=1)[:, None] + points.sum(axis=1) - 2 * np.sqrt(centres) @ np.sqrt(points).T
    return -np.sqrt(np.maximum(squared_distances, 0).astype(np.float32))


def _coordinates(compositions: Floats) -> Floats:
    """Fractions, and their square roots, which magnify small additions."""
    return np.hstack([compositions, np.sqrt(compositions)])
