"""Finding the sample that each row of measurements belongs to."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import compute, take, to_mask
from compsieve.store.reading.columns.formulas import formula_candidates
from compsieve.store.reading.columns.headers import is_id
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option, some_rows

from .columns import is_batch
from .compositions import OTHER_COMPOSITION, from_weights, row_fractions
from .earlier_compositions import EarlierForm, corrected_samples, note_corrected
from .keys import by_each_key
from .matches import ELSEWHERE, NONE, OTHER_SETTING, Match
from .process import check_settings, differing_settings, redirected_rows, setting_headers
from .wafer_names import WaferNames
from .wafers import check_one_wafer_each, rows_of_own_wafer


def match_rows(
    library: Library, table: Table, roles: Roles, options: ReadOptions, names: WaferNames, forms: Iterable[EarlierForm]
) -> Match:
    """Match by the key that is asked for, or else by every key that the two share, provided that those agree.

    A composition that the row's sample had in one of the library's earlier `forms` counts as the one that it has now.
    """
    own = rows_of_own_wafer(library, table, options.join, names)
    fractions = row_fractions(library, table, options)
    found = by_each_key(library, table, roles, options, fractions)
    corrected = np.full(len(table.rows), NONE)
    if fractions is not None:
        corrected = corrected_samples(library, table, roles, options, fractions, found, forms)
        if (corrected >= 0).any():
            fractions = np.where(corrected[:, None] >= 0, library.fractions[corrected], fractions)
            found = by_each_key(library, replace(table, warnings=[]), roles, options, fractions)
    if not options.join and _names_are_formulas(library, table):
        by_formula = replace(options, join="composition")
        named = row_fractions(library, table, by_formula)
        for match in by_each_key(library, table, roles, by_formula, named):
            # The names of an earlier file are a key too, but one that knows only the samples measured by then.
            if all(_extends(match, other) for other in found):
                fractions, found = named, [*found, match]
    found = [replace(match, samples=np.where(own, match.samples, ELSEWHERE)) for match in found]
    if not found:
        message = (
            f"{table.label} has no {options.join or 'row, id, position or composition'} to join by safely. It has "
            f'{listing(table.columns)}, and "{library.name}" has {listing([*library.columns, *library.elements])}. '
            f"Name a shared column with {option('join')}, or give {option('join', 'order')} if both list the same "
            "samples in the same order"
        )
        if table.leftover_index in library.columns:
            message += f". If both were cut from one DataFrame and kept its index, give {option('join', 'index')}"
        raise InputError(message)

    # A batch's row numbers go stale when the library's file is sorted anew, and its compositions then show it.
    first = found[0]
    has_stale_rows = first.option == "row" and is_batch(table.columns) and _is_stale(library, table, fractions, first)
    if has_stale_rows:
        found = _in_place_of_rows(library, table, fractions, found, own) or found
    best = max(found, key=Match.count)
    if [match.option for match in found if match.count()] == ["row"]:
        _check_counted_from_one(library, table)
    if not options.join and is_batch(table.columns):
        _check_same_library(library, table, fractions, found)
    if best is first and has_stale_rows and not _differing(library, fractions, first).any():
        check_settings(library, table, first.samples, first.key)  # it is the settings that set the keys apart
    for other in found:
        _check_agreement(library, table, fractions, best, other)
    _check_compositions(library, table, fractions, best, is_asked=bool(options.join))
    check_settings(library, table, best.samples, best.key)
    if not options.join:
        check_one_wafer_each(library, table, best.samples)
    best = _with_other_settings(library, table, roles, options, fractions, best)
    note_corrected(library, table, corrected, best)
    if has_stale_rows and not _differing(library, fractions, first).any():  # so only settings were changed
        return replace(best, redirected=redirected_rows(library, table, first.samples, best.samples))
    return best


def _with_other_settings(
    library: Library, table: Table, roles: Roles, options: ReadOptions, fractions: Floats | None, match: Match
) -> Match:
    """The match with OTHER_SETTING for the rows that only their process values keep from a sample."""
    headers = setting_headers(library, table).values()
    is_lost = match.samples == NONE
    if not headers or not is_lost.any() or table.find(options.join or "") in headers:
        return match
    without = replace(
        table, columns={header: cells for header, cells in table.columns.items() if header not in headers}
    )
    samples = match.samples.copy()
    for loose in by_each_key(library, without, roles, options, fractions):
        if loose.option == match.option or not match.count():
            samples[is_lost & (loose.samples != NONE)] = OTHER_SETTING
    return replace(match, samples=samples)


def _names_are_formulas(library: Library, table: Table) -> bool:
    """Whether a file for a list of formulas has its only formulas under a header such as `Sample` or `Name`."""
    headers = formula_candidates(table)
    return bool(library.formula_column) and len(headers) == 1 and is_id(headers[0])


def _extends(match: Match, other: Match) -> bool:
    """Whether a match finds the other's samples for the same rows, and more."""
    is_found = other.samples >= 0
    return match.count() > other.count() and np.array_equal(match.samples[is_found], other.samples[is_found])


def _check_counted_from_one(library: Library, table: Table) -> None:
    """Refuse row numbers that include 0. With no other key to show it, each value would go to the sample before."""
    header = str(table.find("row"))
    zeros = np.flatnonzero(table.numbers(header) == 0)
    if len(zeros):
        raise InputError(
            f'{table.cell(header, zeros[0])} is 0, but the rows of "{library.name}" count from 1. '
            "If these numbers count from 0, add 1 to each. Otherwise take that row out"
        )


def _in_place_of_rows(
    library: Library, table: Table, fractions: Floats | None, found: list[Match], own: Mask
) -> list[Match]:
    """The keys that take over from stale row numbers, which are the first match: those that find every row.

    Picks may have been struck from the list since. Then a key will do that is right for most rows, and for more than
    the row numbers are.
    """
    by_row, *others = found
    complete = [match for match in others if (match.samples[own] >= 0).all()]
    if complete:
        return complete

    def agreeing(match: Match) -> int:
        return int(np.sum((match.samples >= 0) & ~_other_compositions(library, table, fractions, match)))

    to_beat = max(agreeing(by_row), np.count_nonzero(own) / 2)
    return [match for match in others if agreeing(match) > to_beat]


def _check_same_library(library: Library, table: Table, fractions: Floats | None, found: list[Match]) -> None:
    """Refuse a batch file if no key gives most of its rows a sample of their composition. No choice of key helps."""
    differing = [_other_compositions(library, table, fractions, match) for match in found]
    agreeing = [(match.samples >= 0) & ~differs for match, differs in zip(found, differing, strict=True)]
    most_differing = max(differing, key=np.count_nonzero)
    if np.count_nonzero(most_differing) <= max(map(np.count_nonzero, agreeing)):
        return
    raise InputError(
        f'{table.label} seems to be a batch of another library: "{library.name}" has another composition for its '
        f"{some_rows(table.rows[most_differing])}. Add it to the library that it was chosen from. If these are the "
        "same samples, analysed again, take the composition out of this file"
    )


def _check_agreement(library: Library, table: Table, fractions: Floats | None, best: Match, other: Match) -> None:
    """Refuse two keys that give a row different samples. The choice is among those that the compositions allow."""
    disagree = (best.samples >= 0) & (other.samples >= 0) & (best.samples != other.samples)
    if not disagree.any():
        return
    choices = [match.option for match in (best, other) if not _differing(library, fractions, match).any()]
    choices = choices or [best.option, other.option]
    raise AmbiguityError(
        f"{table.label}, row {table.rows[disagree][0]}: its {best.key} and its {other.key} point to different "
        f"samples. Choose with {' or '.join(option('join', choice) for choice in choices)}",
        "join",
        choices,
    )


def _is_stale(library: Library, table: Table, fractions: Floats | None, match: Match) -> bool:
    """Whether a match gives any row a sample of another composition or with other settings."""
    return bool(_differing(library, fractions, match).any() or differing_settings(library, table, match.samples))


def _differing(library: Library, fractions: Floats | None, match: Match) -> Mask:
    """The rows whose composition is not that of their sample."""
    if fractions is None:
        return np.zeros(len(match.samples), bool)
    distance = np.abs(fractions - library.fractions[np.maximum(match.samples, 0)]).max(axis=1)
    return (match.samples >= 0) & (distance > OTHER_COMPOSITION)


def _other_compositions(library: Library, table: Table, fractions: Floats | None, match: Match) -> Mask:
    """As `_differing`, less the rows that spell their sample's formula."""
    differs = _differing(library, fractions, match)
    if library.formula_column in table.columns:  # an element of these formulas may have been left out
        theirs = table.columns[str(library.formula_column)].cast(pa.string())
        ours = take(library.columns[str(library.formula_column)], match.samples).cast(pa.string())
        differs &= ~to_mask(compute("equal", ours, theirs))
    return differs


def _check_compositions(library: Library, table: Table, fractions: Floats | None, match: Match, is_asked: bool) -> None:
    """Refuse a row whose composition is not its sample's. With a key that was asked for, it may be given by weight."""
    differs = _other_compositions(library, table, fractions, match)
    if fractions is None or not differs.any():
        return
    if is_asked and not _differing(library, from_weights(library.elements, fractions), match).any():
        return
    sample = match.samples[differs][0]
    label = library.label(sample)
    if library.formula_column and library.id_column:
        label += f", {library.columns[library.formula_column][sample].as_py()}"
    raise InputError(
        f'{table.label}, row {table.rows[differs][0]}: the sample of "{library.name}" with this {match.key} has '
        f"another composition ({label}). If it is the same sample, corrected or analysed again, take the composition "
        f"out of this file. Otherwise join by what the rows contain, with {option('join', 'composition')}"
    )
