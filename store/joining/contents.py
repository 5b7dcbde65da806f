"""What a file of measurements says about a library's samples, column by column."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library, bound_name, failure_name, replicate_columns
from compsieve.store.model.readings import Kind, Readings, texts
from compsieve.store.model.treatments import is_treatment
from compsieve.store.reading.arrays import blank, filled, is_text, keep
from compsieve.store.reading.columns.headers import own_headers, split_unit
from compsieve.store.reading.columns.roles import Roles, warn_of_spoilt
from compsieve.store.reading.readings import failures, read_readings
from compsieve.store.reading.table import Table
from compsieve.store.reading.unit_columns import in_one_unit, unit_columns
from compsieve.store.wording import listing, some_rows

from .columns import continued_names, is_batch, metric_units
from .conditions import condition_headers, conditions_of_rows, without_former_conditions
from .matches import Match

_UNDER_CONDITIONS = re.compile(r"(.+) at ([^=]+=.+)")
_ANY_VALUE = re.compile(r"(?i)values?|result|reading")
_NAMES_QUANTITIES = re.compile(r"(?i)(?:metric|property|quantity|variable|parameter)(?:[ _]name)?")
_PLAINLY_PERCENT = 5
_EXPORT_COLUMNS = ("screen", "library", "model", "mode")


@dataclass(frozen=True)
class Note:
    cells: pa.ChunkedArray
    replaces: bool
    """A remark replaces an earlier one, whereas an id, a formula or a coordinate only fills an empty cell."""


@dataclass(frozen=True)
class Contents:
    """A file's readings and notes, under the library's own names. The readings' samples are the file's rows."""

    readings: dict[str, Readings]
    notes: dict[str, Note] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    position: tuple[str, str] | None = None
    is_batch: bool = False


def read_contents(
    library: Library, table: Table, roles: Roles, match: Match, corrects: bool, variables: Collection[str] = ()
) -> Contents:
    """Sort a file's columns into measurements, their conditions and units, and notes.

    `variables` are the process variables of the libraries that were made from this one.
    """
    names = continued_names(library, table, _informative_headers(library, table, roles, match))
    measured = [header for header, name in names.items() if _is_measurement(library, table, roles, header, name)]
    batch = is_batch(table.columns)
    settings = _batch_settings(library, table, measured, names, variables) if batch else []
    measured = [header for header in measured if header not in settings]
    warn_of_spoilt(table, roles, "left out")
    if not measured:
        raise InputError(_without_measurements(library, table, roles, names))
    _check_one_quantity(table, measured, match.samples)

    # A column that the library has as a metric is filled in or corrected, unless a sample has several rows here.
    has_replicates = match.most_replicates() > 1
    known_metrics = [header for header in measured if names[header] in library.metrics]
    to_fill = [header for header in known_metrics if corrects or not _has_values(library, names[header])]
    candidates = [header for header in names if header not in roles.ids and (has_replicates or header not in to_fill)]
    conditions = [*settings, *condition_headers(table, candidates, measured, match.samples)]
    measured = [header for header in measured if header not in conditions]
    row_conditions = conditions_of_rows(table, conditions, match.samples, library if batch else library.as_in_file)

    units = {name: table.units[header] for header, name in names.items() if header in table.units}
    unit_headers = _unit_headers(library, table, measured, names, batch)
    parts: dict[str, list[Readings]] = defaultdict(list)
    for header in measured:
        readings = read_readings(table, roles, header)
        readings = readings.take(match.samples[readings.samples] >= 0)
        metric, own_conditions = _metric_and_conditions(library, names[header])
        if header in unit_headers:
            wanted = _unit_of(library, metric) or units.get(metric)
            readings, unit = in_one_unit(table, readings, unit_headers[header], wanted)
            if unit:
                units[metric] = unit
        _check_percent(library, table, names[header], readings, units.get(names[header]))
        stated = texts(own_conditions, len(readings)) if own_conditions else row_conditions[readings.samples]
        readings = replace(readings, conditions=stated)
        _warn_of_slips(table, header, readings, match.samples)
        parts[metric].append(readings)

    used = {part for header in measured for part in (*replicate_columns(header, roles.columns), failure_name(header))}
    used |= {*unit_headers.values(), *roles.spoilt}  # a spoilt column, kept as text, would block the corrected file
    used |= {header for header in conditions if has_replicates or names[header] in library.metrics}
    unused = {header: name for header, name in names.items() if header not in used}
    by_metric = {
        metric: without_former_conditions(library, metric, Readings.concatenated(part), match.samples)
        for metric, part in parts.items()
    }
    return Contents(
        readings=by_metric,
        notes=_notes(library, roles, unused, conditions, _measured_otherwise(library, by_metric, match.samples)),
        units=units,
        position=None if library.position else roles.position,
        is_batch=batch,
    )


def _batch_settings(
    library: Library, table: Table, headers: list[str], names: dict[str, str], variables: Collection[str]
) -> list[str]:
    """Those of a batch file's headers that say how to process a sample, and are no metric of the library."""
    crossed = set(map(table.find, variables))
    new = [header for header in headers if names[header] not in library.metrics]
    return [header for header in new if header in crossed or is_treatment(split_unit(header)[0])]


def _check_one_quantity(table: Table, measured: list[str], samples: Ints) -> None:
    """Refuse a table in long form, where one column holds the values of several metrics that another one names."""
    values = [header for header in measured if _ANY_VALUE.fullmatch(header)]
    for header, column in table.columns.items():
        if values and is_text(column) and _NAMES_QUANTITIES.fullmatch(header):
            quantities = keep(column, samples >= 0).unique().drop_null().to_pylist()
            if len(quantities) > 1:
                raise InputError(
                    f'{table.label}: "{values[0]}" mixes the values of {listing(quantities)}, as "{header}" says. '
                    f'Pivot the table, so that each has a column of its own. If they are repeats, drop "{header}"'
                )


def _measured_otherwise(library: Library, by_metric: dict[str, Readings], samples: Ints) -> Mask:
    """The rows that state conditions, and whose sample already has another value that states none."""
    rows = np.zeros(len(samples), bool)
    for metric, new in by_metric.items():
        if metric not in library.metrics:
            continue
        old = library.readings(metric)
        new = new.take(new.conditions != "")
        earlier = old.take(old.conditions == "").means(len(library))[samples[new.samples]]
        rows[new.samples[np.isfinite(earlier) & (earlier != new.values)]] = True
    return rows


def _notes(
    library: Library, roles: Roles, names: dict[str, str], conditions: list[str], measured_otherwise: Mask
) -> dict[str, Note]:
    """The columns with these headers as notes, under the names that the library gives them.

    A condition is no note for a sample that was `measured_otherwise`: it would seem to hold for the earlier value too.
    """
    notes = {}
    for header, name in names.items():
        names_the_sample = header in roles.ids or name in (library.id_column, library.formula_column)
        is_remark = is_text(roles.columns[header]) and not names_the_sample
        cells = blank(roles.columns[header], measured_otherwise) if header in conditions else roles.columns[header]
        notes[name] = Note(cells, replaces=is_remark or header in conditions)
    return notes


def _informative_headers(library: Library, table: Table, roles: Roles, match: Match) -> list[str]:
    """The headers, less the key, a second set of coordinates, compsieve's own output and the empty columns."""
    coordinates = set(roles.position or ())
    keys = {match.option, *coordinates} if library.position else {match.option} - coordinates
    said = [header for header, cells in roles.columns.items() if filled(cells).any() or failures(table, header).any()]
    ours = {header for header in said if header.casefold() == "row"}
    if is_batch(table.columns) or any(map(table.find, ("rank", "front", "reason"))):
        ours |= own_headers(table.columns)  # elsewhere, `uncertainty` is the user's own
        ours |= set(map(bound_name, library.metrics))
    if set(_EXPORT_COLUMNS) <= set(table.columns):
        ours |= set(_EXPORT_COLUMNS)
    return [header for header in said if header not in keys and header not in ours]


def _without_measurements(library: Library, table: Table, roles: Roles, names: dict[str, str]) -> str:
    """The refusal of a file with no column of numbers: which are empty, and the cell that keeps one from being one."""
    message = f"{table.label} has no column of measurements. Its columns: {listing(table.columns)}"
    if empty := _left_empty(library, table):
        state = f"{listing(empty)} {'is' if len(empty) == 1 else 'are'} still empty"
        message = f"{table.label} has no measurements: {state}. Fill in the values and save the file"
    remarks = {name for name, column in library.columns.items() if is_text(column) and name not in library.metrics}
    new = [header for header, name in names.items() if header not in roles.ids and name not in remarks]
    worded = [header for header in new if is_text(roles.columns[header])]
    stray = table.stray(worded[-1]) if worded and not roles.spoilt else None
    return f'{message}\n{stray}. A measurement is written as 1.2e-4, <1e-9 or "failed"' if stray else message


def _left_empty(library: Library, table: Table) -> list[str]:
    """The empty columns that may wait for measurements: the library's metrics, or else any that it does not have."""
    said = {header for header, cells in table.columns.items() if filled(cells).any() or failures(table, header).any()}
    empty = [header for header in table.columns if header not in said and header not in own_headers(table.columns)]
    metrics = [header for header in empty if header in library.metrics]
    return metrics or [header for header in empty if header not in library.columns]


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
    is_typed = name in library.as_in_file.columns
    return header in roles.metrics and not is_typed


def _has_values(library: Library, metric: str) -> bool:
    return bool(filled(library.columns[metric]).any())


def _metric_and_conditions(library: Library, name: str) -> tuple[str, str]:
    """A header such as `R (ohm) at T=77 K`, which compsieve wrote, taken apart. Any other has no conditions."""
    labelled = _UNDER_CONDITIONS.fullmatch(name)
    known = metric_units(library)
    if labelled and labelled[1] in known and name not in known:
        return labelled[1], labelled[2]
    return name, ""


def _unit_headers(
    library: Library, table: Table, measured: list[str], names: dict[str, str], batch: bool
) -> dict[str, str]:
    """The columns of units. One that a batch file carries along is only about the metrics that the library has."""
    is_carried = batch and any(header.casefold().endswith(("unit", "units")) for header in library.columns)
    return unit_columns(table, [h for h in measured if not is_carried or names[h] in library.metrics])


def _unit_of(library: Library, metric: str) -> str | None:
    """A metric's unit: from its header, or from a column of the library's own file that names one throughout."""
    own = Table(library.name, dict(library.columns), library.rows, dict(library.units))
    header = None if library.units.get(metric) else unit_columns(own, library.metrics).get(metric)
    return library.columns[header].drop_null()[0].as_py() if header else metric_units(library).get(metric)


def _check_percent(library: Library, table: Table, name: str, new: Readings, unit: str | None) -> None:
    """Refuse what looks like fractions beside percentages, as when 0.92 and 40% meet in one metric."""
    if name not in library.metrics or {library.units.get(name), unit} != {"%", None}:
        return
    file_side = table.label, _magnitudes(new)
    library_side = f'"{library.name}"', _magnitudes(library.readings(name))
    with_unit, percentages = file_side if unit else library_side
    without_unit, bare = library_side if unit else file_side
    if len(percentages) and np.median(percentages) > _PLAINLY_PERCENT and 0 < bare.max(initial=0) <= 1:
        raise InputError(
            f'"{name}" is in % in {with_unit}, but looks like fractions in {without_unit}. '
            "Convert the values or, if they are percentages too, write % after them"
        )


def _magnitudes(readings: Readings) -> Floats:
    return np.abs(readings.values[np.isfinite(readings.values)])


def _warn_of_slips(table: Table, header: str, readings: Readings, samples: Ints) -> None:
    """Warn of replicates that lie far from their sample's mean."""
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
