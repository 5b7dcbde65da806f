"""Stored literature scores, one table for each library, phrase and corpus."""

import numpy as np
import pyarrow as pa

from compsieve.store.keys import short_key
from compsieve.store.model.composition import Ints
from compsieve.store.model.topic import TopicRecord

from .manifest import Entry, WorkspaceFiles
from .recording import Item
from .stored import Stored

_SECTION = "literature_scores"


def read_literature_scores(files: WorkspaceFiles, library: str, topic: TopicRecord, rows: Ints) -> pa.Table | None:
    """These rows' scores for the library with this key, or None unless all are stored and sound."""
    entry = files.manifest()[_SECTION].get(short_key(_entry(library, topic)))
    table = files.read(entry) if entry else None
    if table is None or not len(table):
        return None
    stored_rows = table["row"].to_numpy()
    positions = np.searchsorted(stored_rows, rows).clip(max=len(stored_rows) - 1)
    if not np.array_equal(stored_rows[positions], rows):
        return None
    return table.select(["literature_score", "literature_papers"]).take(positions)


def literature_item(stored: Stored, topic: TopicRecord, rows: Ints, scores: pa.Table) -> Item:
    """Some rows' `literature_score` and `literature_papers`, ready to be recorded."""
    entry = _entry(stored.key, topic)
    return Item(_SECTION, short_key(entry), entry, scores.add_column(0, "row", [rows]), stored.size)


def _entry(library: str, topic: TopicRecord) -> Entry:
    return {
        "library": library,
        "phrase": topic.phrase,
        "literature": topic.literature,
        "fingerprint": topic.fingerprint,
    }
