"""What a sheet has among and under its data rows: blank rows, repeated headers, comments and footnotes."""

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Mask
from compsieve.store.reading.arrays import among, compute, filled, is_text, keep, matches, to_mask
from compsieve.store.reading.cells import strays
from compsieve.store.reading.table import Table, mostly_numbers
from compsieve.store.wording import counted, listing

_COMMENT = r"#\s.*|```.*"
_SENTENCE = "[^0-9]*[a-z]{3}[^0-9]* [^0-9]*"


def keep_data_rows(table: Table) -> None:
    """Remove all but the data rows, and number those from 1. Comments and footnotes join the table's notes."""
    if not table.columns:
        return
    first, *others = table.columns.values()
    has_more_cells = np.zeros(len(table.rows), bool)
    for column in others:
        has_more_cells |= filled(column)
    is_data = (has_more_cells | filled(first)) & ~_repeated_headers(table)

    if is_text(first):
        is_note = _notes(first, is_data, has_more_cells)
        notes = keep(first, is_note).to_pylist()
        if notes:
            table.warn(f"skipped {counted(len(notes), 'line')} of comment: {listing(notes, 2)}")
        table.notes += notes
        is_data &= ~is_note
    table.keep_rows(is_data)
    table.rows = np.arange(1, len(table.rows) + 1)


def _repeated_headers(table: Table) -> Mask:
    """The rows that say the header again, as where several exports were pasted together."""
    if not all(map(is_text, table.columns.values())):
        return np.zeros(len(table.rows), bool)
    (name, first), *others = table.columns.items()
    repeated = among(first, [name])
    if repeated.any():
        for header, column in others:
            repeated &= among(column, [header]) | ~filled(column)
    return repeated


def _notes(first: pa.ChunkedArray, is_data: Mask, has_more_cells: Mask) -> Mask:
    """The comments and footnotes, given the first column and the rows that have further cells."""
    # A whole row may be commented out, but where most rows start with "# 1" and so on, those are ids.
    is_note = to_mask(compute("starts_with", first, "# ")) & is_data & has_more_cells
    if 2 * is_note.sum() > has_more_cells.sum():
        is_note[:] = False
    is_lone = is_data & ~has_more_cells
    if not is_lone.any():
        return is_note
    is_note |= is_lone & matches(first, _COMMENT)
    if has_more_cells.any():
        is_below = np.arange(len(has_more_cells)) > np.flatnonzero(has_more_cells)[-1]
        is_worded = strays(first) if mostly_numbers(keep(first, has_more_cells)) else matches(first, _SENTENCE)
        is_note |= is_lone & is_below & is_worded
    return is_note
