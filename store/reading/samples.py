"""A source as a library, with an account of what was read."""

from collections.abc import Mapping, Sequence

from compsieve.store.errors import InputError
from compsieve.store.model.composition import normalise
from compsieve.store.model.library import FAINT, Library, failure_name
from compsieve.store.wording import counted, option, shorten

from .arrays import keep, labelled
from .columns.amounts import read_amounts
from .columns.headers import split_unit
from .columns.process import describe_process, with_process
from .columns.roles import assign_roles, warn_of_spoilt
from .formats.sources import read_rows
from .left_out import describe_left_out, find_left_out, refuse_mostly_unreadable
from .options import DEFAULTS, Reading, ReadOptions, Source
from .readings import with_typed_readings


def read_library(source: Source, name: str, options: ReadOptions = DEFAULTS) -> Reading:
    """Read the samples in a file, table or list. Rows that give none are left out, and leave gaps in `rows`."""
    table = read_rows(source, options)
    try:
        amounts = read_amounts(table, options)
        kept = amounts.values.sum(axis=1) > 0
        refuse_mostly_unreadable(table, amounts, kept, options)
    except InputError as error:  # what was noticed on the way, such as other sheets, is often the cause
        error.args = ("\n".join([str(error), *table.warnings]),)
        raise

    roles = assign_roles(table, amounts.headers, amounts.bystanders)
    warn_of_spoilt(table, roles, "kept as text")
    marks = {failure_name(h): labelled(failed, "failed") for h, failed in table.failed.items() if h in roles.metrics}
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
    library = with_process(library, (*roles.ids, *roles.spoilt, *amounts.bystanders, *qualified), options)
    library = with_typed_readings(library, table, roles, kept)

    summary = (
        f"Read {counted(len(library), 'sample')} of {'-'.join(library.elements)} from {table.label} ({amounts.origin})."
    )
    if "O" in library.elements:
        summary += f" Oxygen is part of the mix; {option('exclude', 'O')} leaves it out."
    summary += f"\nMetrics: {describe_metrics(library.metrics, library.units)}."
    if library.process:
        summary += (
            f"\nProcess variables, which tell samples of one composition apart: "
            f"{describe_process(library, library.process)}."
        )
    left_out = find_left_out(table, amounts, kept, library.id_column, options)
    if left_out:
        table.warn(describe_left_out(left_out))
    return Reading(library, summary, tuple(table.warnings), table.sheet, tuple(left_out))


def describe_metrics(metrics: Sequence[str], units: Mapping[str, str], most: int = 6) -> str:
    """The first few metrics, each with its unit."""
    names = [shorten(f"{m} ({units[m]})" if m in units and units[m] != split_unit(m)[1] else m) for m in metrics[:most]]
    return (", ".join(names) or "none") + (f" and {len(metrics) - most:,} more" if len(metrics) > most else "")
