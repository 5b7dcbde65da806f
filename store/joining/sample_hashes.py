"""Hashes of what tells samples apart, for two forms of a library's file."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import compute, filled, matches

from .ids import normalised_ids
from .positions import points
from .process import joint_codes
from .wafers import wafer_headers


class Keys(NamedTuple):
    """A hash for each old sample and for each new one. It is 0 where a sample has none."""

    old: Ints
    new: Ints

    @classmethod
    def split(cls, hashes: Ints, old_count: int) -> "Keys":
        """From the old samples' hashes, followed by the new ones'."""
        return cls(hashes[:old_count], hashes[old_count:])


def wafer_keys(old: Library, new: Library) -> Keys:
    """From the names of wafers or plates. They are all equal unless both files give such names."""
    ours = wafer_headers(list(old.columns))
    theirs = wafer_headers(list(new.columns))
    keys = _equal_keys(old, new)
    for word in ours.keys() & theirs.keys():
        sides = old.columns[ours[word]], new.columns[theirs[word]]
        if all(filled(side).any() for side in sides):
            keys = combined(keys, _text_keys(*(normalised_ids(side).fill_null("") for side in sides)))
    return keys


def setting_keys(old: Library, new: Library) -> Keys:
    """From the process variables that both have. A sample that is made otherwise is another sample."""
    shared = [name for name in dict.fromkeys(old.process + new.process) if name in old.columns and name in new.columns]
    codes = 1 + joint_codes([(old.columns[name], new.columns[name]) for name in shared], len(old) + len(new))
    return Keys.split(codes, len(old))


def id_keys(old: Library, new: Library) -> Keys | None:
    if not (old.id_column and new.id_column):
        return None
    return _text_keys(normalised_ids(old.columns[old.id_column]), normalised_ids(new.columns[new.id_column]))


def ids_are_numbers(old: Library, new: Library) -> bool:
    if not (old.id_column and new.id_column):
        return False
    return bool(matches(new.columns[new.id_column].cast(pa.string()), "[0-9]+").all())


def position_keys(old: Library, new: Library) -> Keys | None:
    if not (old.position and new.position):
        return None
    return number_keys(points(old.columns, old.position), points(new.columns, new.position))


def cell_keys(old: Library, new: Library) -> Keys:
    """From all the columns that the two share, other than the id."""
    keys = _equal_keys(old, new)
    for name in (old.columns.keys() & new.columns.keys()) - {new.id_column}:
        sides = (library.columns[name].cast(pa.string()).fill_null("") for library in (old, new))
        keys = combined(keys, _text_keys(*sides))
    return keys


def _equal_keys(old: Library, new: Library) -> Keys:
    return Keys(np.ones(len(old), np.int64), np.ones(len(new), np.int64))


def _text_keys(old: pa.ChunkedArray, new: pa.ChunkedArray) -> Keys:
    codes = pa.chunked_array([*old.chunks, *new.chunks], pa.string()).combine_chunks().dictionary_encode().indices
    keys = codes.fill_null(-1).to_numpy().astype(np.int64) + 1
    return Keys.split(keys, len(old))


def number_keys(old: Floats, new: Floats) -> Keys:
    """From rows of numbers, to nine decimals."""
    rounded = np.vstack([old, new]).round(9) + 0.0
    keys = np.ones(len(rounded), np.int64)
    for column in rounded.T:
        keys = _mixed(keys, np.ascontiguousarray(column).view(np.int64))
    keys[np.isnan(rounded).any(axis=1)] = 0
    return Keys.split(keys, len(old))


def combined(one: Keys, other: Keys) -> Keys:
    """Hashes that are equal where both of these are. A sample that lacks either has none."""

    def both(first: Ints, second: Ints) -> Ints:
        return np.where((first == 0) | (second == 0), 0, _mixed(first, second))

    return Keys(both(one.old, other.old), both(one.new, other.new))


def among(keys: Ints, others: Ints) -> Mask:
    """As `np.isin`, which sorts keys as scattered as these and takes many times as long."""
    found: Mask = compute("is_in", pa.array(keys), value_set=pa.array(others)).to_numpy(zero_copy_only=False)
    return found


def _mixed(one: Ints, other: Ints) -> Ints:
    from pandas.util import hash_array

    return hash_array(hash_array(one).view(np.int64) + other).view(np.int64)
