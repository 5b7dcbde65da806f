"""Stored similarities, one table for each library, model and concept, and the prompts behind them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.keys import short_key
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.method import Mode

from .entries import Entry
from .manifest import WorkspaceFiles
from .recording import Item
from .stored import Stored


@dataclass(frozen=True)
class Embedding:
    """Everything that decides a composition's vector."""

    model: str
    fingerprint: str
    mode: Mode
    options: str
    """The prompt options that differ from the defaults, as JSON."""


class Scores:
    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files

    def models(self) -> list[str]:
        """The names of the models that have scores here, oldest first."""
        return list(dict.fromkeys(entry["model"] for entry in self._files.manifest()["scores"].values()))

    def read(self, library: str, embedding: Embedding, concepts: Sequence[str], rows: Ints) -> Floats | None:
        """Rows × concepts for the library with this key, or None unless all are stored and sound."""
        columns = [self._column(_score_entry(library, embedding, concept), rows) for concept in concepts]
        if any(column is None for column in columns):
            return None
        return np.array(columns).reshape(len(concepts), len(rows)).T

    def has_prompts(self, library: str, embedding: Embedding) -> bool:
        entry = self._files.manifest()["prompts"].get(short_key(_prompt_entry(library, embedding)))
        return entry is not None and self._files.intact(entry)

    def _column(self, wanted: Entry, rows: Ints) -> Floats | None:
        found = stored_rows(self._files, "scores", wanted, rows)
        if found is None:
            return None
        table, positions = found
        return table["similarity"].to_numpy()[positions]


def stored_rows(files: WorkspaceFiles, section: str, wanted: Entry, rows: Ints) -> tuple[pa.Table, Ints] | None:
    """An entry's table and where these rows stand in it, or None unless it is sound and has them all."""
    table = files.recorded(section, short_key(wanted))
    if table is None or not len(table):
        return None
    present = table["row"].to_numpy()
    positions = np.searchsorted(present, rows).clip(max=len(present) - 1)
    return (table, positions) if np.array_equal(present[positions], rows) else None


def score_item(stored: Stored, embedding: Embedding, concept: str, rows: Ints, similarities: Floats) -> Item:
    """Some rows' similarities to one concept, ready to be recorded."""
    entry = _score_entry(stored.key, embedding, concept)
    table = pa.table({"row": rows, "similarity": np.ascontiguousarray(similarities)})
    return Item("scores", short_key(entry), entry, table, stored.size)


def prompt_item(stored: Stored, embedding: Embedding, rows: Ints, texts: Sequence[str]) -> Item:
    """Some rows' prompts, ready to be recorded."""
    entry = _prompt_entry(stored.key, embedding)
    return Item("prompts", short_key(entry), entry, pa.table({"row": rows, "text": texts}), stored.size)


def _score_entry(library: str, embedding: Embedding, concept: str) -> Entry:
    return {"library": library, **asdict(embedding), "concept": concept}


def _prompt_entry(library: str, embedding: Embedding) -> Entry:
    return {"library": library, "model": embedding.model, "options": embedding.options}
