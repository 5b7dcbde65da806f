"""How a table of results shows each sample: its composition, and the source's own columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import formula
from compsieve.store.model.library import FAINT, Library, bound_name, failure_name
from compsieve.store.model.readings import BOUND_SIGNS
from compsieve.store.reading.arrays import is_text, matches

from .printed import cells as printed_cells
from .tables import Columns

if TYPE_CHECKING:
    import pandas as pd

_WHOLE_NUMBER = "0|[1-9][0-9]{0,14}"  # not 007, which is a name
_MOST_ELEMENT_COLUMNS = 8
_BRIEF_COLUMNS = 4  # with more of the user's columns than this, a printed table shows only the telling ones


def composition_columns(samples: Library, whole: Library, brief: bool) -> Columns:
    """A column for each element or, for a list whose elements are mostly absent, one of normalised formulas.

    `whole` is the library that the samples are from. A formula in the user's own spelling stands beside ours.
    """
    header = samples.formula_column
    written = [(header, samples.columns[header])] if header else []
    is_sparse = 2 * np.count_nonzero(whole.fractions) < whole.fractions.size
    is_list = len(samples.elements) > _MOST_ELEMENT_COLUMNS and is_sparse
    if not (is_list or (written and brief)):
        return [*zip(samples.elements, np.array(samples.fractions.T), strict=True), *written]
    return [*written, ("normalised", pa.array(normalised_formulas(samples), pa.string()))]


def normalised_formulas(samples: Library) -> list[str]:
    return [formula(dict(zip(samples.elements, row, strict=True))) for row in samples.fractions.tolist()]


def own_columns(samples: Library, metrics: Sequence[str], brief: bool) -> Columns:
    """The source's other columns, less those of compsieve's marks that are empty in these rows.

    A printed table shows bounds in their metric's column. Elsewhere that stays numeric, and they get their own.
    """
    marks = {FAINT, *map(failure_name, samples.metrics)}
    columns = [
        (name, cells)
        for name, cells in samples.columns.items()
        if name != samples.formula_column and (name not in marks or cells.null_count < len(cells))
    ]
    if brief and len(columns) > _BRIEF_COLUMNS:
        telling = (samples.id_column, *(samples.position or ()), *samples.process, *metrics)
        columns = [(name, cells) for name, cells in columns if name in telling]
    if brief:
        return [(name, with_bounds(samples, name, cells)) for name, cells in columns]
    shown = []
    for name, cells in columns:
        shown.append((name, cells))
        if name in samples.metrics and (bounds := _bounds(samples, name, cells, digits=12)):
            texts = [bounds.get(position) for position in range(len(samples))]
            shown.append((bound_name(name), pa.chunked_array([texts])))
    return shown


def as_frame(table: pa.Table, whole: Library) -> "pd.DataFrame":
    """A table of a library's samples as a DataFrame, in which ids that are all whole numbers are integers.

    Ids are stored as text, and would match nothing in the user's own DataFrame, where pandas has made them integers.
    """
    for header, cells in whole.columns.items():
        if header in table.column_names and _are_whole_numbers(cells) and _are_whole_numbers(table[header]):
            table = table.set_column(table.column_names.index(header), header, table[header].cast(pa.int64()))
    return table.to_pandas()


def _are_whole_numbers(cells: pa.ChunkedArray) -> bool:
    return is_text(cells) and bool(matches(cells, _WHOLE_NUMBER).all())


def own_records(samples: Library) -> list[dict[str, Any]]:
    """Each sample's cells in the source's own columns."""
    return pa.table(dict(samples.columns)).to_pylist() or [{}] * len(samples)


def with_bounds(samples: Library, metric: str, means: pa.ChunkedArray) -> pa.ChunkedArray:
    """A metric's column for printing. Where a sample has only a bound, it becomes text, and shows that as `<1e-09`."""
    bounds = _bounds(samples, metric, means, digits=4) if metric in samples.metrics else {}
    if not bounds:
        return means
    return pa.chunked_array([[bounds.get(position, text) for position, text in enumerate(printed_cells(means))]])


def _bounds(samples: Library, metric: str, means: pa.ChunkedArray, digits: int) -> dict[int, str]:
    """By their positions, the latest bound of the samples that have no mean."""
    bounds = samples.readings(metric).bounds_without_value(means.to_numpy())
    return {
        int(position): f"{BOUND_SIGNS[kind]}{value:.{digits}g}"
        for position, kind, value in zip(bounds.samples, bounds.kinds, bounds.values, strict=True)
    }
