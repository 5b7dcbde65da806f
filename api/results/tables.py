"""Arrow tables from named columns, and back to plain values."""

import json
import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.wording import counted

Columns = list[tuple[str, Any]]
"""Headers with their cells. A user's header may repeat one of ours, so this is no dict."""


def table_of(columns: Columns) -> pa.Table:
    """The columns as a table with distinct headers."""
    headers = distinct_names([header for header, _ in columns])
    return pa.table([cells for _, cells in columns], names=headers)


def columns_of(table: pa.Table) -> dict[str, Any]:
    """A table's columns by their headers."""
    return dict(zip(table.column_names, table.columns, strict=True))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Headers in which a repeated name becomes `name_2`, so that no column hides another."""
    taken: list[str] = []
    for name in names:
        distinct = name
        number = 1
        while distinct in taken or (number > 1 and distinct in names):
            number += 1
            distinct = f"{name}_{number}"
        taken.append(distinct)
    return taken


def records(table: pa.Table) -> list[dict[str, Any]]:
    """The rows as dicts that strict JSON can hold."""
    names = distinct_names(table.column_names)
    rows = zip(*map(python_values, table.columns), strict=True)
    return [_json_value(dict(zip(names, row, strict=True))) for row in rows]


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column's cells. An interval is text, as in `2 months 1 day, 0:30:00`."""
    if pa.types.is_interval(column.type):
        return [cell and _interval_text(*cell) for cell in column.to_pylist()]
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):  # SQL's dates reach further than Python's
        if pa.types.is_temporal(column.type):
            return column.cast(pa.string()).to_pylist()
        raise InputError("a date in the result is out of range: cast it to VARCHAR") from None


def _interval_text(months: int, days: int, nanoseconds: int) -> str:
    length = timedelta(days=days, microseconds=nanoseconds // 1000)
    clock = f"-{-length}" if length < timedelta() else str(length)
    return f"{counted(months, 'month')} {clock}" if months else clock


def cell_text(value: Any) -> str:
    """A value as one cell's text. Commas separate a list's items."""
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def json_text(value: Any) -> str:
    """A list, struct or map as JSON, which other programs can read back."""
    return json.dumps(_json_value(value), ensure_ascii=False)


def _json_value(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, dict):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [_json_value(item) for item in value]
    return value if value is None or isinstance(value, str | int) else str(value)
