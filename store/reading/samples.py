"""A table as a library."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from ..composition import SYMBOLS, normalise
from ..errors import InputError, NotFoundError
from ..library import Library
from .options import Reading, ReadOptions, Source, Upload


def _table(source: Source) -> pa.Table:
    from pyarrow import csv, parquet

    if isinstance(source, Path):
        if not source.is_file():
            raise NotFoundError(f"{source}: no such file")
        source = Upload(source.name, source.read_bytes())
    if isinstance(source, Upload):
        return (parquet.read_table if source.data[:4] == b"PAR1" else csv.read_csv)(pa.BufferReader(source.data))
    return pa.table(source)


def read_library(source: Source, name: str, options: ReadOptions = ReadOptions()) -> Reading:
    """Read the samples of a file or table."""
    table = _table(source)
    elements = tuple(e for e in options.elements or table.column_names if e in SYMBOLS and e not in options.exclude)
    if not elements:
        raise InputError(f"{name}: no element columns")
    amounts = np.nan_to_num(np.column_stack([table[e].cast(pa.float64()).to_numpy() for e in elements]))
    kept = np.flatnonzero((amounts > 0).any(axis=1))
    columns = {
        header: column.take(kept).cast(pa.string() if pa.types.is_string(column.type) else pa.float64())
        for header, column in zip(table.column_names, table.columns, strict=True)
        if header not in elements
    }
    ids = [header for header in columns if header in ("id", "p", "sample ID")]
    metrics = tuple(h for h, c in columns.items() if c.type == pa.float64() and h not in (*ids, "x", "y"))
    position = ("x", "y") if "x" in columns and "y" in columns else None
    fractions = normalise(elements, amounts[kept])
    library = Library(name, elements, fractions, kept + 1, columns, metrics, {}, next(iter(ids), None), position)
    return Reading(library, f"Read {len(library)} samples of {'-'.join(elements)}.")
