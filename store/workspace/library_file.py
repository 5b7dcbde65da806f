"""A library as one Parquet table and one manifest entry.

The table has `row`, a column for each element, and the user's other columns as n0, n1, … (numbers) and t0, t1, …
(text). Their headers stay in the manifest, so no user's text ever becomes an SQL identifier.
"""

import numpy as np
import pyarrow as pa

from compsieve.store.model.library import Library

from .entries import Entry, Role, headers_with_role


def describe(library: Library) -> Entry:
    """What the manifest records of a library's elements and columns."""
    roles = dict.fromkeys(library.metrics, Role.METRIC)
    if library.position:
        roles |= zip(library.position, (Role.X, Role.Y), strict=True)
    roles |= dict.fromkeys(library.process, Role.PROCESS)
    if library.id_column is not None:
        roles[library.id_column] = Role.ID
    if library.formula_column is not None:
        roles[library.formula_column] = Role.FORMULA
    columns = [
        {"name": name, "slot": slot, "role": roles.get(name, Role.OTHER).value, "unit": library.units.get(name)}
        for name, slot in _slots(library).items()
    ]
    return {"elements": list(library.elements), "columns": columns}


def to_table(library: Library) -> pa.Table:
    fractions = dict(zip(library.elements, np.ascontiguousarray(library.fractions.T), strict=True))
    others = {slot: library.columns[name] for name, slot in _slots(library).items()}
    return pa.table({"row": library.rows, **fractions, **others})


def from_table(entry: Entry, table: pa.Table) -> Library:
    columns = entry["columns"]
    named = {column["role"]: column["name"] for column in columns}
    return Library(
        name=entry["name"],
        elements=tuple(entry["elements"]),
        fractions=np.stack([table[element].to_numpy() for element in entry["elements"]]).T,
        rows=table["row"].to_numpy(),
        columns={column["name"]: table[column["slot"]] for column in columns},
        metrics=headers_with_role(entry, Role.METRIC),
        units={column["name"]: column["unit"] for column in columns if column["unit"] is not None},
        id_column=named.get(Role.ID),
        position=(named[Role.X], named[Role.Y]) if Role.X in named else None,
        formula_column=named.get(Role.FORMULA),
        process=headers_with_role(entry, Role.PROCESS),
    )


def _slots(library: Library) -> dict[str, str]:
    """For each header, the name of its column in the file."""
    return {
        name: f"{'n' if pa.types.is_floating(column.type) else 't'}{index}"
        for index, (name, column) in enumerate(library.columns.items())
    }
