"""Finding the sample that each row of measurements belongs to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from shlex import quote

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import Floats, Ints, normalise
from compsieve.store.model.library import Library
from compsieve.store.reading.arrays import filled, first_cells, is_text
from compsieve.store.reading.cells import is_word
from compsieve.store.reading.columns.amounts import read_amounts
from compsieve.store.reading.columns.elements import element_headers
from compsieve.store.reading.columns.formulas import formula_candidates
from compsieve.store.reading.columns.headers import Odds, is_formula, is_id
from compsieve.store.reading.columns.roles import Roles
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing

from .nearness import NONE, SEVERAL, match_positions, nearest, points

_SAME_COMPOSITION = 0.0012  # fractions printed to three decimals, then normalised again
_OTHER_COMPOSITION = 0.02


@dataclass(frozen=True)
class Match:
    samples: Ints
    """For each row, its sample's 0-based position in the library, or NONE, or SEVERAL."""
    key: str
    """What the rows were matched by, for messages."""
    option: str
    """The value of --join that asks for this."""

    def count(self) -> int:
        """How many rows found a sample."""
        return int(np.count_nonzero(self.samples >= 0))


def match_rows(library: Library, table: Table, roles: Roles, options: ReadOptions) -> Match:
    """Match as --join says, or else by every key that the two share, provided that those keys agree."""
    if options.join in ("order", "source-order"):
        return _by_order(library, table, roles, options.join)
    fractions = _fractions(library, table, options) if options.join in (None, "composition") else None
    ways: dict[str, Callable[[], list[Match]]] = {
        "row": lambda: _by_row(library, table, asked=bool(options.join)),
        "id": lambda: _by_id(library, roles, asked=bool(options.join)),
        "position": lambda: _by_position(library, table, roles, options.tolerance),
        "composition": lambda: [] if fractions is None else [_by_composition(library, fractions)],
    }
    if options.join and options.join not in ways:
        return _on_own_wafer(library, roles, _by_named_column(library, table, roles, options.join))
    found = [match for name, way in ways.items() if options.join in (None, name) for match in way()]
    found = [_on_own_wafer(library, roles, match) for match in found]
    if not found:
        raise InputError(
            f"{table.label} has no {options.join or 'row, id, position or composition'} to join by safely. It has "
            f'{listing(table.columns)}, and "{library.name}" has {listing([*library.columns, *library.elements])}. '
            "Name a shared column with --join, or give --join order if both list the same samples in the same order"
        )
    best = max(found, key=Match.count)
    for other in found:
        if (clash := (best.samples >= 0) & (other.samples >= 0) & (best.samples != other.samples)).any():
            raise InputError(
                f"{table.label}, row {table.rows[clash][0]}: its {best.key} and its {other.key} point to different "
                f"samples. Choose with --join {quote(best.option)} or --join {quote(other.option)}"
            )
    if fractions is not None:
        distance = np.abs(fractions - library.fractions[np.maximum(best.samples, 0)]).max(axis=1)
        if (differs := (best.samples >= 0) & (distance > _OTHER_COMPOSITION)).any():
            raise InputError(
                f'{table.label}, row {table.rows[differs][0]}: the sample of "{library.name}" with this {best.key} has '
                f"another composition. If the file does belong to this library, give --join {quote(best.option)}"
            )
    return best


def _look_up(keys: Sequence[object], wanted: Sequence[object]) -> Ints:
    places: dict[object, int] = {}
    for place, key in enumerate(keys):
        places[key] = SEVERAL if key in places else place
    return np.array([NONE if key is None else places.get(key, NONE) for key in wanted], np.int64)


def _by_column(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> Ints:
    """Match equal cells. Failing that, forgive what a spreadsheet does to an id: letter case and leading zeros."""
    keys, wanted = (column.cast(pa.string()).to_pylist() for column in (ours, theirs))
    samples = _look_up(keys, wanted)
    if (samples == NONE).any():
        keys, wanted = (
            [cell and re.sub(r"^0*(\d+)(\.0*)?$", r"\1", cell).casefold() for cell in side] for side in (keys, wanted)
        )
        samples = np.where(samples == NONE, _look_up(keys, wanted), samples)
    return samples


def _by_row(library: Library, table: Table, asked: bool) -> list[Match]:
    header = table.find("row")
    own = any(name.casefold() == "row" for name in library.columns)
    # A plate's own rows and columns are not library rows.
    if header is None or (not asked and (own or table.find("col") or table.find("column"))):
        return []
    return [Match(_look_up(library.rows.tolist(), table.numbers(header).tolist()), "row number", "row")]


def _by_id(library: Library, roles: Roles, asked: bool) -> list[Match]:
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
    found = [Match(_by_column(library.columns[a], roles.columns[b]), f'"{b}"', b) for a, b in pairs]
    found = [match for match in found if match.count() and (is_id(match.option) or worded(match.option))] or found
    if asked and found:
        return [max(found, key=lambda match: (match.option == "id", match.count()))]
    return found


def _on_own_wafer(library: Library, roles: Roles, match: Match) -> Match:
    """A file may cover more wafers or plates than the library. Their rows are no replicates of its samples."""
    samples = match.samples
    for ours, theirs in _shared_ids(library, roles):
        if re.match("(?i)wafer|plate|library", theirs):
            known = _by_column(library.columns[ours], roles.columns[theirs]) != NONE
            if known.any():  # a twin wafer, measured in the library's place, has another name throughout
                samples = np.where(known | ~filled(roles.columns[theirs]), samples, NONE)
    return replace(match, samples=samples)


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
            f'{owner} has no column "{name}": --join takes row, id, position, composition, order or one of '
            + listing(headers)
        )
    return Match(
        _by_column(library.columns[ours], roles.columns.get(theirs, table.columns[theirs])), f'"{theirs}"', theirs
    )


def _by_position(library: Library, table: Table, roles: Roles, tolerance: float | None) -> list[Match]:
    if not library.position or not roles.position:
        return []
    units = library.units.get(library.position[0], ""), table.units.get(roles.position[0], "")
    known, wanted = points(library.columns, library.position), points(roles.columns, roles.position)
    wafers = [(library.columns[ours], roles.columns[theirs]) for ours, theirs in _shared_ids(library, roles)]
    samples, how = match_positions(known, wanted, units, tolerance, next(iter(wafers), None))
    return [Match(samples, f"position ({how})", "position")]


def composition_headers(library: Library, table: Table, options: ReadOptions) -> list[str]:
    """The file's element columns, if it has one for each of the library's elements."""
    best = {each.symbol: each for each in sorted(element_headers(table), key=lambda each: each.odds)}
    if not set(library.elements) <= set(best):
        return []
    # A further element makes it another material, unless the user picked the elements.
    further = not options.elements
    left_out = library.columns  # such as the substrate, which a batch file carries along
    return [
        e.header
        for e in best.values()
        if e.symbol in library.elements or (further and e.odds == Odds.SURE and e.header not in left_out)
    ]


def _fractions(library: Library, table: Table, options: ReadOptions) -> Floats | None:
    """Each row's composition over the library's elements, with NaN where it has none."""
    headers = composition_headers(library, table, options)
    formulas = [h for h in formula_candidates(table) if is_formula(h) and is_text(table.columns[h])]
    if not headers and len(formulas) != 1:
        return None
    how = ReadOptions(
        elements=tuple(headers) or None,
        formula_column=None if headers else formulas[0],
        exclude=options.exclude,
        weight_percent=options.weight_percent and "row" not in table.columns,  # compsieve writes atomic fractions
    )
    try:
        amounts = read_amounts(replace(table, warnings=[]), how)
    except InputError:
        if options.join:
            raise
        return None  # another key may do
    values = np.full((len(table.rows), len(library.elements)), np.nan)
    given = (amounts.values > 0).any(axis=1)
    shares = dict(zip(amounts.elements, normalise(amounts.elements, amounts.values[given]).T, strict=True))
    for place, element in enumerate(library.elements):
        values[given, place] = shares.get(element, 0.0)
    return values


def _by_composition(library: Library, fractions: Floats) -> Match:
    return Match(nearest(library.fractions, fractions, _SAME_COMPOSITION, np.inf), "composition", "composition")


def _by_order(library: Library, table: Table, roles: Roles, option: str) -> Match:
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
        return Match(order, "row order", option)
    if count == last or (longer and option == "source-order"):
        return Match(_look_up(library.rows.tolist(), (order + 1).tolist()), "row order", option)
    raise InputError(
        f'--join {option} needs one row for each of the {len(library):,} samples in "{library.name}", and '
        f'{table.label} has {count:,}. Add a "row" column of row numbers, or join by id or position'
        + f". If those past row {last:,} belong to rows that were set aside, give --join source-order"
        * longer
    )
