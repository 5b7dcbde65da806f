"""What the columns beside the composition are for: ids, coordinates and measurements."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.library import replicate_columns
from compsieve.store.reading.arrays import compute, filled, first_cells, from_floats, is_text, matches, to_floats
from compsieve.store.reading.cells import is_number, is_word, without_missing
from compsieve.store.reading.table import Table
from compsieve.store.wording import some_rows

from .headers import axis, is_counter, is_id, own_headers

NO_READING = (-999, -9999, -99999, 9.9e37, -9.9e37, 9.91e37)  # the last are SCPI's overflow and not-a-number
_LONG_COUNT = 12  # rows; fewer rising whole numbers may be results
_FOR_WORDS = re.compile(
    r"(?i)(?:.*[ _/-])?(?:(?:note|comment|remark|observation|description|operator)(?:s|\(s\))?|date|status"
    r"|bemerkung(?:en)?|notiz(?:en)?|kommentare?)[ _#:0-9]*"
)


@dataclass(frozen=True)
class Roles:
    columns: dict[str, pa.ChunkedArray]
    """Ids as text, and numbers with null for NaN and infinity."""
    ids: tuple[str, ...]
    """The one that best tells samples apart comes first."""
    position: tuple[str, str] | None
    metrics: tuple[str, ...]
    spoilt: dict[str, str]
    """Measurements that a stray cell keeps as text, each with a sentence on that cell."""


def assign_roles(
    table: Table, taken: Collection[str] = (), unmeasured: Collection[str] = (), known_id: str | None = None
) -> Roles:
    """Sort the columns that are not `taken`. Those in `unmeasured` are kept, but not as metrics.

    `known_id` is the header under which a library that the table is about has its ids.
    """
    columns: dict[str, pa.ChunkedArray] = {}
    ids: list[str] = []
    axes: dict[str, str] = {}
    metrics: list[str] = []
    spoilt: dict[str, str] = {}
    ours = own_headers(table.columns)
    for header, column in table.columns.items():
        if header in taken:
            continue
        coordinate = axis(header)
        if not coordinate and (header == known_id or _names_samples(table, header)):
            ids.append(header)
            column = _as_ids(column)
        elif _awaits_words(table, header):
            column = pa.chunked_array([pa.nulls(len(column), pa.string())])
        elif is_text(column):
            is_meant_as_metric = header not in unmeasured and _meant_as_numbers(column)
            stray = table.stray(header) if is_meant_as_metric else None
            if stray:
                spoilt[header] = stray
        else:
            column = _measured(table, header)
            if coordinate:
                axes.setdefault(coordinate, header)
            elif header not in unmeasured and header not in ours:
                metrics.append(header)
        columns[header] = column

    position = (axes["x"], axes["y"]) if "x" in axes and "y" in axes else None
    if position is None:  # a lone y is a data scientist's target, and a lone Z an impedance
        metrics = [header for header in columns if header in (*metrics, axes.get("y"), axes.get("z"))]

    repeats = {name for header in metrics for name in replicate_columns(header, columns)[1:]}
    metrics = [header for header in metrics if header not in repeats]

    ids.sort(key=lambda header: _merit_as_id(table, header, columns[header]), reverse=True)
    return Roles(columns, tuple(ids), position, tuple(metrics), spoilt)


def _merit_as_id(table: Table, header: str, column: pa.ChunkedArray) -> tuple[bool, ...]:
    """What speaks for a column as the samples' id, the weightiest first."""
    cells = first_cells(column, 1000)
    is_distinct = len(set(cells)) > 0.9 * len(cells)
    counts_from_zero = cells[:1] == ["0"]
    is_leftover = header == table.leftover_index
    is_chosen = header == table.index and not is_leftover
    return is_chosen, is_distinct, not is_leftover, is_id(header), not counts_from_zero


def warn_of_spoilt(table: Table, roles: Roles, fate: str) -> None:
    """Warn of each column that a stray cell keeps from being a metric. `fate` says what became of it."""
    for stray in roles.spoilt.values():
        table.warnings.append(f"{stray}, so the column was {fate}; correct or empty the cell to use its numbers")


def _awaits_words(table: Table, header: str) -> bool:
    """Whether a column is empty, and headed as one for remarks. Any other empty one waits for its measurements."""
    is_for_words = _FOR_WORDS.fullmatch(header) and header not in table.failed and header not in table.bounds
    return bool(is_for_words) and not filled(table.columns[header]).any()


def _meant_as_numbers(column: pa.ChunkedArray) -> bool:
    """Whether a text column has numbers and few different words, as when most of it says `pending`."""
    sample = first_cells(without_missing(column))
    bare = [unicodedata.normalize("NFKC", cell).strip("()-") for cell in sample]  # such as (0.5), 0.5- or wide digits
    numbers = sum(is_number(cell) or is_number(stripped) for cell, stripped in zip(sample, bare, strict=True))
    return numbers > 0 and len(set(filter(is_word, sample))) <= max(3, numbers)


def _names_samples(table: Table, header: str) -> bool:
    """Whether a column holds ids: by its header, or as a counter of whole numbers."""
    if is_id(header) or header == table.index or _numbers_the_rows(table, header):
        return True
    if not is_counter(header) or header in table.units:
        return False
    if is_text(table.columns[header]):
        return True
    if header.startswith("column ") and header != "column 1":  # unnamed numbers further right were measured
        return False
    values = table.numbers(header)
    return bool(np.isfinite(values).any() and ((values == np.round(values)) | np.isnan(values)).all())


def _numbers_the_rows(table: Table, header: str) -> bool:
    """Whether this is the first of several columns, and counts up from 0 or 1 with few gaps, whatever it is called."""
    is_first = header == next(iter(table.columns)) and len(table.columns) > 1
    if not is_first or header in table.units or is_text(table.columns[header]) or len(table.rows) < _LONG_COUNT:
        return False
    values = table.numbers(header)
    steps = np.diff(values)
    return bool(values[0] in (0, 1) and (steps >= 1).all() and (steps % 1 == 0).all() and (steps == 1).mean() > 0.8)


def _as_ids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids as text. Whole numbers lose the `.0` that a spreadsheet or pandas gave them."""
    if not is_text(column):
        column = without_missing(column.cast(pa.string()))
    first = "".join(first_cells(column, 1))
    if first.endswith((".0", ",0")) and matches(column, "[0-9]+[.,]0").sum() == len(column) - column.null_count:
        return compute("utf8_slice_codeunits", column, 0, -2)
    return column


def _measured(table: Table, header: str) -> pa.ChunkedArray:
    """The column without infinities, and without the numbers that instruments write for "no reading"."""
    column = table.columns[header]
    values = to_floats(column)
    void = np.isinf(values) | _instrument_marks(values)
    if void.any():
        table.warn(
            f'"{header}" is infinite or an instrument\'s mark ({values[void][0]:g}) in {some_rows(table.rows[void])}, '
            "which counts as unmeasured"
        )
    elif np.isnan(values).sum() == column.null_count:
        return column
    return from_floats(np.where(void, np.nan, values))


def _instrument_marks(values: Floats) -> Mask:
    """The values such as -999 that lie far outside all the others."""
    is_mark = np.isin(values, NO_READING)
    if not is_mark.any():
        return is_mark
    others = np.abs(values[~is_mark & np.isfinite(values)])
    if not len(others):
        return np.zeros(len(values), bool)
    return is_mark & (np.abs(values) > 10 * others.max())
