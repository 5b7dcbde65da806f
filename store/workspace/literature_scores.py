"""Stored literature scores, one table for each library, phrase and corpus."""

import pyarrow as pa

from compsieve.store.keys import short_key
from compsieve.store.model.composition import Ints
from compsieve.store.model.topic import TopicRecord

from .entries import Entry
from .manifest import WorkspaceFiles
from .recording import Item
from .scores import stored_rows
from .stored import Stored

_SECTION = "literature_scores"


def read_literature_scores(files: WorkspaceFiles, library: str, topic: TopicRecord, rows: Ints) -> pa.Table | None:
    """These rows' scores for the library with this key, or None unless all are stored and sound."""
    found = stored_rows(files, _SECTION, _entry(library, topic), rows)
    if found is None:
        return None
    table, positions = found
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
