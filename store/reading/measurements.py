"""Measurements from a separate file, added to a library's samples."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa

from ..composition import Floats, Ints
from ..errors import InputError
from ..library import Library
from .arrays import compute, filled, from_floats, is_text, take, to_floats
from .element_columns import element_headers
from .headers import Odds, is_bookkeeping, split_unit
from .matching import Match, composition_headers, match_rows
from .nearness import NONE, SEVERAL
from .options import DEFAULTS, Reading, ReadOptions, Source
from .roles import assign_roles, warn_of_spoilt
from .samples import describe_metrics
from .sources import read_table
from .table import Table, counted, listing, some_rows


def join_measurements(library: Library, source: Source, options: ReadOptions = DEFAULTS) -> Reading:
    """The library with the source's measurements. Replicates are averaged, and no earlier value changes unasked."""
    if options.remeasured not in (None, "replace", "repeat"):
        raise InputError(f'--remeasured must be replace or repeat, not "{options.remeasured}"')
    table = read_table(source, options)
    elements = [e.header for e in element_headers(table) if e.symbol in library.elements and e.odds == Odds.SURE]
    roles = assign_roles(table, elements + composition_headers(library, table, options))
    match = match_rows(library, table, roles, options)
    _report_unmatched(library, table, match)
    warn_of_spoilt(table, roles)

    columns, metrics, units, joined = dict(library.columns), list(library.metrics), dict(library.units), []
    for header, column in roles.columns.items():
        name = _same_column(library, table, header)
        own = columns.get(name)
        if is_bookkeeping(header) or (library.position if header in (roles.position or ()) else header == match.option):
            continue
        if name in metrics and header in roles.spoilt:
            raise InputError(f"{roles.spoilt[header]}: correct or empty the cell")
        if is_text(column):
            new = _first_texts(column, match.samples, len(library))
            columns[name] = new if own is None else compute("coalesce", own, new) if is_text(own) else own
        elif own is None or name in metrics:
            values = _means(to_floats(column), match.samples, len(library))
            if options.remeasured == "replace" and own is not None:
                listed = np.isin(np.arange(len(library)), match.samples)
                columns[name] = from_floats(np.where(listed, np.nan, to_floats(own)))
            _fill_in(columns, name, values, library.rows, table, may_repeat=options.remeasured == "repeat")
            if header in roles.metrics:
                joined.append(name)
                metrics += [name] * (name not in metrics)
        elif header in roles.metrics and is_text(own):
            raise InputError(
                f'{table.label}: "{name}" is a text column of "{library.name}". Give the measurement another header'
            )
        if header in table.units:
            units.setdefault(name, table.units[header])
    if not joined:
        raise InputError(
            "\n".join(
                [f"{table.label} has no column of measurements. Its columns: {listing(table.columns)}", *table.warnings]
            )
        )

    replicates = np.bincount(match.samples[match.samples >= 0])
    summary = (
        f"Joined {describe_metrics(joined, units)} from {table.label} to {np.count_nonzero(replicates):,} of "
        f"{counted(len(library), 'sample')} by {match.key}."
    )
    if replicates.max() > 1:
        summary += f" Replicates, up to {replicates.max():,} for a sample, were averaged."
    if (match.samples < 0).any():
        summary += f" Left out {counted(int((match.samples < 0).sum()), 'unmatched row')}."
    library = replace(
        library, columns=columns, metrics=tuple(metrics), units=units, position=library.position or roles.position
    )
    return Reading(library, summary, tuple(table.warnings))


def _report_unmatched(library: Library, table: Table, match: Match) -> None:
    for code, what in ((NONE, "no sample"), (SEVERAL, "more than one sample")):
        if (rows := table.rows[match.samples == code]).size:
            table.warn(f'{some_rows(rows)} matched {what} of "{library.name}" by {match.key}')
    if (match.samples < 0).all():
        hint = "Most rows lie off the samples: check the origin of x and y, or set --tolerance. " * (
            match.option == "position"
        )
        raise InputError(f"{'; '.join(table.warnings)}. {hint}--join chooses another key, or order")


def _same_column(library: Library, table: Table, header: str) -> str:
    """The library's header for this column, if it has one. `current` continues `Current (mA)`, but `T` is not `t`."""

    def key(name: str) -> str:
        return name.casefold() if len(name) > 2 else name

    for name in sorted(library.columns, key=lambda name: name != header):
        if key(name) in (key(header), key(split_unit(header)[0])) or key(split_unit(name)[0]) == key(header):
            ours, theirs = library.units.get(name), table.units.get(header)
            if ours and theirs and ours != theirs and name in library.metrics:
                raise InputError(
                    f'{table.label}: "{header}" is in {theirs}, but "{library.name}" has it in {ours}. '
                    "Convert the values, or give the column another header"
                )
            return name
    return header


def _means(values: Floats, samples: Ints, size: int) -> Floats:
    measured = (samples >= 0) & ~np.isnan(values)
    counts = np.bincount(samples[measured], minlength=size)
    return np.bincount(samples[measured], values[measured], size) / np.where(counts, counts, np.nan)


def _first_texts(column: pa.ChunkedArray, samples: Ints, size: int) -> pa.ChunkedArray:
    rows = np.flatnonzero((samples >= 0) & filled(column))
    found, first = np.unique(samples[rows], return_index=True)
    positions = np.full(size, NONE)
    positions[found] = rows[first]
    return take(column, positions)


def _fill_in(
    columns: dict[str, pa.ChunkedArray], name: str, values: Floats, rows: Ints, table: Table, may_repeat: bool
) -> None:
    """Fill a column's empty cells. A value that differs from an earlier one may go to a column of repeats beside it."""
    for repeat in count():
        target = f"{name} repeat {repeat}" if repeat else name
        if target in columns and is_text(columns[target]):
            continue
        earlier = to_floats(columns[target]) if target in columns else np.full(len(values), np.nan)
        columns[target] = from_floats(np.where(np.isnan(earlier), values, earlier))
        # A value that went through a spreadsheet comes back rounded.
        differs = ~np.isnan(earlier) & ~np.isnan(values) & ~np.isclose(values, earlier, rtol=1e-5, atol=0)
        if not differs.any():
            return
        if not may_repeat:
            first = int(np.argmax(differs))
            raise InputError(
                f'{table.label}: "{name}" already has other values in library {some_rows(rows[differs])}, such as '
                f"{earlier[first]:g} against {values[first]:g} now. Give --remeasured replace if this file corrects "
                "them, or --remeasured repeat if it holds further measurements"
            )
        values = np.where(differs, values, np.nan)


def repeats_of(metric: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that hold the metric: its own column, and the columns of repeats that `_fill_in` adds."""
    return [name for name in names if re.fullmatch(re.escape(metric) + r"( repeat \d+)?", name)]
