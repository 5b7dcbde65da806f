"""From a library's file to its ledger, and from the ledger to the columns that are shown."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from .composition import Ints
from .library import Library, failure_name, replicate_columns
from .measurements import Entries, Measurements, Status, Step, StepKind, group_by_text
from .readings import Kind, Readings, Texts, texts


def ledger_of(library: Library) -> Measurements:
    """The library's ledger. While its columns say all that there is to say, it is made only when it is needed."""
    if library.measurements is not None:
        return library.measurements
    return first_ledger({metric: library.readings(metric) for metric in library.metrics}, library)


def first_ledger(typed: Mapping[str, Readings], library: Library) -> Measurements:
    """A ledger of what is typed into a library's own file. Its serial numbers are the library's rows."""
    entries = [Entries.of(metric, readings.moved(library.rows)) for metric, readings in typed.items()]
    units = {metric: library.units[metric] for metric in typed if metric in library.units}
    return Measurements().extended(Step(StepKind.TYPED, id="first", time=""), entries, units)


def dated(ledger: Measurements, file: str | None, time: str) -> Measurements:
    """The ledger with the file and the time of its first step, which only the workspace knows."""
    first, *later = ledger.steps
    return ledger if first.time else replace(ledger, steps=(replace(first, file=file, time=time), *later))


def with_ledger(library: Library, ledger: Measurements, serials: Ints | None = None) -> Library:
    """The library with this ledger, and with the columns, metrics and units that follow from it."""
    source = replace(library.as_in_file, name=library.name)
    serials = library.serial_numbers if serials is None else serials
    result = replace(source, measurements=ledger, serials=serials, source=source)

    columns = _without_readings(source)
    columns |= _noted_columns(result, ledger, columns)
    metrics = list(source.metrics)
    units = {**ledger.units, **source.units}
    failure_columns = map(failure_name, source.metrics)
    outdated_marks = {name for name in failure_columns if source.marked(name).any()}

    for name, shown in ledger.current.items():
        readings = result.readings(name)
        is_text_in_file = name in source.columns and not pa.types.is_floating(source.columns[name].type)
        if not len(readings) or is_text_in_file:
            continue
        means = readings.means(len(source))
        columns[name] = pa.chunked_array([pa.array(means, mask=np.isnan(means))])
        metrics.append(name)
        if shown.ledger_name in units:
            units[name] = units[shown.ledger_name]
        failed = readings.failed(len(source))
        if failed.any():
            columns[failure_name(name)] = pa.chunked_array([pa.array(texts("failed", len(failed)), mask=~failed)])
            outdated_marks.discard(failure_name(name))

    columns = {name: column for name, column in columns.items() if name not in outdated_marks}
    numeric = {name for name, column in columns.items() if pa.types.is_floating(column.type)}
    positions = [step.position for step in ledger.steps if step.position and numeric.issuperset(step.position)]
    return replace(
        result,
        columns=columns,
        metrics=tuple(name for name in dict.fromkeys(metrics) if name in numeric),
        units={name: unit for name, unit in units.items() if name in columns},
        position=source.position or next(iter(positions), None),
    )


def _without_readings(source: Library) -> dict[str, pa.ChunkedArray]:
    """A file's columns, with those of its metrics emptied and those of their repeats removed."""
    columns = dict(source.columns)
    for metric in source.metrics:
        for repeats in replicate_columns(metric, source.columns)[1:]:
            del columns[repeats]
        columns[metric] = pa.chunked_array([pa.nulls(len(source), pa.float64())])
    return columns


def changed_rows(before: Library, after: Library) -> dict[str, Ints]:
    """For each column that differs between two states of a library: the rows in which it does."""

    def cells(library: Library, name: str) -> Texts:
        return np.array(library.columns[name].to_pylist() if name in library.columns else [None] * len(library), object)

    changed = {}
    for name in dict.fromkeys([*before.columns, *after.columns]):
        if before.columns.get(name) == after.columns.get(name):
            continue
        differs = cells(before, name) != cells(after, name)
        if differs.any():
            changed[name] = after.rows[differs]
    return changed


def changed_measurements(before: Library, after: Library) -> dict[str, Ints]:
    """As `changed_rows`, but a metric has every row whose readings differ, also in a bound, a failure or a repeat."""
    metrics = dict.fromkeys([*before.metrics, *after.metrics])
    changed = {}
    for metric in metrics:
        old, new = (each.readings(metric) if metric in each.metrics else Readings.empty() for each in (before, after))
        positions = _differing_samples(old, new)
        if len(positions):
            changed[metric] = after.rows[positions]
    covered = {*metrics, *map(failure_name, metrics)}
    return changed | {name: rows for name, rows in changed_rows(before, after).items() if name not in covered}


def _differing_samples(old: Readings, new: Readings) -> Ints:
    """The samples that have some reading more often on one side than on the other."""
    both = Readings.concatenated([old, new])
    bits = [np.where(np.isnan(numbers), np.inf, numbers).view(np.int64) for numbers in (both.values, both.errors)]
    distinct, which = np.unique(np.column_stack([both.samples, both.kinds, *bits]), axis=0, return_inverse=True)
    surplus = np.bincount(which.ravel(), np.repeat([1, -1], [len(old), len(new)]), len(distinct))
    return np.unique(distinct[surplus != 0, 0])


def _noted_columns(
    library: Library, ledger: Measurements, own: Mapping[str, pa.ChunkedArray]
) -> dict[str, pa.ChunkedArray]:
    """The columns that joined notes write to. A sample's last note covers its earlier ones and the file's own cell."""
    entries, columns = ledger.entries, {}
    is_note = (entries.kinds == Kind.NOTE) & (ledger.statuses == Status.CURRENT)
    for name, numbers in group_by_text(entries.metrics, is_note).items():
        notes = entries.take(numbers).moved(library.positions_of_serials)
        is_text = bool(notes.notes.any())
        kind = pa.string() if is_text else pa.float64()
        covered = own.get(name)
        if covered is None or covered.null_count == len(covered):
            covered = pa.chunked_array([pa.nulls(len(library), kind)])
        if len(notes) and covered.type == kind:
            last = np.full(len(library), -1)
            np.maximum.at(last, notes.samples, np.arange(len(notes)))
            cells = np.array(covered.to_numpy())
            cells[last >= 0] = (notes.notes if is_text else notes.values)[last[last >= 0]]
            columns[name] = pa.chunked_array([pa.array(cells, kind, from_pandas=True)])
    return columns
