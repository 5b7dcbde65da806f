"""The keys that rows can find their samples by: row number, id, position, composition and order."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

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
from .ids import by_column, forgiving
from .nearness import NONE, SEVERAL, match_positions, nearest, points
from .settings import setting_codes, setting_headers
from .wafers import own_wafers, wafer_headers


@dataclass(frozen=True)
class Match:
    samples: Ints
    """For each row, its sample's 0-based position in the library, or NONE, or SEVERAL."""
    key: str
    """What the rows were matched by, for messages."""
    option: str
    """The value of the option `join` that asks for this."""

    def count(self) -> int:
        """How many rows found a sample."""
        return int(np.count_nonzero(self.samples >= 0))


def by_each_key(
    library: Library, table: Table, roles: Roles, options: ReadOptions, fractions: Floats | None
) -> list[Match]:
    if options.join in ("order", "source-order"):
        return [_by_order(library, table, roles, options.join)]
    ways: dict[str, Callable[[], list[Match]]] = {
        "row": lambda: _by_row(library, table, asked=bool(options.join)),
        "id": lambda: _by_id(library, table, roles, asked=bool(options.join)),
        "position": lambda: _by_position(library, table, roles, options.tolerance),
        "composition": lambda: [] if fractions is None else [_by_composition(library, table, fractions)],
    }
    if options.join and options.join not in ways:
        return [_by_named_column(library, table, roles, options.join)]
    return [match for name, way in ways.items() if options.join in (None, name) for match in way()]


def _by_row(library: Library, table: Table, asked: bool) -> list[Match]:
    header = table.find("row")
    own = any(name.casefold() == "row" for name in library.columns)
    # A plate's own rows and columns are not library rows.
    if header is None or (not asked and (own or table.find("col") or table.find("column"))):
        return []
    return [Match(_at_rows(library, table.numbers(header)), "row number", "row")]


def _at_rows(library: Library, rows: Floats | Ints) -> Ints:
    places = np.minimum(np.searchsorted(library.rows, rows), len(library) - 1)
    return np.where(library.rows[places] == rows, places, NONE)


def _by_id(library: Library, table: Table, roles: Roles, asked: bool) -> list[Match]:
    """A match for each pair of id columns. Names outrank a count such as `index`, which each file may keep apart."""

    def worded(header: str) -> bool:
        return any(map(is_word, first_cells(roles.columns[header])))

    pairs = _shared_ids(library, roles)
    # Two columns of numbers may count differently: one from 0, the other from 1.
    if not asked:
        pairs = [(a, b) for a, b in pairs if not _off_by_one(library.columns[a], roles.columns[b])]
    if library.id_column:
        unpaired = [header for header in roles.ids if all(header != b for _, b in pairs)]
        pairs += [(library.id_column, b) for b in unpaired if worded(b) or (asked and not pairs and b == roles.ids[0])]
    found = [Match(_on_own_wafer(library, table, roles, a, b), f'"{b}"', b) for a, b in pairs]
    found = [match for match in found if match.count() and (is_id(match.option) or worded(match.option))] or found
    wafers = wafer_headers(list(roles.columns)).values()  # a wafer's name is a sample's only where there is no other
    found = [match for match in found if match.option not in wafers] or found
    if asked and found:
        return [max(found, key=lambda match: (match.option == "id", match.count()))]
    return found


def _on_own_wafer(library: Library, table: Table, roles: Roles, ours: str, theirs: str) -> Ints:
    """Match two columns. In a library of several wafers, which may share their ids, the wafer is part of the id.

    So are the process variables, for an id that several samples have.
    """
    keys, wanted = library.columns[ours], roles.columns[theirs]
    our_wafers, their_wafers = own_wafers(library), wafer_headers(list(roles.columns))
    samples = by_column(keys, wanted)
    for word in our_wafers.keys() & their_wafers.keys():
        own, named = our_wafers[word], roles.columns[their_wafers[word]]
        if len(own.unique().drop_null()) > 1 and their_wafers[word] != theirs and (by_column(own, named) != NONE).any():
            samples = np.where(filled(named), by_column(_paired(own, keys), _paired(named, wanted)), samples)
    if (samples == SEVERAL).any() and setting_headers(library, table):
        own, named = (pa.chunked_array([codes]) for codes in setting_codes(library, table))
        samples = np.where(samples == SEVERAL, by_column(_paired(own, keys), _paired(named, wanted)), samples)
    return samples


def _paired(wafers: pa.ChunkedArray, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    return compute("binary_join_element_wise", forgiving(wafers), forgiving(ids), "\n")


def _off_by_one(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    counts = [set(column.cast(pa.string()).to_pylist()) for column in (ours, theirs)]
    shifted = [{str(number) for number in range(start, start + len(counts[0]))} for start in (0, 1)]
    return counts in (shifted, shifted[::-1])


def _shared_ids(library: Library, roles: Roles) -> list[tuple[str, str]]:
    def plain(header: str) -> str:
        return re.sub(r"[\W_]", "", header).casefold()

    named = [header for header in roles.ids if not re.fullmatch(r"column1|unnamed\d+|row|indexlevel\d+", plain(header))]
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
    return Match(
        by_column(library.columns[ours], roles.columns.get(theirs, table.columns[theirs])), f'"{theirs}"', theirs
    )


def _by_position(library: Library, table: Table, roles: Roles, tolerance: float | None) -> list[Match]:
    if not library.position or not roles.position:
        return []
    units = library.units.get(library.position[0], ""), table.units.get(roles.position[0], "")
    known, wanted = points(library.columns, library.position), points(roles.columns, roles.position)
    wafers = [(library.columns[ours], roles.columns[theirs]) for ours, theirs in _shared_ids(library, roles)]
    if setting_headers(library, table) and not wafers:  # samples that were made otherwise are as if on another wafer
        ours, theirs = setting_codes(library, table)
        wafers = [(pa.chunked_array([ours]), pa.chunked_array([theirs]))]
    samples, how = match_positions(known, wanted, units, tolerance, next(iter(wafers), None))
    return [Match(samples, f"position ({how})", "position")]


def _by_composition(library: Library, table: Table, fractions: Floats) -> Match:
    """The settings are a further coordinate, which sets samples that were made otherwise far apart."""
    ours, theirs = setting_codes(library, table)
    known, wanted = np.column_stack([library.fractions, ours]), np.column_stack([fractions, theirs])
    key = " and ".join(["composition", *setting_headers(library, table)])
    return Match(nearest(known, wanted, SAME_COMPOSITION, np.inf), key, "composition")


def _by_order(library: Library, table: Table, roles: Roles, key: str) -> Match:
    """The nth row belongs to the nth sample, or to the nth row of a source that had rows set aside.

    A library does not record rows that were set aside after its last sample. Only the user knows whether a longer
    file covers those or is shifted, and says the former with `source-order`.
    """
    order = np.arange(len(table.rows))
    last = int(library.rows[-1])
    if len(order) not in (len(library), last) and roles.position:  # repeats at one position count as one
        _, first, inverse = np.unique(
            points(roles.columns, roles.position), axis=0, return_index=True, return_inverse=True
        )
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
