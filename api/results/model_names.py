"""Models' names without the folders of this machine, for what is printed or passed on."""

from pathlib import Path

import pyarrow as pa

from .tables import distinct_names


def without_folder(model: str) -> str:
    return Path(model).name if Path(model).is_absolute() else model


def without_folders(*tables: pa.Table) -> list[pa.Table]:
    """The tables with short names in their column `model`. Models that differ in their folder alone are numbered."""
    models = list(dict.fromkeys(model for table in tables for model in table["model"].to_pylist() if model))
    names = dict(zip(models, distinct_names([without_folder(model) for model in models]), strict=True))

    def renamed(table: pa.Table) -> pa.Table:
        column = pa.array([names.get(model) for model in table["model"].to_pylist()], pa.string())
        return table.set_column(table.column_names.index("model"), "model", column)

    return [renamed(table) for table in tables]
