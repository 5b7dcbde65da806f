"""Finding the sample that each row of measurements belongs to."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..composition import Floats, Ints, normalise
from ..errors import InputError, NotFoundError
from ..library import Library
from .amounts import read_amounts
from .arrays import first_cells, is_text, to_floats
from .cells import is_word
from .element_columns import element_headers
from .formula_columns import formula_candidates
from .headers import is_formula
from .options import ReadOptions
from .roles import Roles
from .table import Table, listing

NONE, SEVERAL = -1, -2
_MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3}
_SAME_COMPOSITION = 6e-4  # fractions printed to three decimals
_OTHER_COMPOSITION = 0.02


@dataclass(frozen=True)
class Match:
    samples: Ints
    """For each row, its sample's 0-based position in the library, or NONE, or SEVERAL."""
    key: str
    """What the rows were matched by, for messages."""
    option: str
    """The value of --join that asks for this."""


def match_rows(library: Library, table: Table, roles: Roles, options: ReadOptions) -> Match:
    """Match as --join says, or else by every key that the two share, provided that those keys agree."""
    if options.join == "order":
        return _by_order(library, table, roles)
    fractions = _fractions(library, table, options) if options.join in (None, "composition") else None
    ways = {
        "row": lambda: _by_row(library, table, asked=bool(options.join)),
        "id": lambda: _by_id(library, roles, asked=bool(options.join)),
        "position": lambda: _by_position(library, table, roles, options.tolerance),
        "composition": lambda: None if fractions is None else _by_composition(library, fractions),
    }
    if options.join and options.join not in ways:
        return _by_named_column(library, table, roles, options.join)
    found = [match for name, way in ways.items() if options.join in (None, name) and (match := way())]
    if not found:
        raise InputError(
            f'{table.label} and "{library.name}" share no {options.join or "row, id, position or composition"} to join by. '
            f"The file has {listing(table.columns)}, and the library has {listing([*library.columns, *library.elements])}. "
            "Name a shared column with --join, or give --join order if both list the same samples in the same order"
        )
    best = max(found, key=lambda match: np.count_nonzero(match.samples >= 0))
    for other in found:
        if (clash := (best.samples >= 0) & (other.samples >= 0) & (best.samples != other.samples)).any():
            raise InputError(
                f"{table.label}, row {table.rows[clash][0]}: its {best.key} and its {other.key} point to different "
                f"samples. Choose with --join {best.option} or --join {other.option}"
            )
    if fractions is not None:
        distance = np.abs(fractions - library.fractions[np.maximum(best.samples, 0)]).max(axis=1)
        if (differs := (best.samples >= 0) & (distance > _OTHER_COMPOSITION)).any():
            raise InputError(
                f'{table.label}, row {table.rows[differs][0]}: the sample of "{library.name}" with this {best.key} has '
                f"another composition. If the file does belong to this library, give --join {best.option}"
            )
    return best


def _look_up(keys: list[object], wanted: list[object]) -> Ints:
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


def _by_row(library: Library, table: Table, asked: bool) -> Match | None:
    header = table.find("row")
    own = next((column for name, column in library.columns.items() if name.casefold() == "row"), None)
    # A plate's own rows and columns are not library rows.
    if header is None or (not asked and (own is not None or table.find("col") or table.find("column"))):
        return None
    return Match(_look_up(library.rows.tolist(), table.numbers(header).tolist()), "row number", "row")


def _by_id(library: Library, roles: Roles, asked: bool) -> Match | None:
    pairs = _shared_ids(library, roles)
    if not pairs and library.id_column and roles.ids:
        # Two columns of numbers under different names may count differently: one from 0, the other from 1.
        if asked or any(map(is_word, first_cells(roles.columns[roles.ids[0]]))):
            pairs = [(library.id_column, roles.ids[0])]
    found = [Match(_by_column(library.columns[a], roles.columns[b]), f'"{b}"', "id") for a, b in pairs]
    return max(found, key=lambda match: np.count_nonzero(match.samples >= 0), default=None)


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
            f'{owner} has no column "{name}": --join takes row, id, position, composition, order or one of {listing(headers)}'
        )
    return Match(_by_column(library.columns[ours], roles.columns[theirs]), f'"{theirs}"', theirs)


def _nearest(known: Floats, wanted: Floats, reach: float, norm: float = 2) -> Ints:
    """The nearest known point within reach of each wanted one. A second that is about as near makes it SEVERAL."""
    from scipy.spatial import KDTree

    samples = np.full(len(wanted), NONE)
    places, asked = np.flatnonzero(np.isfinite(known).all(axis=1)), np.isfinite(wanted).all(axis=1)
    if len(places) and asked.any():
        distance, nearest = KDTree(known[places]).query(wanted[asked], k=2, p=norm)
        tied = distance[:, 1] <= 1.1 * distance[:, 0] + 1e-12
        samples[asked] = np.where(
            distance[:, 0] > reach + 1e-9, NONE, np.where(tied, SEVERAL, places[nearest[:, 0] % len(places)])
        )
    return samples


def _by_position(library: Library, table: Table, roles: Roles, tolerance: float | None) -> Match | None:
    if not library.position or not roles.position:
        return None
    known = np.column_stack([to_floats(library.columns[header]) for header in library.position])
    wanted = np.column_stack([to_floats(roles.columns[header]) for header in roles.position])
    reach = _spacing(known) / 4 if tolerance is None else tolerance
    ours, theirs = (
        _MILLIMETRES.get(library.units.get(library.position[0], "")),
        _MILLIMETRES.get(table.units.get(roles.position[0], "")),
    )
    scales = [theirs / ours] if ours and theirs else [1.0, 1e-3, 1e3]

    # Where wafers share coordinates, the wafer's id is a third coordinate that sets them far apart.
    wafers = np.zeros(len(known)), np.zeros(len(wanted))
    if len(np.unique(known, axis=0)) < len(known) and (pairs := _shared_ids(library, roles)):
        names = library.columns[pairs[0][0]].cast(pa.string()).to_pylist() + roles.columns[pairs[0][1]].to_pylist()
        codes = np.unique(np.array(names, str), return_inverse=True)[1] * (10 * reach + 1)
        wafers = codes[: len(known)], codes[len(known) :]
    known = np.column_stack([known, wafers[0]])
    tries = {scale: _nearest(known, np.column_stack([wanted * scale, wafers[1]]), reach) for scale in scales}
    hits = {scale: len(np.unique(samples[samples >= 0])) for scale, samples in tries.items()}
    scale = max(hits, key=hits.__getitem__)
    # A wrong unit or origin still lands a few rows on samples. Only the user's own tolerance excuses that.
    spots = len(np.unique(np.round(wanted[np.isfinite(wanted).all(axis=1)] * scale / (4 * reach or 1)), axis=0))
    spots = spots if scale == scales[0] else len(np.unique(wanted, axis=0))
    trusted = 2 * hits[scale] > spots or (tolerance is not None and scale == scales[0])
    samples = tries[scale] if trusted else np.minimum(tries[scale], NONE)
    return Match(
        samples, f"position (within {reach:.3g}{f', x and y times {scale:g}' * (scale != 1 and trusted)})", "position"
    )


def _spacing(points: Floats) -> float:
    """The usual distance between neighbouring positions."""
    from scipy.spatial import KDTree

    points = np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
    return float(np.median(KDTree(points).query(points, k=2)[0][:, 1])) if len(points) > 1 else 0.0


def composition_headers(library: Library, table: Table) -> list[str]:
    """The file's columns for the library's elements, if it has them all."""
    best = {each.symbol: each.header for each in sorted(element_headers(table), key=lambda each: each.odds)}
    return [best[element] for element in library.elements] if set(library.elements) <= set(best) else []


def _fractions(library: Library, table: Table, options: ReadOptions) -> Floats | None:
    """Each row's composition over the library's elements, with NaN where it has none."""
    headers = composition_headers(library, table)
    formulas = [h for h in formula_candidates(table) if is_formula(h) and is_text(table.columns[h])]
    if not headers and len(formulas) != 1:
        return None
    how = ReadOptions(
        elements=tuple(headers) or None, formula_column=None if headers else formulas[0], exclude=options.exclude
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
    return Match(_nearest(library.fractions, fractions, 2 * _SAME_COMPOSITION, np.inf), "composition", "composition")


def _by_order(library: Library, table: Table, roles: Roles) -> Match:
    """The nth row belongs to the nth sample, or to the nth row of a source that had rows set aside."""
    order = np.arange(len(table.rows))
    sizes = (len(library), int(library.rows[-1]))
    if len(order) not in sizes and roles.position:  # repeats at one position count as one
        points = np.column_stack([to_floats(roles.columns[header]) for header in roles.position])
        _, first, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
        order = np.argsort(np.argsort(first))[inverse.ravel()]
    count = order.max() + 1
    if count not in sizes:
        raise InputError(
            f'--join order needs one row for each of the {len(library):,} samples in "{library.name}", and {table.label} '
            f'has {len(table.rows):,}. Add a "row" column with each sample\'s row number, or join by id or position'
        )
    return Match(
        order if count == len(library) else _look_up(library.rows.tolist(), (order + 1).tolist()), "row order", "order"
    )
