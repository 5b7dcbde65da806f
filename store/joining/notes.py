"""A joined file's cells that are no measurements: remarks, further ids and coordinates."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Entries, Measurements
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.reading.arrays import compute, filled, is_text, to_floats, to_mask


def note_entries(library: Library, name: str, column: pa.ChunkedArray, samples: Ints, replaces: bool) -> Entries:
    """Entries for each sample's first cell, where the library has none, or where it has another and this `replaces`."""
    rows = np.flatnonzero((samples >= 0) & filled(column))
    positions, first = np.unique(samples[rows], return_index=True)
    cells = column.take(rows[first])

    own = library.columns.get(name)
    is_new = np.ones(len(cells), bool)
    if own is not None and own.null_count < len(own):
        old = own.take(positions)
        if own.type != column.type:
            is_new[:] = False
        else:
            is_new = ~to_mask(compute("equal", old, cells)) if replaces else ~filled(old)

    cells = cells.filter(is_new)
    serials = library.serial_numbers[positions[is_new]]
    if not is_text(cells):
        return Entries.of(name, Readings.plain(serials, to_floats(cells), Kind.NOTE))
    entries = Entries.of(name, Readings.plain(serials, np.full(len(serials), np.nan), Kind.NOTE))
    return replace(entries, notes=cells.to_numpy())


def without_earlier_notes(notes: Entries, name: str, library: Library, ledger: Measurements) -> Entries:
    """The notes, less those that a batch file carries along from the time when it was written."""
    old = ledger.entries.take((ledger.entries.kinds == Kind.NOTE) & (ledger.entries.metrics == name))
    is_undone_batch = ledger.steps_where(lambda step: step.is_batch and step.id in ledger.undone)
    old = old.take(~is_undone_batch[old.steps])
    earlier = set(zip(old.samples.tolist(), old.notes, strict=True))
    if library.source is not None and name in library.source.columns:
        typed = library.source.columns[name].take(library.positions_of_serials[notes.samples])
        earlier |= set(zip(notes.samples.tolist(), typed.to_pylist(), strict=True))
    pairs = zip(notes.samples.tolist(), notes.notes, strict=True)
    return notes.take(np.array([not text or (sample, text) not in earlier for sample, text in pairs], bool))
