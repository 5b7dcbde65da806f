"""Which samples of a library's file are those of an earlier form of it: edited, sorted anew, or read otherwise."""

from collections.abc import Iterator, Sequence

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library

from .compositions import OTHER_COMPOSITION, SAME_COMPOSITION, from_weights, renormalised
from .nearness import NONE
from .sample_keys import (
    Keys,
    among,
    cell_keys,
    combined,
    id_keys,
    ids_are_numbers,
    number_keys,
    position_keys,
    setting_keys,
    wafer_keys,
)

_MOST_ROUNDED = 20_000  # among more samples than this, nearly every composition has a neighbour within rounding


def same_samples(old: Library, new: Library) -> Ints:
    """For each new sample its position in the old library, or NONE where there is doubt. All are for other data."""
    best = np.full(len(new), NONE)
    wafers = combined(wafer_keys(old, new), setting_keys(old, new))
    names = [combined(wafers, keys) for keys in (id_keys(old, new), position_keys(old, new)) if keys]
    for fractions in _comparable_fractions(old, new):
        found = _Matching(old, new, fractions, wafers, names).run()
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

    def __init__(
        self, old: Library, new: Library, fractions: tuple[Floats, Floats], wafers: Keys, names: list[Keys]
    ) -> None:
        self.old, self.new, self.fractions, self.wafers, self.names = old, new, fractions, wafers, names
        self.found = np.full(len(new), NONE)
        self.compositions = combined(wafers, number_keys(*fractions))

    def run(self) -> Ints:
        """Each new sample's position in the old library, or NONE."""
        names = self.names
        for keys in names:
            self._accept(self._pairs(combined(keys, self.compositions)))
        exact = np.count_nonzero(self.found >= 0)

        # Where a sample's name points to one old sample and its composition to another, neither is believed.
        is_named = np.zeros(len(self.new), bool)
        for keys in names[1:] if ids_are_numbers(self.old, self.new) else names:  # numbers may have been counted anew
            is_named |= self._pairs(keys) >= 0
        is_known = among(self.compositions[1], self.compositions[0][self._left()[0]]) & (self.found < 0)
        if is_known.any():
            self._accept(self._pairs(self.compositions), ~is_named)
        if (is_known & (self.found < 0)).any():
            self._accept(self._pairs(combined(self.compositions, cell_keys(self.old, self.new))), ~is_named)
            self._accept(self._pairs(self.compositions), ~is_named)
            self._accept(self._equal_compositions_in_order(), ~is_named)

        is_confirmed = False
        for keys in names:  # a corrected composition follows its name, if most of the others agree
            pairs = self._pairs(keys)
            distance = np.abs(self.fractions[0][pairs] - self.fractions[1]).max(axis=1)
            agreeing = exact + np.count_nonzero((pairs >= 0) & (distance <= OTHER_COMPOSITION))
            shared = np.count_nonzero(among(keys[1], keys[0][keys[0] != 0]))
            if 2 * agreeing > max(exact + np.count_nonzero(pairs >= 0), shared):
                self._accept(pairs, ~(is_named & is_known))
                is_confirmed = True

        self._accept(self._rounded_compositions(), ~is_named)
        is_related = is_confirmed or 2 * np.count_nonzero(self.found >= 0) > min(len(self.old), len(self.new))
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

    def _rounded_compositions(self) -> Ints:
        """Pairs that differ only by rounding, and that have no other sample as near."""
        pairs = np.full(len(self.new), NONE)
        old, new = (
            left[np.isfinite(own[left]).all(axis=1)] for left, own in zip(self._left(), self.fractions, strict=True)
        )
        if not len(old) or not len(new) or max(len(old), len(new)) > _MOST_ROUNDED:
            return pairs

        from scipy.spatial import KDTree

        ours, theirs = self.fractions[0][old], self.fractions[1][new]
        distances, neighbours = KDTree(ours).query(theirs, k=2, p=np.inf, distance_upper_bound=SAME_COMPOSITION)
        is_alone = np.isfinite(distances[:, 0]) & np.isinf(distances[:, 1])
        claims = np.bincount(neighbours.ravel(), minlength=len(old) + 1)
        is_alone &= claims[neighbours[:, 0]] == 1
        pairs[new[is_alone]] = old[neighbours[is_alone, 0]]
        return np.where(self.wafers[0][pairs] == self.wafers[1], pairs, NONE)

    def _equal_compositions_in_order(self) -> Ints:
        """Rows that nothing tells apart keep their order, as long as the others have kept theirs."""
        (old, new), pairs = self._left(), np.full(len(self.new), NONE)
        old_keys, new_keys = self.compositions
        old, new = old[among(old_keys[old], new_keys[new])], new[among(new_keys[new], old_keys[old])]
        if np.array_equal(old_keys[old], new_keys[new]):
            pairs[new] = old
        together = np.maximum(pairs, self.found)
        return pairs if (np.diff(together[together >= 0]) > 0).all() else np.full(len(self.new), NONE)
