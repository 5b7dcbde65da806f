"""What each element does to a predicted map."""

from collections.abc import Sequence

import numpy as np

from compsieve.store.model.composition import Floats

EFFECT_STEP = 0.1
"""The atomic fraction that an element's effect is given for."""


def element_effects(elements: Sequence[str], fractions: Floats, predicted: Floats) -> dict[str, float]:
    """By how much the value changes when `EFFECT_STEP` of the map's mean composition gives way to an element.

    These are the slopes of the plane that comes closest to the map. An element that never varies in it is left out.
    """
    varying = np.flatnonzero(np.ptp(fractions, axis=0))
    if not len(varying):
        return {}
    mean = fractions.mean(axis=0)[varying]
    centred = fractions[:, varying] - mean
    scatter = centred.T @ centred
    # A little ridge, so that a direction in which the map hardly varies gets no wild slope.
    ridge = 1e-3 * np.trace(scatter) / len(varying) + 1e-12
    slopes = np.linalg.solve(scatter + ridge * np.eye(len(varying)), centred.T @ (predicted - predicted.mean()))
    effects = EFFECT_STEP * (slopes - mean @ slopes)
    return {elements[column]: effect for column, effect in zip(varying.tolist(), effects.tolist(), strict=True)}
