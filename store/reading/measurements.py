"""Measurements from a separate file, added to a library's samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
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

_SPREAD = re.compile(r"(?i)std|\bs\.?[de]\b|err|dev|sigma|±")
"""Words in a header's brackets that make `R (std)` another quantity than `R`."""


def join_measurements(library: Library, source: Source, options: ReadOptions = DEFAULTS) -> Reading:
    """The library with the source's measurements. Replicates are averaged, and no earlier value changes unasked."""
    warnings: list[str] = []
    try:
        table = read_table(source, options)
        warnings = table.warnings
        library, summary = _join(library, table, options)
    except InputError as error:  # what was noticed on the way, such as other sheets, is often the cause
        raise type(error)("\n".join(_with_way_out(library, [str(error), *warnings]))) from error
    return Reading(library, summary, _with_way_out(library, warnings))


def _with_way_out(library: Library, messages: list[str]) -> tuple[str, ...]:
    """One command's --sheet and --encoding cannot serve two files that differ in them."""
    way_out = (
        "to give --sheet or --encoding for the measurements alone, store the library first, then run: "
        f'compsieve add "{library.name}" --measurements FILE'
    )
    return (*messages, way_out) if re.search("--sheet|--encoding", "".join(messages)) else tuple(messages)


def _join(library: Library, table: Table, options: ReadOptions) -> tuple[Library, str]:
    elements = [e.header for e in element_headers(table) if e.symbol in library.elements and e.odds == Odds.SURE]
    roles = assign_roles(table, elements + composition_headers(library, table, options))
    match = match_rows(library, table, roles, options)
    _report_unmatched(library, table, match)

    columns, metrics, units, joined = dict(library.columns), list(library.metrics), dict(library.units), []
    names = _library_names(library, roles.columns)
    for header, column in roles.columns.items():
        name = names[header]
        own = columns.get(name)
        _check_units(library, name, table, header)
        if is_bookkeeping(header) or (library.position if header in (roles.position or ()) else header == match.option):
            continue
        if header in roles.spoilt:
            if name in metrics:
                raise InputError(f"{roles.spoilt[header]}: correct or empty the cell")
            continue  # stored as text, it would stand in the way of the corrected file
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
    warn_of_spoilt(table, roles, "left out")
    if not joined:
        raise InputError(f"{table.label} has no column of measurements. Its columns: {listing(table.columns)}")

    replicates = np.bincount(match.samples[match.samples >= 0])
    summary = (
        f"Joined {describe_metrics(joined, units)} from {table.label} to {np.count_nonzero(replicates):,} of "
        f"{counted(len(library), 'sample')} by {match.key}."
    )
    if replicates.max() > 1:
        summary += f" Replicates, up to {replicates.max():,} for a sample, were averaged."
    if (match.samples < 0).any():
        summary += f" Left out {counted(int((match.samples < 0).sum()), 'unmatched row')}."
    position = library.position or roles.position
    return replace(library, columns=columns, metrics=tuple(metrics), units=units, position=position), summary


def _report_unmatched(library: Library, table: Table, match: Match) -> None:
    for code, what in ((NONE, "no sample"), (SEVERAL, "more than one sample")):
        if (rows := table.rows[match.samples == code]).size:
            table.warn(f'{some_rows(rows)} matched {what} of "{library.name}" by {match.key}')
    if (match.samples < 0).all():
        hint = "Most rows lie off the samples: check the origin of x and y, or set --tolerance. " * (
            match.option == "position"
        )
        raise InputError(f"{table.label}: no row could be joined. {hint}--join chooses another key, or order")


def _library_names(library: Library, headers: Collection[str]) -> dict[str, str]:
    """For each header, the library's column that it continues. In doubt, it starts a column of its own."""
    by_stem = defaultdict(list)
    for name in library.columns:
        by_stem[split_unit(name)[0].casefold()].append(name)
    alike = {h: [name for name in by_stem[split_unit(h)[0].casefold()] if _same_quantity(name, h)] for h in headers}
    claims = Counter(name for names in alike.values() for name in names)
    return {h: names[0] if len(names) == 1 and claims[names[0]] == 1 else h for h, names in alike.items()}


def _same_quantity(name: str, header: str) -> bool:
    """Of two headers with one stem: `current` and `Current [mA]` continue `Current (mA)`, but `T` is not `t`."""
    (stem, unit), (other_stem, other_unit) = split_unit(name), split_unit(header)
    if unit and other_unit:
        return unit.casefold() == other_unit.casefold()
    return (len(stem) > 2 or stem == other_stem) and not _SPREAD.search(unit + other_unit)


def _check_units(library: Library, name: str, table: Table, header: str) -> None:
    ours, theirs = library.units.get(name), table.units.get(header)
    if ours and theirs and ours != theirs and name in library.metrics:
        raise InputError(
            f'{table.label}: "{header}" is in {theirs}, but "{library.name}" has it in {ours}. '
            "Convert the values, or give the column another header"
        )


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
