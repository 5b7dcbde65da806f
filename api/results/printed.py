"""Tables as aligned text for a terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from compsieve.store.wording import printable

from .tables import cell_text, python_values

_WIDEST_CELL = 80


def render(table: pa.Table, most: int | None = None) -> str:
    """Align the first `most` rows: numbers to the right with a fixed number of decimals, text to the left."""
    columns = []
    for name, column in zip(table.column_names, table[:most].columns, strict=True):
        is_numeric = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
        columns.append(_aligned(name, cells(column), is_numeric))
    text = _side_by_side(columns)
    if most and len(table) > most:
        return f"{text}\n… {len(table) - most:,} more"
    return text


def render_rows(rows: Sequence[Mapping[str, str | float]]) -> str:
    """As `render`, for rows with no empty cell. Making an Arrow table of them would import pandas, which is slow."""
    columns = []
    for name, first in rows[0].items():
        texts = _as_texts([row[name] for row in rows], isinstance(first, float))
        columns.append(_aligned(name, texts, not isinstance(first, str)))
    return _side_by_side(columns)


def cells(column: pa.ChunkedArray) -> list[str]:
    """A column's values as people read them."""
    return _as_texts(python_values(column), pa.types.is_floating(column.type))


def _aligned(name: str, texts: list[str], is_numeric: bool) -> list[str]:
    """A column's header, rule and cells, all of one width."""
    header = _fitted(name)
    width = max(map(len, [header, *texts]))
    return [cell.rjust(width) if is_numeric else cell.ljust(width) for cell in (header, "-" * width, *texts)]


def _side_by_side(columns: list[list[str]]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _as_texts(values: list[Any], are_floats: bool) -> list[str]:
    if not are_floats:
        return ["" if value is None else _fitted(cell_text(value)) for value in values]
    style = _number_style([abs(value) for value in values if value is not None and math.isfinite(value)])
    return ["" if value is None else format(value, style) for value in values]


def _number_style(magnitudes: list[float]) -> str:
    """One format for a whole column, with about four significant digits of its largest value and two of any."""
    largest = max(magnitudes, default=0.0)
    smallest = min(filter(None, magnitudes), default=0.0)
    spans_decades = smallest < 1 and smallest < largest / 1e5  # fixed decimals would be too many
    if largest >= 1e15 or 0 < largest < 1e-4 or spans_decades:
        return ".4g"
    most_decimals = max(0, 4 - math.ceil(math.log10(largest)), 1 - math.floor(math.log10(smallest))) if largest else 0
    # No more decimals than the values have, so that ids and coordinates read as they were typed.
    for decimals in range(max(most_decimals, 1)):
        if all(round(value, decimals) == value for value in magnitudes):
            return f".{decimals}f"
    return f".{max(most_decimals, 2) + (largest == 1)}f"


def _fitted(text: str) -> str:
    """The text on one line, cut to the widest cell."""
    if len(text) > _WIDEST_CELL:
        text = text[: _WIDEST_CELL - 1] + "…"
    return printable(text)
