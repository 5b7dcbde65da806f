"""Which samples of a library's file are those of an earlier form of it: edited, sorted anew, or read otherwise."""

from collections.abc import Iterator

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library

from .compositions import OTHER_COMPOSITION, SAME_COMPOSITION, from_weights, renormalised
from .matches import NONE
from .near_formulas import are_other_compounds
from .sample_hashes import (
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
        if (found >= 0).sum() > (best >= 0).sum():
            best = found
        if (best >= 0).sum() >= 0.99 * min(len(old), len(new)):
            break
    return best


def _comparable_fractions(old: Library, new: Library) -> Iterator[tuple[Floats, Floats]]:
    """Both sides' compositions: as they are, without the elements that one leaves out, and with one side by weight."""
    every = sorted({*old.elements, *new.elements})
    shared = sorted({*old.elements} & {*new.elements})
    if shared != every:
        yield old.fractions_under(every), new.fractions_under(every)
    if len(shared) == min(len(old.elements), len(new.elements)):
        ours = renormalised(old.fractions_under(shared))
        theirs = renormalised(new.fractions_under(shared))
        yield ours, theirs
        yield from_weights(shared, ours), theirs
        yield ours, from_weights(shared, theirs)


class _Matching:
    """Pairs the samples by one key after another, the surest first."""

    def __init__(
        self, old: Library, new: Library, fractions: tuple[Floats, Floats], wafers: Keys, names: list[Keys]
    ) -> None:
        self.old = old
        self.new = new
        self.old_fractions, self.new_fractions = fractions
        self.wafers = wafers
        self.names = names
        """The keys that name a sample: its id and its position, as far as both files have them."""
        self.found = np.full(len(new), NONE)
        self.compositions = combined(wafers, number_keys(*fractions))

    def run(self) -> Ints:
        """Each new sample's position in the old library, or NONE."""
        for keys in self.names:
            self._accept(self._pairs(combined(keys, self.compositions)))
        exact = int(np.count_nonzero(self.found >= 0))

        # Where a sample's name points to one old sample and its composition to another, neither is believed.
        has_old_name = self._has_old_name()
        old_left, _ = self._left()
        has_old_composition = among(self.compositions.new, self.compositions.old[old_left]) & (self.found < 0)
        self._match_compositions(has_old_composition, allowed=~has_old_name)
        names_agree = self._match_names(exact, allowed=~(has_old_name & has_old_composition))
        self._accept(self._rounded_compositions(), allowed=~has_old_name)

        most_are_found = 2 * np.count_nonzero(self.found >= 0) > min(len(self.old), len(self.new))
        return self.found if names_agree or most_are_found else np.full(len(self.new), NONE)

    def _has_old_name(self) -> Mask:
        """The new samples that have the name of an old one which is left. Numbers may have been counted anew."""
        is_named = np.zeros(len(self.new), bool)
        names = self.names[1:] if ids_are_numbers(self.old, self.new) else self.names
        for keys in names:
            is_named |= self._pairs(keys) >= 0
        return is_named

    def _match_compositions(self, wanted: Mask, allowed: Mask) -> None:
        """Pair equal compositions. Those that several samples have go by their other cells, and then by their order."""
        if wanted.any():
            self._accept(self._pairs(self.compositions), allowed)
        if (wanted & (self.found < 0)).any():
            self._accept(self._pairs(combined(self.compositions, cell_keys(self.old, self.new))), allowed)
            self._accept(self._pairs(self.compositions), allowed)
            self._accept(self._equal_compositions_in_order(), allowed)
            if self.new.formula_column and not self.names:
                self._accept(self._first_copies(cell_keys(self.old, self.new)), allowed)
                self._accept(self._first_copies(self._place_keys()), allowed)

    def _match_names(self, exact: int, allowed: Mask) -> bool:
        """Let a corrected composition follow its name, if most names agree with theirs. Returns whether they do.

        `exact` samples were paired by name and composition together.
        """
        most_agree = False
        for keys in self.names:
            pairs = self._pairs(keys)
            distance = np.abs(self.old_fractions[pairs] - self.new_fractions).max(axis=1)
            agreeing = exact + np.count_nonzero((pairs >= 0) & (distance <= OTHER_COMPOSITION))
            shared = np.count_nonzero(among(keys.new, keys.old[keys.old != 0]))
            if 2 * agreeing > max(exact + np.count_nonzero(pairs >= 0), shared):
                self._accept(pairs, allowed)
                most_agree = True
        return most_agree

    def _left(self) -> tuple[Ints, Ints]:
        """The positions of the old and of the new samples that have no partner yet."""
        taken = np.zeros(len(self.old), bool)
        taken[self.found[self.found >= 0]] = True
        return np.flatnonzero(~taken), np.flatnonzero(self.found < 0)

    def _accept(self, pairs: Ints, allowed: Mask | bool = True) -> None:
        self.found = np.where((pairs >= 0) & allowed, pairs, self.found)

    def _pairs(self, keys: Keys) -> Ints:
        """Among the samples that are left, those whose key occurs once on each side."""
        old_left, new_left = self._left()
        old_keys, old_places = _occurring_once(keys.old, old_left)
        new_keys, new_places = _occurring_once(keys.new, new_left)
        _, in_old, in_new = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
        pairs = np.full(len(self.new), NONE)
        pairs[new_places[in_new]] = old_places[in_old]
        return pairs

    def _place_keys(self) -> Keys:
        """Equal for rows that follow the same paired sample, whatever has been typed into their cells."""
        is_paired = np.zeros(len(self.old), bool)
        is_paired[self.found[self.found >= 0]] = True
        above_old = np.maximum.accumulate(np.where(is_paired, np.arange(len(self.old)), NONE))
        above_new = np.maximum.accumulate(np.where(self.found >= 0, np.arange(len(self.new)), NONE))
        partners = np.where(above_new >= 0, self.found[above_new], NONE)
        return number_keys(above_old[:, None].astype(float), partners[:, None].astype(float))

    def _first_copies(self, shared: Keys) -> Ints:
        """Pairs of a row that the old list has once and the first of its new copies that has the `shared` key too."""
        keys = combined(self.compositions, shared)
        old_left, new_left = self._left()
        old_keys, old_places = _occurring_once(keys.old, old_left)
        _, in_old, first_in_new = np.intersect1d(old_keys, keys.new[new_left], return_indices=True)
        pairs = np.full(len(self.new), NONE)
        pairs[new_left[first_in_new]] = old_places[in_old]
        return pairs

    def _rounded_compositions(self) -> Ints:
        """Pairs that differ only by rounding, and that have no other sample as near."""
        pairs = np.full(len(self.new), NONE)
        old, new = self._left()
        old = old[np.isfinite(self.old_fractions[old]).all(axis=1)]
        new = new[np.isfinite(self.new_fractions[new]).all(axis=1)]
        if not len(old) or not len(new) or max(len(old), len(new)) > _MOST_ROUNDED:
            return pairs

        from scipy.spatial import KDTree

        tree = KDTree(self.old_fractions[old])
        distances, neighbours = tree.query(
            self.new_fractions[new], k=2, p=np.inf, distance_upper_bound=SAME_COMPOSITION
        )
        is_alone = np.isfinite(distances[:, 0]) & np.isinf(distances[:, 1])
        claims = np.bincount(neighbours.ravel(), minlength=len(old) + 1)
        is_alone &= claims[neighbours[:, 0]] == 1
        new, old = new[is_alone], old[neighbours[is_alone, 0]]
        pairs[new] = old
        if self.old.formula_column and self.new.formula_column:
            ours = self.old.columns[self.old.formula_column].take(old)
            theirs = self.new.columns[self.new.formula_column].take(new)
            pairs[new[are_other_compounds(distances[is_alone, 0], ours, theirs)]] = NONE
        return np.where(self.wafers.old[pairs] == self.wafers.new, pairs, NONE)

    def _equal_compositions_in_order(self) -> Ints:
        """Pairs of rows that nothing tells apart, in their order, as long as the others have kept theirs."""
        pairs = np.full(len(self.new), NONE)
        old, new = self._left()
        old_keys, new_keys = self.compositions
        old, new = old[among(old_keys[old], new_keys[new])], new[among(new_keys[new], old_keys[old])]
        if np.array_equal(old_keys[old], new_keys[new]):
            pairs[new] = old
        together = np.maximum(pairs, self.found)
        return pairs if (np.diff(together[together >= 0]) > 0).all() else np.full(len(self.new), NONE)


def _occurring_once(hashes: Ints, positions: Ints) -> tuple[Ints, Ints]:
    """The hashes that only one of the samples at these positions has, and that sample's position."""
    values, first, counts = np.unique(hashes[positions], return_index=True, return_counts=True)
    is_single = (counts == 1) & (values != 0)
    return values[is_single], positions[first[is_single]]
