"""A number for each composition, by which equal ones are found and any are shuffled."""

import numpy as np
from numpy.typing import NDArray

from compsieve.store.model.composition import SYMBOLS, Floats

DIGITS = 1e6  # compositions that agree to six decimals are the same


def keys(elements: tuple[str, ...], fractions: Floats) -> NDArray[np.uint64]:
    """A hash of each composition. Sorting by it shuffles a library the same way whatever its rows' order."""
    total = np.zeros(len(fractions), dtype=np.uint64)
    for element, column in zip(elements, fractions.T, strict=True):
        bits = np.rint(column * DIGITS).astype(np.uint64) * np.uint64(2**32 * (SYMBOLS.index(element) + 1) + 1)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's finaliser, which leaves 0 at 0
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(multiplier)
        total += bits ^ (bits >> np.uint64(31))
    return total
