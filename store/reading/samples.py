"""A source as a library, with an account of what was read."""

from collections.abc import Mapping, Sequence

from compsieve.store.errors import explaining
from compsieve.store.model.composition import normalise
from compsieve.store.model.library import FAINT, Library, failure_name
from compsieve.store.wording import counted, option, shorten

from .arrays import keep, labelled
from .columns.amounts import Amounts, read_amounts
from .columns.headers import split_unit
from .columns.process import describe_process, with_process
from .columns.roles import assign_roles, warn_of_spoilt
from .formats.sources import read_rows
from .left_out import describe_left_out, find_left_out, refuse_mostly_unreadable
from .options import DEFAULTS, Reading, ReadOptions, Source
from .readings import with_typed_readings
from .table import Table

_MOST_NAMED_ELEMENTS = 20


def read_library(source: Source, name: str, options: ReadOptions = DEFAULTS) -> Reading:
    """Read the samples in a file, table or list. Rows that give none are left out, and leave gaps in `rows`."""
    table = read_rows(source, options)
    with explaining(table.warnings):
        amounts = read_amounts(table, options)
        if amounts.elements and amounts.absent:
            table.warn(f"left out {', '.join(amounts.absent)}, which no sample contains")
        kept = amounts.values.sum(axis=1) > 0
        refuse_mostly_unreadable(table, amounts, kept, options)

    roles = assign_roles(table, amounts.headers, amounts.unused_columns)
    warn_of_spoilt(table, roles, "kept as text")
    failures = {header: failed for header, failed in table.failed.items() if header in roles.metrics}
    marks = {failure_name(header): labelled(failed, "failed") for header, failed in failures.items()}
    if amounts.faint is not None and amounts.faint.any():
        marks[FAINT] = labelled(amounts.faint, "faint")
    library = Library(
        name=name,
        elements=amounts.elements,
        fractions=normalise(amounts.elements, amounts.values if kept.all() else amounts.values[kept], overwrite=True),
        rows=table.rows[kept],
        columns={header: keep(column, kept) for header, column in (roles.columns | marks).items()},
        metrics=roles.metrics,
        units={
            header: unit for header, unit in table.units.items() if header in roles.columns and header not in roles.ids
        },
        id_column=next(iter(roles.ids), None),
        position=roles.position,
        formula_column=amounts.formula_column,
    )
    qualified = (*table.failed, *table.bounds, *table.errors)  # only a measurement fails or has an error
    library = with_process(library, (*roles.ids, *roles.spoilt, *amounts.unused_columns, *qualified), options)
    library = with_typed_readings(library, table, roles, kept)

    left_out = find_left_out(table, amounts, kept, library.id_column, options)
    if left_out:
        table.warn(describe_left_out(left_out))
    return Reading(library, _summary(library, table, amounts), tuple(table.warnings), table.sheet, tuple(left_out))


def _summary(library: Library, table: Table, amounts: Amounts) -> str:
    elements = library.elements
    system = "-".join(elements) if len(elements) <= _MOST_NAMED_ELEMENTS else counted(len(elements), "element")
    summary = f"Read {counted(len(library), 'sample')} of {system} from {table.label} ({amounts.origin})."
    if "O" in library.elements:
        summary += f" Oxygen is part of the mix; {option('exclude', 'O')} leaves it out."
    empty = [metric for metric in library.metrics if _is_empty(library, metric)]
    measured = [metric for metric in library.metrics if metric not in empty]
    summary += f"\nMetrics: {describe_metrics(measured, library.units)}."
    if empty:
        summary += f" Empty so far: {describe_metrics(empty, library.units)}."
    if library.process:
        summary += (
            f"\nProcess variables, which tell samples of one composition apart: "
            f"{describe_process(library, library.process)}."
        )
    return summary


def _is_empty(library: Library, metric: str) -> bool:
    """Whether a metric has no value, bound or failure."""
    return library.columns[metric].null_count == len(library) and not len(library.readings(metric))


def describe_metrics(metrics: Sequence[str], units: Mapping[str, str], most: int = 6) -> str:
    """The first few metrics, each with its unit."""

    def with_unit(metric: str) -> str:
        is_unit_apart = metric in units and units[metric] != split_unit(metric)[1]
        return shorten(f"{metric} ({units[metric]})" if is_unit_apart else metric)

    names = ", ".join(map(with_unit, metrics[:most])) or "none"
    return f"{names} and {len(metrics) - most:,} more" if len(metrics) > most else names
