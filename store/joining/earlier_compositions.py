"""Rows that give the composition which their sample had before the library's file was corrected."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import some_rows

from .compositions import SAME_COMPOSITION, row_fractions
from .keys import by_each_key
from .matches import NONE, Match


@dataclass(frozen=True)
class EarlierForm:
    """A library as it was before an edit."""

    library: Library
    positions_now: Ints
    """For each of its samples, the position in the library now, or NONE."""


def corrected_samples(
    library: Library,
    table: Table,
    roles: Roles,
    options: ReadOptions,
    fractions: Floats,
    found: list[Match],
    forms: Iterable[EarlierForm],
) -> Ints:
    """For each row with a composition that its sample had only earlier, that sample's position. NONE for the others.

    `found` are the matches with the library as it is. The `forms`, latest first, are read only as far as needed.
    """
    is_named, is_contradicted, is_listed = (np.zeros(len(fractions), bool) for _ in range(3))
    for match in found:
        if match.option == "composition":
            is_listed |= match.samples != NONE
        else:
            is_named |= match.samples >= 0
            is_contradicted |= (match.samples >= 0) & ~_fits(library, fractions, match.samples)
    is_open = np.isfinite(fractions).all(axis=1) & (is_contradicted | ~(is_named | is_listed))

    samples = np.full(len(fractions), NONE)
    for form in forms if is_open.any() else ():
        earlier = _samples_in(form.library, table, roles, options, by_composition=~is_listed)
        is_found = is_open & (earlier >= 0)
        samples[is_found] = _with_formulas_corrected(form, library)[earlier[is_found]]
        is_open &= ~is_found
        if not is_open.any():
            break
    return np.where(_fits(library, fractions, samples), NONE, samples)


def note_corrected(library: Library, table: Table, corrected: Ints, match: Match) -> None:
    """Tell the user of the rows that were joined in spite of their compositions."""
    is_joined = (corrected >= 0) & (match.samples >= 0)
    if is_joined.any():
        samples = match.samples[is_joined]
        first = f"{library.label(samples[0])}{'; …' if len(np.unique(samples)) > 1 else ''}"
        table.warn(
            f'{some_rows(table.rows[is_joined])} gave a composition that has since been corrected in "{library.name}", '
            f"and went to the corrected sample ({first})"
        )


def _with_formulas_corrected(form: EarlierForm, library: Library) -> Ints:
    """The form's `positions_now`, with the formulas whose amounts were corrected in a list that has no ids.

    Only its place tells which formula that is now: a new one of the same elements, between the same two neighbours.
    """
    positions = form.positions_now.copy()
    if not library.formula_column or library.id_column or library.position:
        return positions
    padded = np.concatenate([[-1], np.where(positions == NONE, np.nan, positions), [len(library)]])
    before, after = padded[:-2], padded[2:]
    for old in np.flatnonzero((positions == NONE) & (after - before == 2)):
        new = int(before[old]) + 1
        if new not in positions and _elements_of(form.library, int(old)) == _elements_of(library, new):
            positions[old] = new
    return positions


def _elements_of(library: Library, sample: int) -> set[str]:
    return {element for element, share in zip(library.elements, library.fractions[sample], strict=True) if share}


def _samples_in(form: Library, table: Table, roles: Roles, options: ReadOptions, by_composition: Mask) -> Ints:
    """Each row's sample in an earlier form, where that had the row's composition, or NONE.

    An id or a position decides. Failing those the row number does, and then, for the given rows, the composition alone.
    """
    samples = np.full(len(table.rows), NONE)
    table = replace(table, warnings=[])
    try:
        fractions = row_fractions(form, table, options)
        found = by_each_key(form, table, roles, options, fractions)
    except InputError:  # the form lacks the key that is asked for
        return samples
    if fractions is None:
        return samples
    for match in sorted(found, key=lambda match: (match.option == "composition", match.option == "row")):
        is_taken = (samples == NONE) & (match.samples >= 0)
        if match.option == "row":
            is_taken &= _fits(form, fractions, match.samples)
        elif match.option == "composition":
            is_taken &= by_composition
        samples[is_taken] = match.samples[is_taken]
    return np.where(_fits(form, fractions, samples), samples, NONE)


def _fits(library: Library, fractions: Floats, samples: Ints) -> Mask:
    """The rows that have a sample, and its composition."""
    distance = np.abs(fractions - library.fractions[np.maximum(samples, 0)]).max(axis=1)
    return (samples >= 0) & (distance <= SAME_COMPOSITION)
