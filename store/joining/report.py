"""What a file of measurements says about a library's samples, column by column."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library, failure_name, replicate_columns
from compsieve.store.model.readings import Kind, Readings, texts
from compsieve.store.reading.arrays import filled, is_text
from compsieve.store.reading.columns.headers import own_headers
from compsieve.store.reading.columns.roles import Roles, warn_of_spoilt
from compsieve.store.reading.readings import failures, in_one_unit, read_readings, unit_columns
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, some_rows

from .columns import continued_names, is_batch, metric_units
from .conditions import condition_headers, conditions_of_rows
from .keys import Match

_UNDER_CONDITIONS = re.compile(r"(.+) at ([^=]+=.+)")
_PLAINLY_PERCENT = 5
_EXPORT_COLUMNS = ("screen", "library", "model", "mode")


@dataclass(frozen=True)
class Note:
    cells: pa.ChunkedArray
    replaces: bool
    """A remark replaces an earlier one, whereas an id or a coordinate only fills an empty cell."""


@dataclass(frozen=True)
class Report:
    """Everything is under the library's own names, and the readings' samples are the file's rows."""

    readings: dict[str, Readings]
    notes: dict[str, Note] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    position: tuple[str, str] | None = None
    is_batch: bool = False


def read_report(library: Library, table: Table, roles: Roles, match: Match, corrects: bool) -> Report:
    """Sort a file's columns into measurements, their conditions and units, and notes."""
    names = continued_names(library, table, _telling_headers(library, table, roles, match))
    measured = [header for header, name in names.items() if _is_measurement(library, table, roles, header, name)]
    warn_of_spoilt(table, roles, "left out")
    if not measured:
        raise InputError(f"{table.label} has no column of measurements. Its columns: {listing(table.columns)}")

    # A column that the library has as a metric is filled in or corrected, unless a sample has several rows here.
    has_replicates = np.bincount(match.samples[match.samples >= 0]).max() > 1
    is_open = [h for h in measured if names[h] in library.metrics and (corrects or not _has_values(library, names[h]))]
    candidates = [h for h in names if h not in roles.ids and (has_replicates or h not in is_open)]
    conditions = condition_headers(table, candidates, measured, match.samples)
    measured = [header for header in measured if header not in conditions]
    batch = is_batch(table.columns)
    known = library if batch or library.source is None else library.source
    row_conditions = conditions_of_rows(table, conditions, match.samples, known)

    units = {name: table.units[header] for header, name in names.items() if header in table.units}
    unit_headers = _unit_headers(library, table, measured, names, batch)
    parts: dict[str, list[Readings]] = {}
    for header in measured:
        readings = read_readings(table, roles, header)
        readings = readings.take(match.samples[readings.samples] >= 0)
        metric, own_conditions = _metric_and_conditions(library, names[header])
        if header in unit_headers:
            wanted = _unit_of(library, metric) or units.get(metric)
            readings, unit = in_one_unit(table, readings, unit_headers[header], wanted)
            units |= {metric: unit} if unit else {}
        _check_percent(library, table, names[header], readings, units.get(names[header]))
        stated = texts(own_conditions, len(readings)) if own_conditions else row_conditions[readings.samples]
        parts.setdefault(metric, []).append(replace(readings, conditions=stated))
        _warn_of_slips(table, header, parts[metric][-1], match.samples)

    used = {part for header in measured for part in (*replicate_columns(header, roles.columns), failure_name(header))}
    used |= {*unit_headers.values(), *roles.spoilt}  # a spoilt column, kept as text, would block the corrected file
    used |= {header for header in conditions if has_replicates or names[header] in library.metrics}
    notes = {}
    for header, name in names.items():
        if header not in used:
            is_remark = is_text(roles.columns[header]) and header not in roles.ids and name != library.id_column
            notes[name] = Note(roles.columns[header], is_remark or header in conditions)
    position = None if library.position else roles.position
    return Report({name: Readings.concatenated(part) for name, part in parts.items()}, notes, units, position, batch)


def _telling_headers(library: Library, table: Table, roles: Roles, match: Match) -> list[str]:
    """Less the key, a second set of coordinates, compsieve's own output, and the columns that nobody filled in."""
    coordinates = set(roles.position or ())
    keys = {match.option, *coordinates} if library.position else {match.option} - coordinates
    said = [header for header, cells in roles.columns.items() if filled(cells).any() or failures(table, header).any()]
    ours = {header for header in said if header.casefold() == "row"}
    if is_batch(table.columns) or any(map(table.find, ("rank", "front", "reason"))):
        ours |= own_headers(table.columns)  # elsewhere, `uncertainty` is the user's own
    if set(_EXPORT_COLUMNS) <= set(table.columns):
        ours |= set(_EXPORT_COLUMNS)
    return [header for header in said if header not in keys and header not in ours]


def _is_measurement(library: Library, table: Table, roles: Roles, header: str, name: str) -> bool:
    """Whether the file's column holds values of a metric. `name` is what the library calls it."""
    column, own = roles.columns[header], library.columns.get(name)
    if name in library.metrics:
        stray = table.stray(header) if is_text(column) else None
        # Words may take over a column that is empty so far, such as one for notes.
        if stray and (header in roles.spoilt or _has_values(library, name)):
            raise InputError(f'{stray}: correct or empty the cell, or write "failed"')
        return not stray
    if header in roles.metrics and own is not None and is_text(own):
        raise InputError(
            f'{table.label}: "{name}" is a text column of "{library.name}". Give the measurement another header'
        )
    is_typed = name in (library if library.source is None else library.source).columns
    return header in roles.metrics and not is_typed


def _has_values(library: Library, metric: str) -> bool:
    return bool(filled(library.columns[metric]).any())


def _metric_and_conditions(library: Library, name: str) -> tuple[str, str]:
    """A header such as `R (ohm) at T=77 K`, which compsieve wrote, taken apart."""
    labelled = _UNDER_CONDITIONS.fullmatch(name)
    if labelled and labelled[1] in (known := metric_units(library)) and name not in known:
        return labelled[1], labelled[2]
    return name, ""


def _unit_headers(
    library: Library, table: Table, measured: list[str], names: dict[str, str], batch: bool
) -> dict[str, str]:
    """The columns of units. One that a batch file carries along is only about the metrics that the library has."""
    is_carried = batch and any(header.casefold().endswith(("unit", "units")) for header in library.columns)
    return unit_columns(table, [h for h in measured if not is_carried or names[h] in library.metrics])


def _unit_of(library: Library, metric: str) -> str | None:
    """From the metric's header, or from a column of the library's own file that names one unit throughout."""
    own = Table(library.name, dict(library.columns), library.rows, dict(library.units))
    header = None if library.units.get(metric) else unit_columns(own, library.metrics).get(metric)
    return library.columns[header].drop_null()[0].as_py() if header else metric_units(library).get(metric)


def _check_percent(library: Library, table: Table, name: str, new: Readings, unit: str | None) -> None:
    """Refuse what looks like fractions beside percentages, as when 0.92 and 40% meet in one metric."""
    if name not in library.metrics or {library.units.get(name), unit} != {"%", None}:
        return
    old = library.readings(name).values
    percentages, bare = (np.abs(side[np.isfinite(side)]) for side in ((new.values, old) if unit else (old, new.values)))
    if len(percentages) and np.median(percentages) > _PLAINLY_PERCENT and 0 < bare.max(initial=0) <= 1:
        sides = (table.label, f'"{library.name}"')
        raise InputError(
            f'"{name}" is in % in {sides[0 if unit else 1]}, but looks like fractions in {sides[1 if unit else 0]}. '
            "Convert the values or, if they are percentages too, write % after them"
        )


def _warn_of_slips(table: Table, header: str, readings: Readings, samples: Ints) -> None:
    readings = readings.take(readings.kinds == Kind.VALUE)
    if not len(readings) or readings.conditions.any():
        return
    owners = samples[readings.samples]
    means = readings.moved(samples).means(owners.max() + 1)
    is_odd = np.abs(readings.values - means[owners]) > np.median(np.abs(readings.values))
    if is_odd.any():
        table.warn(
            f'replicates of "{header}" lie further from their mean than a typical value is large, in '
            f"{some_rows(np.unique(table.rows[readings.samples[is_odd]]))}: check them for a slip"
        )
