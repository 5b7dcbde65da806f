"""Comparing the ids of two files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.reading.arrays import compute

from .matches import NONE, SEVERAL


def match_ids(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> Ints:
    """For each of their ids, the position of ours that is equal or, failing that, equal once normalised."""
    samples = _look_up(ours.cast(pa.string()).to_pylist(), theirs.cast(pa.string()).to_pylist())
    if (samples != NONE).all():
        return samples
    alike = _look_up(normalised_ids(ours).to_pylist(), normalised_ids(theirs).to_pylist())
    return np.where(samples == NONE, alike, samples)


def normalised_ids(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids without what a spreadsheet may change: letter case, leading zeros and a final `.0`."""
    unpadded = compute("replace_substring_regex", ids.cast(pa.string()), r"^0*(\d+)(\.0*)?$", r"\1")
    return compute("utf8_lower", unpadded)


def _look_up(keys: Sequence[object], wanted: Sequence[object]) -> Ints:
    """Each wanted key's position, or NONE or SEVERAL."""
    places: dict[object, int] = {}
    for place, key in enumerate(keys):
        places[key] = SEVERAL if key in places else place
    return np.array([NONE if key is None else places.get(key, NONE) for key in wanted], np.int64)
