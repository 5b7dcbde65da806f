"""The vector cache that all of a user's projects share. docs/storage.md describes its files."""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import REPAIR, DamageError, Folder
from compsieve.store.keys import short_key
from compsieve.store.model.composition import Vectors

from . import neighbours
from .model_record import ModelRecord
from .rows import each_vector, text_keys, vector_rows
from .table import VectorTable

FORMAT = 1
SHORTCUT_KINDS = ("element", "concept")
"""These are copied to a small file, which can be read without importing LanceDB."""
KEPT = "cache:"
"""The start of a source that is a file in the cache's own folder."""
SUBFOLDERS = ("models", "fingerprints", "vectors", "shortcuts", "files")

_SHORTCUTS = 512  # the latest, so that a study of many concepts does not slow every screen


def default_location() -> str:
    from platformdirs import user_data_dir

    return os.environ.get("COMPSIEVE_CACHE") or user_data_dir("compsieve", appauthor=False)


class VectorCache:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.folder = Folder(location or default_location(), "cache")
        self._tables: dict[str, VectorTable] = {}
        remedy = "delete it, unless a newer compsieve has used this cache"
        marker = self.folder.read_json("format.json", remedy)
        self._marked = marker is not None
        if marker is not None:
            if not isinstance(marker.get("format"), int):
                raise DamageError(f"{self.folder.uri}/format.json is damaged: {remedy}")
            self.folder.check_format(marker["format"], FORMAT)

    def model(self, name: str) -> ModelRecord | None:
        return self.record(model_file(name))

    def models(self) -> list[ModelRecord]:
        return sorted(self.records("models"), key=lambda record: record.name)

    def fingerprints(self) -> list[ModelRecord]:
        """One record for each table of vectors, those of superseded revisions included."""
        known = {record.fingerprint: record for record in [*self.models(), *self.records("fingerprints")]}
        return [known[table.fingerprint] for table in self.tables() if table.fingerprint in known and table.exists()]

    def record(self, file: str) -> ModelRecord | None:
        found = self.folder.read_json(file)
        try:
            return None if found is None else ModelRecord(**found)
        except TypeError as error:
            raise DamageError(f"{self.folder.uri}/{file} is damaged: {REPAIR}") from error

    def record_files(self, subfolder: str) -> list[str]:
        return [f"{subfolder}/{key}.json" for key in self._keys(subfolder, "json")]

    def records(self, subfolder: str) -> list[ModelRecord]:
        return [record for file in self.record_files(subfolder) if (record := self.record(file))]

    def pin(self, record: ModelRecord) -> None:
        """Make the record's name stand for its fingerprint."""
        self._mark()
        self.folder.write_json(model_file(record.name), asdict(record))

    def describe(self, record: ModelRecord) -> None:
        """Record whose vectors a fingerprint's are, which outlasts the name moving on."""
        self._mark()
        if self.folder.read(fingerprint_file(record.fingerprint)) is None:
            self.folder.write_json(fingerprint_file(record.fingerprint), asdict(record))

    def keep_file(self, name: str, data: bytes) -> None:
        self._mark()
        self.folder.write(f"files/{name}", data)

    def kept(self, record: ModelRecord) -> bytes:
        """The file of a model that the cache itself keeps."""
        data = self.folder.read(kept_file(record))
        if data is None or [hashlib.sha256(data).hexdigest()] != record.identity["sha256"]:
            raise DamageError(f"the cache's copy of {record.name} is missing or damaged: train or import it again")
        return data

    def table(self, fingerprint: str) -> VectorTable:
        return self._tables.setdefault(fingerprint, VectorTable(self.folder, fingerprint))

    def tables(self) -> list[VectorTable]:
        return [self.table(fingerprint) for fingerprint in self._keys("vectors", "lance")]

    def get(self, fingerprint: str, kind: str, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors of those texts that are cached."""
        if kind not in SHORTCUT_KINDS:
            return self.table(fingerprint).vectors(texts)
        known = {}
        with suppress(DamageError):  # only a copy, which is written anew below
            known = self.shortcuts(fingerprint)
        if found := self.table(fingerprint).vectors([text for text in texts if text not in known]):
            known |= found
            with suppress(StoreError):  # a read-only cache still serves its vectors
                self._add_shortcuts(fingerprint, kind, known, list(found))
        return {text: known[text] for text in texts if text in known}

    def missing(self, fingerprint: str, texts: Sequence[str]) -> list[str]:
        """The texts that are not cached. Reads no vectors."""
        present = self.table(fingerprint).has(text_keys(texts)).tolist() if texts else []
        return [text for text, cached in zip(texts, present, strict=True) if not cached]

    def nearest(self, fingerprint: str, vector: Vectors, top: int, kind: str | None = None) -> pa.Table:
        return neighbours.nearest(self.table(fingerprint), vector, top, kind)

    def put(self, record: ModelRecord, kind: str, texts: Sequence[str], vectors: Vectors) -> None:
        """Commit the vectors of distinct texts."""
        rows = vector_rows([kind] * len(texts), texts, vectors)
        self.put_rows(record, lambda: [rows])

    def put_rows(self, record: ModelRecord, blocks: Callable[[], Iterable[pa.Table]]) -> int:
        """Commit all blocks of distinct rows, or none. Returns how many were new."""
        self.describe(record)
        return self.table(record.fingerprint).insert(blocks)

    def shortcuts(self, fingerprint: str) -> dict[str, Vectors]:
        data = self.folder.read(shortcut_file(fingerprint))
        if data is None:
            return {}
        if not data[4:] or data[:4] != _checksum(data[4:]):
            raise DamageError(f"{self.folder.uri}/{shortcut_file(fingerprint)} is damaged: {REPAIR}")
        rows = pa.ipc.open_stream(data[4:]).read_all()
        return dict(zip(rows["text"].to_pylist(), each_vector(rows), strict=True))

    def _add_shortcuts(self, fingerprint: str, kind: str, known: dict[str, Vectors], new: list[str]) -> None:
        table = self.table(fingerprint)
        # A text first seen as a vocabulary word must show in SQL as the concept that it now is.
        for stored in table.rows(text_keys(new)):
            relabel = ~np.isin(stored["kind"].to_pylist(), SHORTCUT_KINDS)
            if relabel.any():
                table.set_kind(stored["key"].to_numpy()[relabel], kind)
        texts = list(known)[-_SHORTCUTS:]
        rows = vector_rows([kind] * len(texts), texts, np.stack([known[text] for text in texts]))
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_table(rows)
        data = sink.getvalue().to_pybytes()
        self.folder.write(shortcut_file(fingerprint), _checksum(data) + data)

    def _keys(self, subfolder: str, suffix: str) -> list[str]:
        """Anything named otherwise is not ours to read, let alone to repair."""
        matches = (re.fullmatch(rf"([0-9a-f]{{16}})\.{suffix}", name) for name in self.folder.names(subfolder))
        return [match[1] for match in matches if match]

    def _mark(self) -> None:
        if not self._marked:
            self.folder.write("format.json", b'{"format": %d}' % FORMAT)
            self._marked = True


def model_file(name: str) -> str:
    return f"models/{short_key(name)}.json"


def fingerprint_file(fingerprint: str) -> str:
    return f"fingerprints/{fingerprint}.json"


def shortcut_file(fingerprint: str) -> str:
    return f"shortcuts/{fingerprint}.bin"


def kept_file(record: ModelRecord) -> str:
    return f"files/{record.source.removeprefix(KEPT)}"


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
