"""The vector cache that all of a user's projects share.

format.json                    the format version
models/KEY.json                a name's ModelRecord
fingerprints/FINGERPRINT.json  the record under which a fingerprint's vectors were first stored
vectors/FINGERPRINT.lance      the vectors
shortcuts/FINGERPRINT.arrow    a copy of the element and concept rows, which can be read without importing LanceDB
files/                         models that the user trained
"""

import os
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from .composition import Vectors
from .errors import StoreError
from .folder import Folder
from .keys import short_key, text_key
from .model_record import ModelRecord
from .vector_table import VectorTable, as_column, as_matrix, vector_rows

FORMAT = 1
SHORTCUT_KINDS = ("element", "concept")


def default_location() -> str:
    from platformdirs import user_data_dir

    return os.environ.get("COMPSIEVE_CACHE") or user_data_dir("compsieve", appauthor=False)


class VectorCache:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.folder = Folder(location or default_location(), "cache")
        self._tables: dict[str, VectorTable] = {}
        marker = self.folder.read_json("format.json")
        self._marked = marker is not None
        if marker:
            self.folder.check_format(marker["format"], FORMAT)

    def model(self, name: str) -> ModelRecord | None:
        found = self.folder.read_json(_model_file(name))
        return found and ModelRecord(**found)

    def models(self) -> list[ModelRecord]:
        return sorted(self._records("models"), key=lambda record: record.name)

    def fingerprints(self) -> list[ModelRecord]:
        """One record for each table of vectors, those of superseded revisions included."""
        return [record for record in self._records("fingerprints") if self.table(record.fingerprint).exists()]

    def pin(self, record: ModelRecord) -> None:
        """Make the record's name stand for its fingerprint."""
        self._mark()
        self.folder.write_json(_model_file(record.name), asdict(record))

    def keep_file(self, name: str, data: bytes) -> None:
        self._mark()
        self.folder.write(f"files/{name}", data)

    def table(self, fingerprint: str) -> VectorTable:
        return self._tables.setdefault(fingerprint, VectorTable(self.folder, fingerprint))

    def get(self, fingerprint: str, kind: str, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors of those texts that are cached."""
        if kind not in SHORTCUT_KINDS:
            return self._find(fingerprint, texts)
        known = self._shortcuts(fingerprint)
        if found := self._find(fingerprint, [text for text in texts if text not in known]):
            known |= found
            self._add_shortcuts(fingerprint, kind, known, list(found))
        return {text: known[text] for text in texts if text in known}

    def missing(self, fingerprint: str, texts: Sequence[str]) -> list[str]:
        """The texts that are not cached. Reads no vectors."""
        table = self.table(fingerprint)
        if not texts or not table.exists():
            return list(texts)
        keys = [text_key(text) for text in texts]
        present = set(table.find(keys, ["key"])["key"].to_pylist())
        return [text for text, key in zip(texts, keys, strict=True) if key not in present]

    def put(self, record: ModelRecord, kind: str, texts: Sequence[str], vectors: Vectors) -> None:
        """Commit the vectors of distinct texts."""
        self.put_rows(record, vector_rows(kind, texts, vectors))

    def put_rows(self, record: ModelRecord, rows: pa.Table) -> None:
        self._mark()
        described = f"fingerprints/{record.fingerprint}.json"
        if self.folder.read(described) is None:
            self.folder.write_json(described, asdict(record))
        self.table(record.fingerprint).insert(rows)

    def _find(self, fingerprint: str, texts: Sequence[str]) -> dict[str, Vectors]:
        table = self.table(fingerprint)
        if not texts or not table.exists():
            return {}
        return _by_text(table.find([text_key(text) for text in texts], ["text", "vector"]))

    def _shortcuts(self, fingerprint: str) -> dict[str, Vectors]:
        data = self.folder.read(_shortcut_file(fingerprint))
        try:
            return _by_text(pa.ipc.open_file(data).read_all()) if data else {}
        except (pa.ArrowInvalid, OSError):  # only a copy: the next look-up writes it anew
            return {}

    def _add_shortcuts(self, fingerprint: str, kind: str, known: dict[str, Vectors], new: list[str]) -> None:
        rows = pa.table({"text": list(known), "vector": as_column(np.stack(list(known.values())))})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, rows.schema) as writer:
            writer.write_table(rows)
        table = self.table(fingerprint)
        kinds = table.find([text_key(text) for text in new], ["key", "kind"]).to_pylist()
        try:
            # A text first seen as a vocabulary word must show in SQL as the concept that it now is.
            if relabel := [row["key"] for row in kinds if row["kind"] not in SHORTCUT_KINDS]:
                table.set_kind(relabel, kind)
            self.folder.write(_shortcut_file(fingerprint), memoryview(sink.getvalue()))
        except StoreError:  # a read-only cache still serves its vectors
            return

    def _records(self, subfolder: str) -> list[ModelRecord]:
        names = [name for name in self.folder.names(subfolder) if name.endswith(".json")]
        return [ModelRecord(**found) for name in names if (found := self.folder.read_json(f"{subfolder}/{name}"))]

    def _mark(self) -> None:
        if not self._marked:
            self.folder.write_json("format.json", {"format": FORMAT})
            self._marked = True


def _by_text(rows: pa.Table) -> dict[str, Vectors]:
    return dict(zip(rows["text"].to_pylist(), as_matrix(rows["vector"]), strict=True))


def _model_file(name: str) -> str:
    return f"models/{short_key(name)}.json"


def _shortcut_file(fingerprint: str) -> str:
    return f"shortcuts/{fingerprint}.arrow"
