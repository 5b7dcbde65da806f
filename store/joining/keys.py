"""The keys that rows can find their samples by: row number, id, position, composition and order."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.library import Library
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .compositions import SAME_COMPOSITION, row_formulas
from .id_columns import by_id, shared_ids
from .ids import match_ids, prefixed
from .matches import NONE, SEVERAL, Match
from .near_formulas import are_other_compounds
from .positions import match_positions, nearest, points
from .process import setting_codes, setting_columns, setting_headers

BY_ORDER = ("order", "source-order")
_EQUAL_DECIMALS = 6  # of the fractions of one compound, however it is written


def by_each_key(
    library: Library, table: Table, roles: Roles, options: ReadOptions, fractions: Floats | None
) -> list[Match]:
    """The match by the key that is asked for, or else one for each key that the library and the table share."""
    asked = options.join
    if asked in BY_ORDER:
        return [_by_order(library, table, roles, asked)]
    if asked and asked not in ("row", "id", "position", "composition"):
        return [_by_named_column(library, table, roles, asked)]
    found = []
    if asked in (None, "row"):
        found += _by_row(library, table, asked=bool(asked))
    if asked in (None, "id"):
        found += by_id(library, table, roles, asked=bool(asked))
    if asked in (None, "position"):
        found += _by_position(library, table, roles, options.tolerance)
    if asked in (None, "composition") and fractions is not None:
        is_only_key = not any(match.count() for match in found)
        match = _by_composition(library, table, fractions, is_only_key)
        found.append(_without_other_compounds(library, table, options, fractions, match))
    return found


def _by_row(library: Library, table: Table, asked: bool) -> list[Match]:
    header = table.find("row")
    # A plate's own rows and columns are not library rows.
    library_has_rows = any(name.casefold() == "row" for name in library.columns)
    is_plate = library_has_rows or table.find("col") or table.find("column")
    if header is None or (is_plate and not asked):
        return []
    return [Match(_at_rows(library, table.numbers(header)), "row number", "row")]


def _at_rows(library: Library, rows: Floats | Ints) -> Ints:
    """The positions of the samples with these row numbers, or NONE."""
    places = np.minimum(np.searchsorted(library.rows, rows), len(library) - 1)
    return np.where(library.rows[places] == rows, places, NONE)


def _by_named_column(library: Library, table: Table, roles: Roles, name: str) -> Match:
    theirs = table.find(name)
    ours = replace(table, columns=dict(library.columns)).find(name) or library.id_column
    if theirs is None or ours is None:
        owner, headers = (table.label, table.columns) if theirs is None else (f'"{library.name}"', library.columns)
        raise NotFoundError(
            f'{owner} has no column "{name}": {option("join")} takes row, id, position, composition, order or one of '
            + listing(headers)
        )
    their_ids = roles.columns.get(theirs, table.columns[theirs])
    return Match(match_ids(library.columns[ours], their_ids), f'"{theirs}"', theirs)


def _by_position(library: Library, table: Table, roles: Roles, tolerance: float | None) -> list[Match]:
    if not library.position or not roles.position:
        return []
    units = library.units.get(library.position[0], ""), table.units.get(roles.position[0], "")
    known = points(library.columns, library.position)
    wanted = points(roles.columns, roles.position)
    samples, how = match_positions(known, wanted, units, tolerance, _layers(library, table, roles, known))
    return [Match(samples, f"position ({how})", "position")]


def _layers(
    library: Library, table: Table, roles: Roles, positions: Floats
) -> tuple[pa.ChunkedArray, pa.ChunkedArray] | None:
    """What tells apart the samples at one position, and the rows: the settings and, if they do not, a shared id."""
    ids = next(((library.columns[ours], roles.columns[theirs]) for ours, theirs in shared_ids(library, roles)), None)
    if not setting_headers(library, table):
        return ids
    ours, theirs = setting_columns(library, table)
    if ids is None or len(np.unique(np.column_stack([positions, ours.to_numpy()]), axis=0)) == len(library):
        return ours, theirs
    return prefixed(ours, ids[0]), prefixed(theirs, ids[1])


def _by_composition(library: Library, table: Table, fractions: Floats, is_only_key: bool) -> Match:
    """Match by the nearest composition. The settings are a further coordinate, which sets other samples far apart.

    A list of formulas may name a compound twice. Where no other key tells which row is meant, it is the first.
    """
    ours, theirs = setting_codes(library, table)
    known = np.column_stack([library.fractions, ours])
    wanted = np.column_stack([fractions, theirs])
    key = " and ".join(["composition", *setting_headers(library, table)])
    samples = nearest(known, wanted, SAME_COMPOSITION, np.inf)
    repeated = np.flatnonzero(samples == SEVERAL)
    if len(repeated) and is_only_key and _is_plain_list(library, table):
        _, firsts = np.unique(known.round(_EQUAL_DECIMALS), axis=0, return_index=True)
        found = nearest(known[firsts], wanted[repeated], SAME_COMPOSITION, np.inf)
        samples[repeated] = np.where(found >= 0, firsts[np.maximum(found, 0)], SEVERAL)
        if (found >= 0).any():
            key += " (to the first row, where a compound has several)"
    return Match(samples, key, "composition")


def _without_other_compounds(
    library: Library, table: Table, options: ReadOptions, fractions: Floats, match: Match
) -> Match:
    """The match, less the rows whose formula is only near their sample's."""
    header = row_formulas(library, table, options)
    if header is None or library.formula_column is None:
        return match
    rows = np.flatnonzero(match.samples >= 0)
    samples = match.samples[rows]
    distances = np.abs(fractions[rows] - library.fractions[samples]).max(axis=1)
    is_other = are_other_compounds(
        distances, library.columns[library.formula_column].take(samples), table.columns[header].take(rows)
    )
    found = match.samples.copy()
    found[rows[is_other]] = NONE
    return replace(match, samples=found)


def _is_plain_list(library: Library, table: Table) -> bool:
    """Whether the library lists formulas, with no position or setting beyond the table's to tell equal ones apart."""
    has_every_setting = len(setting_headers(library, table)) == len(library.process)
    return bool(library.formula_column) and not library.position and has_every_setting


def _by_order(library: Library, table: Table, roles: Roles, key: str) -> Match:
    """The nth row belongs to the nth sample, or to the nth row of a source that had rows set aside.

    A library does not record rows that were set aside after its last sample. Only the user knows whether a longer
    file covers those or is shifted, and says the former with `source-order`.
    """
    order = np.arange(len(table.rows))
    last = int(library.rows[-1])
    if len(order) not in (len(library), last) and roles.position:  # repeats at one position count as one
        positions = points(roles.columns, roles.position)
        _, first, inverse = np.unique(positions, axis=0, return_index=True, return_inverse=True)
        order = np.argsort(np.argsort(first))[inverse.ravel()]
    count = int(order.max()) + 1
    longer = last < count < 2 * last  # twice as many are replicates
    if count == len(library):
        return Match(order, "row order", key)
    if count == last or (longer and key == "source-order"):
        return Match(_at_rows(library, order + 1), "row order", key)
    message = (
        f'{option("join", key)} needs one row for each of the {len(library):,} samples in "{library.name}", and '
        f'{table.label} has {count:,}. Add a "row" column of row numbers, or join by id or position'
    )
    if longer:
        message += (
            f". If those past row {last:,} belong to rows that were set aside, give {option('join', 'source-order')}"
        )
    raise InputError(message)
