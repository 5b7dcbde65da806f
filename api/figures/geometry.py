"""Where samples lie on a plane, for the figures and for the page's maps."""

import numpy as np

from compsieve.store.model.composition import Floats, Vectors
from compsieve.store.model.library import Library

from . import style

TERNARY_SHARES = (0.2, 0.4, 0.6, 0.8)
"""Those at which a ternary plot has grid lines."""

_MOST_WAFERS = 24
_FITTED = 5_000  # vectors that the principal components are taken from


def polygon_corners(count: int) -> Floats:
    """Count × 2: a regular polygon on the unit circle, counter-clockwise from the top."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def ternary_line(corners: Floats, element: int, share: float) -> Floats:
    """The two ends of the line on which the element at this corner has this share."""
    own, *others = np.roll(corners, -element, axis=0)
    return share * own + (1 - share) * np.array(others)


def principal_plane(vectors: Vectors | Floats) -> tuple[Floats, list[str]]:
    """Coordinates along the first two principal components, and the labels of those axes."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    fitted = centred[style.thinned(np.arange(len(centred)), _FITTED)]
    variances, directions = np.linalg.eigh(fitted.T @ fitted)
    largest_two = slice(None, -3, -1)
    shares = np.abs(variances[largest_two]) / (variances.sum() or 1)
    labels = [f"Principal component {number} ({share:.0%} of variance)" for number, share in enumerate(shares, 1)]
    return centred @ directions[:, largest_two], labels


def wafer_column(samples: Library) -> str | None:
    """Where a third of the positions or more repeat, the first column that tells their wafers apart."""
    if samples.position is None:
        return None
    x, y = (samples.values(name) for name in samples.position)
    distinct_spots, spot_of_sample = np.unique(x + 1j * y, return_inverse=True)
    if len(distinct_spots) > 2 / 3 * len(samples):
        return None
    for name, column in samples.columns.items():
        wafers = column.combine_chunks().dictionary_encode(null_encoding="encode")
        if name in samples.position or len(wafers.dictionary) > _MOST_WAFERS:
            continue
        spot_and_wafer = spot_of_sample * _MOST_WAFERS + wafers.indices.to_numpy()
        if len(np.unique(spot_and_wafer)) == len(samples):
            return name
    return None
