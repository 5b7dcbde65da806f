"""Which samples of a library's file are those of an earlier form of it: edited, sorted anew, or read otherwise."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import filled, matches

from .compositions import OTHER_COMPOSITION, SAME_COMPOSITION, from_weights, renormalised
from .ids import forgiving
from .nearness import NONE, nearest, points
from .wafers import wafer_headers

Keys = tuple[Ints, Ints]
"""A hash for each old sample and for each new one. It is 0 where a sample has none."""


def same_samples(old: Library, new: Library) -> Ints:
    """For each new sample its position in the old library, or NONE where there is doubt. All are for other data."""
    best = np.full(len(new), NONE)
    for old_fractions, new_fractions in _comparable_fractions(old, new):
        found = _Matching(old, new, old_fractions, new_fractions).run()
        best = found if (found >= 0).sum() > (best >= 0).sum() else best
        if (best >= 0).sum() >= 0.99 * min(len(old), len(new)):
            break
    return best


def _comparable_fractions(old: Library, new: Library) -> Iterator[tuple[Floats, Floats]]:
    """Both sides' compositions: as they are, without the elements that one leaves out, and with one side by weight."""
    every, shared = sorted({*old.elements, *new.elements}), sorted({*old.elements} & {*new.elements})
    if shared != every:
        yield _over(old, every), _over(new, every)
    if len(shared) == min(len(old.elements), len(new.elements)):
        ours, theirs = renormalised(_over(old, shared)), renormalised(_over(new, shared))
        yield ours, theirs
        yield from_weights(shared, ours), theirs
        yield ours, from_weights(shared, theirs)


def _over(library: Library, elements: Sequence[str]) -> Floats:
    own = dict(zip(library.elements, library.fractions.T, strict=True))
    return np.column_stack([own.get(element, np.zeros(len(library))) for element in elements])


class _Matching:
    """Pairs the samples by one key after another, the surest first."""

    def __init__(self, old: Library, new: Library, old_fractions: Floats, new_fractions: Floats) -> None:
        self.old, self.new, self.fractions = old, new, (old_fractions, new_fractions)
        self.found = np.full(len(new), NONE)
        self.wafers = self._wafer_keys()
        self.compositions = _combined(self.wafers, _number_keys(old_fractions, new_fractions))

    def run(self) -> Ints:
        names = [_combined(self.wafers, keys) for keys in (self._id_keys(), self._position_keys()) if keys]
        for keys in names:
            self._accept(self._pairs(_combined(keys, self.compositions)))
        confirmed = self.found >= 0

        # Where a sample's name points to one old sample and its composition to another, neither is believed.
        named = [self._pairs(keys) for keys in names]
        binding = named[1:] if self._ids_are_numbers() else named  # numbers may have been counted anew
        is_bound = np.any([pairs >= 0 for pairs in binding], axis=0) if binding else np.zeros(len(self.new), bool)
        in_doubt = is_bound & (self._pairs(self.compositions) >= 0)
        for keys in (_combined(self.compositions, self._cell_keys()), self.compositions):
            self._accept(self._pairs(keys), ~is_bound)

        is_confirmed = False
        for keys in names:  # a corrected composition follows its name, if most of the others agree
            pairs = self._pairs(keys)
            distance = np.abs(self.fractions[0][pairs] - self.fractions[1]).max(axis=1)
            agreeing = confirmed.sum() + np.count_nonzero((pairs >= 0) & (distance <= OTHER_COMPOSITION))
            if 2 * agreeing > max(confirmed.sum() + (pairs >= 0).sum(), np.isin(keys[1], keys[0][keys[0] != 0]).sum()):
                self._accept(pairs, ~in_doubt)
                is_confirmed = True

        self._accept(self._near_compositions(), ~is_bound)
        self._accept(self._equal_compositions_in_order(), ~is_bound)
        is_related = is_confirmed or 2 * (self.found >= 0).sum() > min(len(self.old), len(self.new))
        return self.found if is_related else np.full(len(self.new), NONE)

    def _left(self) -> tuple[Ints, Ints]:
        """The positions of the old and of the new samples that have no partner yet."""
        taken = np.zeros(len(self.old), bool)
        taken[self.found[self.found >= 0]] = True
        return np.flatnonzero(~taken), np.flatnonzero(self.found < 0)

    def _accept(self, pairs: Ints, allowed: Mask | bool = True) -> None:
        self.found = np.where((pairs >= 0) & allowed, pairs, self.found)

    def _pairs(self, keys: Keys) -> Ints:
        """Among the samples that are left, those whose key occurs once on each side."""
        sides = []
        for own, left in zip(keys, self._left(), strict=True):
            values, first, counts = np.unique(own[left], return_index=True, return_counts=True)
            is_single = (counts == 1) & (values != 0)
            sides.append((values[is_single], left[first[is_single]]))
        (old_keys, old_places), (new_keys, new_places) = sides
        _, in_old, in_new = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
        pairs = np.full(len(self.new), NONE)
        pairs[new_places[in_new]] = old_places[in_old]
        return pairs

    def _near_compositions(self) -> Ints:
        """Those that were only rounded. Each must be the other's nearest."""
        (old, new), pairs = self._left(), np.full(len(self.new), NONE)
        if len(old) and len(new):
            ours, theirs = self.fractions[0][old], self.fractions[1][new]
            forth, back = (
                nearest(ours, theirs, SAME_COMPOSITION, np.inf),
                nearest(theirs, ours, SAME_COMPOSITION, np.inf),
            )
            partner = np.maximum(forth, 0)
            is_mutual = (forth >= 0) & (back[partner] == np.arange(len(new)))
            is_mutual &= self.wafers[0][old[partner]] == self.wafers[1][new]
            pairs[new[is_mutual]] = old[partner[is_mutual]]
        return pairs

    def _equal_compositions_in_order(self) -> Ints:
        """Rows that nothing tells apart keep their order, as long as the others have kept theirs."""
        (old, new), pairs = self._left(), np.full(len(self.new), NONE)
        old_keys, new_keys = self.compositions
        old, new = old[np.isin(old_keys[old], new_keys[new])], new[np.isin(new_keys[new], old_keys[old])]
        if np.array_equal(old_keys[old], new_keys[new]):
            pairs[new] = old
        together = np.maximum(pairs, self.found)
        return pairs if (np.diff(together[together >= 0]) > 0).all() else np.full(len(self.new), NONE)

    def _wafer_keys(self) -> Keys:
        ours, theirs = wafer_headers(list(self.old.columns)), wafer_headers(list(self.new.columns))
        keys = np.ones(len(self.old), np.int64), np.ones(len(self.new), np.int64)
        for word in ours.keys() & theirs.keys():
            sides = self.old.columns[ours[word]], self.new.columns[theirs[word]]
            if all(filled(side).any() for side in sides):
                keys = _combined(keys, _text_keys(*(forgiving(side).fill_null("") for side in sides)))
        return keys

    def _id_keys(self) -> Keys | None:
        if not (self.old.id_column and self.new.id_column):
            return None
        return _text_keys(
            forgiving(self.old.columns[self.old.id_column]), forgiving(self.new.columns[self.new.id_column])
        )

    def _ids_are_numbers(self) -> bool:
        if not (self.old.id_column and self.new.id_column):
            return False
        return bool(matches(self.new.columns[self.new.id_column].cast(pa.string()), "[0-9]+").all())

    def _position_keys(self) -> Keys | None:
        if not (self.old.position and self.new.position):
            return None
        return _number_keys(points(self.old.columns, self.old.position), points(self.new.columns, self.new.position))

    def _cell_keys(self) -> Keys:
        """From all the other columns that the two share."""
        keys = self.wafers
        old, new = self._left()
        for name in (
            self.old.columns.keys() & self.new.columns.keys() - {self.new.id_column} if len(old) and len(new) else ()
        ):
            sides = (library.columns[name].cast(pa.string()).fill_null("") for library in (self.old, self.new))
            keys = _combined(keys, _text_keys(*sides))
        return keys


def _text_keys(old: pa.ChunkedArray, new: pa.ChunkedArray) -> Keys:
    codes = pa.chunked_array([*old.chunks, *new.chunks], pa.string()).combine_chunks().dictionary_encode().indices
    keys = codes.fill_null(-1).to_numpy().astype(np.int64) + 1
    return keys[: len(old)], keys[len(old) :]


def _number_keys(old: Floats, new: Floats) -> Keys:
    """From rows of numbers, to nine decimals."""
    rounded = np.vstack([old, new]).round(9) + 0.0
    keys = np.ones(len(rounded), np.int64)
    for column in rounded.T:
        keys = _mixed(keys, np.ascontiguousarray(column).view(np.int64))
    keys[np.isnan(rounded).any(axis=1)] = 0
    return keys[: len(old)], keys[len(old) :]


def _combined(one: Keys, other: Keys) -> Keys:
    old, new = (np.where((a == 0) | (b == 0), 0, _mixed(a, b)) for a, b in zip(one, other, strict=True))
    return old, new


def _mixed(one: Ints, other: Ints) -> Ints:
    from pandas.util import hash_array

    return hash_array(hash_array(one).view(np.int64) + other).view(np.int64)
