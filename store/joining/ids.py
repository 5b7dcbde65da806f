"""Comparing the ids of two files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.reading.arrays import compute

from .nearness import NONE, SEVERAL


def _look_up(keys: Sequence[object], wanted: Sequence[object]) -> Ints:
    places: dict[object, int] = {}
    for place, key in enumerate(keys):
        places[key] = SEVERAL if key in places else place
    return np.array([NONE if key is None else places.get(key, NONE) for key in wanted], np.int64)


def by_column(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> Ints:
    """Match equal cells or, failing that, those that a spreadsheet would make equal."""
    samples = _look_up(ours.cast(pa.string()).to_pylist(), theirs.cast(pa.string()).to_pylist())
    if (samples == NONE).any():
        samples = np.where(
            samples == NONE, _look_up(forgiving(ours).to_pylist(), forgiving(theirs).to_pylist()), samples
        )
    return samples


def forgiving(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids without what a spreadsheet may change: letter case, leading zeros and a final `.0`."""
    return compute("utf8_lower", compute("replace_substring_regex", ids.cast(pa.string()), r"^0*(\d+)(\.0*)?$", r"\1"))
