"""Matching rows to the nearest sample, on the wafer or in composition."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints
from compsieve.store.reading.arrays import to_floats

NONE, SEVERAL, ELSEWHERE = -1, -2, -3
"""What stands for a sample's position when a row matches no sample, more than one, or is of another wafer."""
_MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3}


def points(columns: Mapping[str, pa.ChunkedArray], position: tuple[str, str]) -> Floats:
    """Rows × (x, y), with NaN for a coordinate that is missing, or so large that distances would overflow."""
    values = np.column_stack([to_floats(columns[header]) for header in position])
    return np.where(np.abs(values) < 1e100, values, np.nan)


def nearest(known: Floats, wanted: Floats, reach: float, norm: float = 2) -> Ints:
    """The nearest known point within reach of each wanted one. A second that is about as near makes it SEVERAL."""
    from scipy.spatial import KDTree

    samples = np.full(len(wanted), NONE)
    places, asked = np.flatnonzero(np.isfinite(known).all(axis=1)), np.isfinite(wanted).all(axis=1)
    if len(places) and asked.any():
        distance, found = KDTree(known[places]).query(wanted[asked], k=2, p=norm)
        best = np.where(distance[:, 1] <= 1.1 * distance[:, 0] + 1e-12, SEVERAL, places.take(found[:, 0], mode="clip"))
        samples[asked] = np.where(distance[:, 0] > reach + 1e-9, NONE, best)
    return samples


def match_positions(
    known: Floats,
    wanted: Floats,
    units: tuple[str, str],
    tolerance: float | None,
    wafers: tuple[pa.ChunkedArray, pa.ChunkedArray] | None,
) -> tuple[Ints, str]:
    """Each wanted point's sample, and a phrase on how. Without stated units, either side may be in mm or µm."""
    reach = _spacing(known) / 4 if tolerance is None else tolerance
    ours, theirs = (_MILLIMETRES.get(unit) for unit in units)
    scales = [theirs / ours] if ours and theirs else [1.0, 1e-3, 1e3]

    # Where wafers share coordinates, the wafer's id is a third coordinate that sets them far apart.
    heights: Floats = np.zeros(len(known) + len(wanted))
    if wafers and len(np.unique(known, axis=0)) < len(known):
        names = [name for side in wafers for name in side.cast(pa.string()).to_pylist()]
        heights = np.unique(np.array(names, str), return_inverse=True)[1].astype(np.float64) * (10 * reach + 1)
    known = np.column_stack([known, heights[: len(known)]])
    tries = {scale: nearest(known, np.column_stack([wanted * scale, heights[len(known) :]]), reach) for scale in scales}
    hits = {scale: len(np.unique(samples[samples >= 0])) for scale, samples in tries.items()}
    scale = max(hits, key=hits.__getitem__)
    samples, how = tries[scale], f"within {reach:.3g}"

    # A wrong unit or origin still lands a few rows on samples, or all of them on one.
    located = np.isfinite(wanted).all(axis=1)
    landed = 2 * np.count_nonzero(samples != NONE) > located.sum() or (tolerance is not None and scale == scales[0])
    crowded = scale < scales[0] and np.abs(wanted[located] * scale).max(initial=0) < 2 * reach
    if not landed or crowded:
        return np.full(len(wanted), NONE), how
    return samples, how + f", with x and y times {scale:g}" * (scale != 1)


def _spacing(positions: Floats) -> float:
    """The usual distance between neighbouring positions."""
    from scipy.spatial import KDTree

    positions = np.unique(positions[np.isfinite(positions).all(axis=1)], axis=0)
    return float(np.median(KDTree(positions).query(positions, k=2)[0][:, 1])) if len(positions) > 1 else 0.0
