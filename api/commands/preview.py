"""What `add` would read, with nothing stored, so that its options can be settled first."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from compsieve.api.inputs.sources import Source, open_source
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.results.sample_columns import composition_columns, own_columns
from compsieve.api.results.tables import records, table_of
from compsieve.api.stores import Stores
from compsieve.store.model.derived import changed_rows
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.reading.options import LeftOut
from compsieve.store.workspace.stored import Stored

_ROWS = 5
_COLUMNS = 14


@dataclass(frozen=True)
class Preview:
    library: str
    samples: int
    elements: tuple[str, ...]
    summary: str
    notes: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    sheet: str | None
    displaces: bool
    """Whether other data has this name now, and would be renamed."""
    rows: list[dict[str, Any]]
    """The first few samples or, with measurements, the first few that they change."""


def preview(stores: Stores, source: Source, request: SourceRequest) -> Preview:
    opened = open_source(stores.project, source, request)
    stored = opened.stored
    before = source.data if isinstance(source, Stored) and request.measurements else None
    holder = stores.project.key_of(stored.name)
    return Preview(
        library=stored.name,
        samples=stored.size,
        elements=stored.data.elements,
        summary=opened.summary,
        notes=opened.warnings,
        left_out=opened.left_out,
        sheet=opened.sheet,
        displaces=holder not in (None, stored.key),
        rows=_first_rows(stored.data, before),
    )


def _first_rows(data: Library | Grid, before: Library | Grid | None) -> list[dict[str, Any]]:
    if isinstance(data, Grid):
        return []
    if before is None:
        samples = data.take(np.arange(min(_ROWS, len(data))))
        shown = [*composition_columns(samples, data, brief=False), *own_columns(samples, (), brief=False)]
    else:
        changed = changed_rows(before.library() if isinstance(before, Grid) else before, data)
        rows = np.unique(np.concatenate([np.empty(0, np.int64), *changed.values()]))
        samples = data.take(np.searchsorted(data.rows, rows[:_ROWS]))
        shown = [(name, cells) for name, cells in samples.columns.items() if name in (data.id_column, *changed)]
    return records(table_of([("row", samples.rows), *shown[:_COLUMNS]]))
