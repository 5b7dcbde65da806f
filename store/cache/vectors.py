"""The vector cache that all of a user's projects share. docs/reference/storage.md describes its files."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import REPAIR, DamageError, Folder
from compsieve.store.keys import short_key
from compsieve.store.model.composition import Vectors
from compsieve.store.model.text_kind import TextKind

from . import neighbours
from .literature import IndexFiles
from .model_record import ModelRecord
from .rows import text_keys, vector_rows
from .shortcuts import read_shortcuts, write_shortcuts
from .table import VectorTable

FORMAT = 1
SHORTCUT_KINDS = (TextKind.ELEMENT, TextKind.CONCEPT)
"""These are copied to a small file, which can be read without importing LanceDB."""
KEPT = "cache:"
"""The start of a source that is a file in the cache's own folder."""
SUBFOLDERS = ("models", "fingerprints", "vectors", "shortcuts", "files", "literature")


def default_location() -> str:
    return os.environ.get("COMPSIEVE_CACHE") or str(_users_own_folder())


def _users_own_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("compsieve", appauthor=False).resolve()


class VectorCache:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.folder = Folder(location or default_location(), "cache")
        self.indexes = IndexFiles(self.folder)
        self._tables: dict[str, VectorTable] = {}
        remedy = "delete it, unless a newer compsieve has used this cache"
        marker = self.folder.read_json("format.json", remedy)
        self._has_format = marker is not None
        if marker is not None:
            if not isinstance(marker.get("format"), int):
                raise DamageError(f"{self.folder.uri}/format.json is damaged: {remedy}")
            self.folder.check_format(marker["format"], FORMAT)

    def model(self, name: str) -> ModelRecord | None:
        """The record that a name stands for."""
        return self.record(model_file(name))

    def models(self) -> list[ModelRecord]:
        return sorted(self.records("models"), key=lambda record: record.name)

    def fingerprints(self) -> list[ModelRecord]:
        """One record for each table of vectors, those of superseded revisions included."""
        records = self.models() + self.records("fingerprints")
        by_fingerprint = {record.fingerprint: record for record in records}
        described = [table for table in self.tables() if table.fingerprint in by_fingerprint]
        return [by_fingerprint[table.fingerprint] for table in described if table.exists()]

    def record(self, file: str) -> ModelRecord | None:
        """The record in a file, or None if there is no such file."""
        fields = self.folder.read_json(file)
        if fields is None:
            return None
        try:
            return ModelRecord(**fields)
        except TypeError as error:
            raise DamageError(f"{self.folder.uri}/{file} is damaged: {REPAIR}") from error

    def record_files(self, subfolder: str) -> list[str]:
        return [f"{subfolder}/{key}.json" for key in self._keys(subfolder, "json")]

    def records(self, subfolder: str) -> list[ModelRecord]:
        """The records in `models` or in `fingerprints`, less any that another process removes meanwhile."""
        records = [self.record(file) for file in self.record_files(subfolder)]
        return [record for record in records if record is not None]

    def pin(self, record: ModelRecord) -> None:
        """Make the record's name stand for its fingerprint."""
        self._write_format()
        self.folder.write_json(model_file(record.name), asdict(record))

    def describe(self, record: ModelRecord) -> None:
        """Record whose vectors a fingerprint's are, which outlasts the name moving on."""
        self._write_format()
        if self.folder.read(fingerprint_file(record.fingerprint)) is None:
            self.folder.write_json(fingerprint_file(record.fingerprint), asdict(record))

    def keep_file(self, name: str, data: bytes) -> None:
        """Store the file of a model that has no other home, such as a trained one."""
        self._write_format()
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

    def get(self, fingerprint: str, kind: TextKind, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors of those texts that are cached."""
        if kind not in SHORTCUT_KINDS:
            return self.table(fingerprint).vectors(texts)
        found = self.shortcuts(fingerprint)
        from_table = self.table(fingerprint).vectors([text for text in texts if text not in found])
        if from_table:
            found |= from_table
            with suppress(StoreError):  # a read-only cache still serves its vectors
                self._relabel(fingerprint, list(from_table), kind)
                write_shortcuts(self.folder, shortcut_file(fingerprint), kind, found)
        return {text: found[text] for text in texts if text in found}

    def shortcuts(self, fingerprint: str) -> dict[str, Vectors]:
        """The element and concept vectors that can be had without importing LanceDB."""
        try:
            return read_shortcuts(self.folder, shortcut_file(fingerprint))
        except DamageError:  # only a copy, which `get` writes anew
            return {}

    def missing(self, fingerprint: str, texts: Sequence[str]) -> list[str]:
        """The texts that are not cached. Reads no vectors."""
        if not texts:
            return []
        present = self.table(fingerprint).has(text_keys(texts)).tolist()
        return [text for text, cached in zip(texts, present, strict=True) if not cached]

    def nearest(self, fingerprint: str, vector: Vectors, top: int, kind: str | None = None) -> pa.Table:
        return neighbours.nearest(self.table(fingerprint), vector, top, kind)

    def put(self, record: ModelRecord, kind: TextKind, texts: Sequence[str], vectors: Vectors) -> None:
        """Commit the vectors of distinct texts."""
        rows = vector_rows([kind] * len(texts), texts, vectors)
        self.put_rows(record, lambda: [rows])

    def put_rows(self, record: ModelRecord, blocks: Callable[[], Iterable[pa.Table]]) -> int:
        """Commit all blocks of distinct rows, or none. Returns how many were new."""
        self.describe(record)
        return self.table(record.fingerprint).insert(blocks)

    def _relabel(self, fingerprint: str, texts: list[str], kind: TextKind) -> None:
        """Give texts that were first seen as vocabulary words the kind that they now have, so that SQL shows it."""
        table = self.table(fingerprint)
        for rows in table.rows(text_keys(texts)):
            of_other_kind = ~np.isin(rows["kind"].to_pylist(), SHORTCUT_KINDS)
            if of_other_kind.any():
                table.set_kind(rows["key"].to_numpy()[of_other_kind], kind)

    def _keys(self, subfolder: str, suffix: str) -> list[str]:
        """The keys of the entries named `KEY.suffix`. Anything else is not ours to read, let alone to repair."""
        matches = (re.fullmatch(rf"([0-9a-f]{{16}})\.{suffix}", name) for name in self.folder.names(subfolder))
        return [match[1] for match in matches if match]

    def _write_format(self) -> None:
        """Begin a new cache with its format's version.

        It will hold unpublished compositions and licensed abstracts, so one in the user's own folder is theirs alone.
        """
        if self._has_format:
            return
        self.folder.write("format.json", b'{"format": %d}' % FORMAT)
        if self.folder.path == _users_own_folder():
            with self.folder.reporting("write to"):
                _users_own_folder().chmod(0o700)
        self._has_format = True


def model_file(name: str) -> str:
    return f"models/{short_key(name)}.json"


def fingerprint_file(fingerprint: str) -> str:
    return f"fingerprints/{fingerprint}.json"


def shortcut_file(fingerprint: str) -> str:
    return f"shortcuts/{fingerprint}.bin"


def kept_file(record: ModelRecord) -> str:
    return f"files/{record.source.removeprefix(KEPT)}"
