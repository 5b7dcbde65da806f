"""Compositions so alike that measuring a second one tells next to nothing."""

import numpy as np

from compsieve.store.model.composition import Floats, Mask

_NEAR = 0.05  # of the typical distance between two of the library's compositions
_YARDSTICK = 256  # compositions on which that distance is taken


def twins_among(compositions: Floats, library: Floats) -> Mask:
    """Compositions × compositions, true for twins and for each with itself. `library` is a fair sample.

    Distances are between the square roots of the fractions. So two levels of a dopant can be twins, while a trace of
    another element makes another material.
    """
    typical = np.median(_squared_distances(library[:_YARDSTICK]))
    twins = _squared_distances(compositions) < _NEAR**2 * typical
    np.fill_diagonal(twins, True)
    return twins


def _squared_distances(compositions: Floats) -> Floats:
    roots = np.sqrt(compositions)
    centred = (roots - roots.mean(axis=0)).astype(np.float32)
    squares = np.sum(centred**2, axis=1)
    return squares[:, None] + squares - 2 * centred @ centred.T
