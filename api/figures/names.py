"""Models as figures and reports name them. Those are passed on, and a local model's name is a path on this machine."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from compsieve.api.results.study import Study
from compsieve.api.results.tables import distinct_names


def without_folder(model: str) -> str:
    return Path(model).name if Path(model).is_absolute() else model


def without_folders(study: Study) -> Study:
    """Models that differ in their folder alone are numbered."""
    models = study.results["model"].unique().to_pylist()
    names = dict(zip(models, distinct_names([without_folder(model) for model in models]), strict=True))

    def renamed(table: pa.Table) -> pa.Table:
        column = pa.array([names[model] for model in table["model"].to_pylist()], pa.string())
        return table.set_column(table.column_names.index("model"), "model", column)

    return replace(study, results=renamed(study.results), summaries=renamed(study.summaries))
