"""Comparing the ids of two files."""

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.reading.arrays import compute

from .matches import NONE, SEVERAL


def match_ids(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> Ints:
    """For each of their ids, the position of ours that is equal or, failing that, equal once normalised."""
    samples = _look_up(ours.cast(pa.string()), theirs.cast(pa.string()))
    if (samples != NONE).all():
        return samples
    alike = _look_up(normalised_ids(ours), normalised_ids(theirs))
    return np.where(samples == NONE, alike, samples)


def normalised_ids(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids without what a spreadsheet may change: letter case, leading zeros and a final `.0`."""
    unpadded = compute("replace_substring_regex", ids.cast(pa.string()), r"^0*(\d+)(\.0*)?$", r"\1")
    return compute("utf8_lower", unpadded)


def prefixed(wafers: pa.ChunkedArray, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each id with its wafer in front."""
    return compute("binary_join_element_wise", normalised_ids(wafers), normalised_ids(ids), "\n")


def off_by_one(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    """Whether two columns count the same number of things, one from 0 and the other from 1."""
    ours, theirs = ours.cast(pa.string()), theirs.cast(pa.string())
    ours_has_zero, theirs_has_zero = (compute("index", ids, "0").as_py() >= 0 for ids in (ours, theirs))
    if ours_has_zero == theirs_has_zero:
        return False
    from_zero, from_one = (ours.unique(), theirs.unique()) if ours_has_zero else (theirs.unique(), ours.unique())
    numbers = pa.array(np.arange(len(from_zero) + 1)).cast(pa.string())
    return from_zero.sort().equals(numbers[:-1].sort()) and from_one.sort().equals(numbers[1:].sort())


def _look_up(keys: pa.ChunkedArray, wanted: pa.ChunkedArray) -> Ints:
    """Each wanted text's position among the keys, or NONE or SEVERAL. An empty cell matches nothing."""
    both = pa.chunked_array([*keys.chunks, *wanted.chunks], pa.string()).combine_chunks().dictionary_encode()
    empty = len(both.dictionary)
    key_codes, wanted_codes = np.split(both.indices.fill_null(empty).to_numpy(), [len(keys)])
    places = np.full(empty + 1, NONE, np.int64)
    places[key_codes] = np.arange(len(keys))
    places[np.bincount(key_codes, minlength=len(places)) > 1] = SEVERAL
    places[empty] = NONE
    return places[wanted_codes]
