"""The keys that rows can find their samples by: row number, id, position, composition and order."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import compute, filled, first_cells
from compsieve.store.reading.cells import is_word
from compsieve.store.reading.columns.headers import is_id
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .compositions import SAME_COMPOSITION
from .ids import match_ids, normalised_ids
from .matches import NONE, SEVERAL, Match
from .positions import match_positions, nearest, points
from .process import setting_codes, setting_headers
from .wafers import own_wafers, wafer_headers

BY_ORDER = ("order", "source-order")
_EQUAL_DECIMALS = 6  # of the fractions of one compound, however it is written
_UNNAMED = re.compile(r"column1|unnamed\d+|row|indexlevel\d+")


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
        found += _by_id(library, table, roles, asked=bool(asked))
    if asked in (None, "position"):
        found += _by_position(library, table, roles, options.tolerance)
    if asked in (None, "composition") and fractions is not None:
        is_only_key = not any(match.count() for match in found)
        found.append(_by_composition(library, table, fractions, is_only_key))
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


def _by_id(library: Library, table: Table, roles: Roles, asked: bool) -> list[Match]:
    """A match for each pair of id columns. Names outrank a count such as `index`, which each file may keep apart."""
    found = [
        Match(_on_own_wafer(library, table, roles, ours, theirs), f'"{theirs}"', theirs)
        for ours, theirs in _id_pairs(library, roles, asked)
    ]
    by_name = [match for match in found if match.count() and (is_id(match.option) or _has_words(roles, match.option))]
    found = by_name or found
    wafers = wafer_headers(list(roles.columns)).values()  # a wafer's name is a sample's only where there is no other
    found = [match for match in found if match.option not in wafers] or found
    if asked and found:
        return [max(found, key=lambda match: (match.option == "id", match.count()))]
    return found


def _id_pairs(library: Library, roles: Roles, asked: bool) -> list[tuple[str, str]]:
    """The library's and the table's headers of the id columns that may be about the same thing."""
    pairs = _shared_ids(library, roles)
    if not asked:
        pairs = [
            (ours, theirs) for ours, theirs in pairs if not _off_by_one(library.columns[ours], roles.columns[theirs])
        ]
    if not library.id_column:
        return pairs
    paired = {theirs for _, theirs in pairs}
    last_resort = roles.ids[:1] if asked and not pairs else ()
    others = [header for header in roles.ids if header not in paired]
    return pairs + [
        (library.id_column, theirs) for theirs in others if _has_words(roles, theirs) or theirs in last_resort
    ]


def _has_words(roles: Roles, header: str) -> bool:
    return any(map(is_word, first_cells(roles.columns[header])))


def _on_own_wafer(library: Library, table: Table, roles: Roles, ours: str, theirs: str) -> Ints:
    """Match two columns. In a library of several wafers, which may share their ids, the wafer is part of the id.

    So are the process variables, for an id that several samples have.
    """
    our_ids = library.columns[ours]
    their_ids = roles.columns[theirs]
    samples = match_ids(our_ids, their_ids)

    our_wafers = own_wafers(library)
    their_headers = wafer_headers(list(roles.columns))
    for word in our_wafers.keys() & their_headers.keys():
        own = our_wafers[word]
        named = roles.columns[their_headers[word]]
        has_several = len(own.unique().drop_null()) > 1
        if has_several and their_headers[word] != theirs and (match_ids(own, named) != NONE).any():
            by_wafer = match_ids(_prefixed(own, our_ids), _prefixed(named, their_ids))
            samples = np.where(filled(named), by_wafer, samples)

    if (samples == SEVERAL).any() and setting_headers(library, table):
        own, named = _setting_columns(library, table)
        by_setting = match_ids(_prefixed(own, our_ids), _prefixed(named, their_ids))
        samples = np.where(samples == SEVERAL, by_setting, samples)
    return samples


def _setting_columns(library: Library, table: Table) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    ours, theirs = setting_codes(library, table)
    return pa.chunked_array([ours]), pa.chunked_array([theirs])


def _prefixed(wafers: pa.ChunkedArray, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    return compute("binary_join_element_wise", normalised_ids(wafers), normalised_ids(ids), "\n")


def _off_by_one(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    """Whether two columns count the same number of things, one from 0 and the other from 1."""
    our_ids = set(ours.cast(pa.string()).to_pylist())
    their_ids = set(theirs.cast(pa.string()).to_pylist())
    from_zero = set(map(str, range(len(our_ids))))
    from_one = set(map(str, range(1, len(our_ids) + 1)))
    return (our_ids, their_ids) in ((from_zero, from_one), (from_one, from_zero))


def _shared_ids(library: Library, roles: Roles) -> list[tuple[str, str]]:
    """The library's and the table's headers of the id columns that have one name, but for letter case and marks."""

    def plain(header: str) -> str:
        return re.sub(r"[\W_]", "", header).casefold()

    named = [header for header in roles.ids if not _UNNAMED.fullmatch(plain(header))]
    return [(ours, theirs) for theirs in named for ours in library.columns if plain(ours) == plain(theirs)]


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
    wafers = [(library.columns[ours], roles.columns[theirs]) for ours, theirs in _shared_ids(library, roles)]
    if setting_headers(library, table) and not wafers:  # samples that were made otherwise are as if on another wafer
        wafers = [_setting_columns(library, table)]
    samples, how = match_positions(known, wanted, units, tolerance, next(iter(wafers), None))
    return [Match(samples, f"position ({how})", "position")]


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
