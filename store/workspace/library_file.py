"""A library as one Parquet table and one manifest entry.

The table has `row`, a column for each element, and the user's other columns as n0, n1, … (numbers) and t0, t1, …
(text). Their headers stay in the manifest, so no user's text ever becomes an SQL identifier.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.library import Library


def describe(library: Library) -> dict[str, Any]:
    roles = dict.fromkeys(library.metrics, "metric") | dict(zip(library.position or (), "xy", strict=False))
    roles |= dict.fromkeys(library.process, "process")
    if library.id_column is not None:
        roles[library.id_column] = "id"
    if library.formula_column is not None:
        roles[library.formula_column] = "formula"
    columns = [
        {"name": name, "slot": slot, "role": roles.get(name, "other"), "unit": library.units.get(name)}
        for name, slot in _slots(library).items()
    ]
    return {"elements": list(library.elements), "columns": columns}


def to_table(library: Library) -> pa.Table:
    fractions = dict(zip(library.elements, np.ascontiguousarray(library.fractions.T), strict=True))
    others = {slot: library.columns[name] for name, slot in _slots(library).items()}
    return pa.table({"row": library.rows, **fractions, **others})


def from_table(entry: dict[str, Any], table: pa.Table) -> Library:
    columns = entry["columns"]
    named = {column["role"]: column["name"] for column in columns}
    return Library(
        name=entry["name"],
        elements=tuple(entry["elements"]),
        fractions=np.stack([table[element].to_numpy() for element in entry["elements"]]).T,
        rows=table["row"].to_numpy(),
        columns={column["name"]: table[column["slot"]] for column in columns},
        metrics=tuple(column["name"] for column in columns if column["role"] == "metric"),
        units={column["name"]: column["unit"] for column in columns if column["unit"] is not None},
        id_column=named.get("id"),
        position=(named["x"], named["y"]) if "x" in named else None,
        formula_column=named.get("formula"),
        process=tuple(column["name"] for column in columns if column["role"] == "process"),
    )


def _slots(library: Library) -> dict[str, str]:
    return {
        name: f"{'n' if pa.types.is_floating(column.type) else 't'}{index}"
        for index, (name, column) in enumerate(library.columns.items())
    }
