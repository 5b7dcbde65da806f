"""Matching rows to the nearest sample on the wafer."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.reading.arrays import to_floats

from .matches import NONE, SEVERAL

_AS_NEAR = 1.1  # times the distance to the nearest point
_MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3}


def points(columns: Mapping[str, pa.ChunkedArray], position: tuple[str, str]) -> Floats:
    """Rows × (x, y), with NaN for a coordinate that is missing, or so large that distances would overflow."""
    values = np.column_stack([to_floats(columns[header]) for header in position])
    return np.where(np.abs(values) < 1e100, values, np.nan)


def nearest(known: Floats, wanted: Floats, tolerance: float, norm: float = 2) -> Ints:
    """The nearest known point within tolerance of each wanted one. A second that is about as near makes it SEVERAL."""
    from scipy.spatial import KDTree

    samples = np.full(len(wanted), NONE)
    usable = np.flatnonzero(np.isfinite(known).all(axis=1))
    is_given = np.isfinite(wanted).all(axis=1)
    if not len(usable) or not is_given.any():
        return samples
    distances, neighbours = KDTree(known[usable]).query(wanted[is_given], k=2, p=norm)
    first, second = distances.T
    found = usable.take(neighbours[:, 0], mode="clip")
    found[second <= _AS_NEAR * first + 1e-12] = SEVERAL
    found[first > tolerance + 1e-9] = NONE
    samples[is_given] = found
    return samples


def match_positions(
    known: Floats,
    wanted: Floats,
    units: tuple[str, str],
    tolerance: float | None,
    wafers: tuple[pa.ChunkedArray, pa.ChunkedArray] | None,
) -> tuple[Ints, str]:
    """Each wanted point's sample, and a phrase on how it was found. `units` and `wafers` give the known side first."""
    radius = _spacing(known) / 4 if tolerance is None else tolerance

    # Where wafers share coordinates, the wafer's id is a third coordinate that sets them far apart.
    heights: Floats = np.zeros(len(known) + len(wanted))
    distinct = np.unique(known, axis=0)
    is_shared = len(distinct) < len(known)
    if wafers and is_shared:
        names = [name for side in wafers for name in side.cast(pa.string()).to_pylist()]
        _, wafer_numbers = np.unique(np.array(names, str), return_inverse=True)
        heights = wafer_numbers.astype(np.float64) * (10 * radius + 1)
    known_heights, wanted_heights = np.split(heights, [len(known)])
    stacked = np.column_stack([known, known_heights])

    scales = _possible_scales(*units)
    by_scale = {scale: nearest(stacked, np.column_stack([wanted * scale, wanted_heights]), radius) for scale in scales}
    # The unit and the origin are judged by x and y alone, whatever a row's wafer.
    spots = {scale: nearest(distinct, wanted * scale, radius) for scale in scales} if is_shared else by_scale
    scale = max(scales, key=lambda scale: (_count_samples(by_scale[scale]), _count_samples(spots[scale])))
    samples = by_scale[scale]
    how = f"within {radius:.3g}"

    # A wrong unit or origin still lands a few rows on samples, or all of them on one.
    is_located = np.isfinite(wanted).all(axis=1)
    most_match = 2 * np.count_nonzero(spots[scale] != NONE) > is_located.sum()
    is_as_asked = tolerance is not None and scale == scales[0]
    has_collapsed = scale < scales[0] and np.abs(wanted[is_located] * scale).max(initial=0) < 2 * radius
    if has_collapsed or not (most_match or is_as_asked):
        return np.full(len(wanted), NONE), how
    if scale != 1:
        how += f", with x and y times {scale:g}"
    return samples, how


def _possible_scales(known_unit: str, wanted_unit: str) -> list[float]:
    """The factors that may put the wanted points in the known ones' unit. Unstated, a unit may be mm or µm."""
    if known_unit in _MILLIMETRES and wanted_unit in _MILLIMETRES:
        return [_MILLIMETRES[wanted_unit] / _MILLIMETRES[known_unit]]
    return [1.0, 1e-3, 1e3]


def _count_samples(samples: Ints) -> int:
    return len(np.unique(samples[samples >= 0]))


def _spacing(positions: Floats) -> float:
    """The usual distance between neighbouring positions."""
    from scipy.spatial import KDTree

    positions = np.unique(positions[np.isfinite(positions).all(axis=1)], axis=0)
    if len(positions) < 2:
        return 0.0
    distances, _ = KDTree(positions).query(positions, k=2)  # the nearest is the point itself
    return float(np.median(distances[:, 1]))
