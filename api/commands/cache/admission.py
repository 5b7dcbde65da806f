"""Checking the models of an imported cache and naming them here, so that its sender gets no control of yours."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import pyarrow as pa

from compsieve.indexer.encoders.element_tables.table import ElementTable
from compsieve.indexer.registry import BUILT_IN, BUNDLED, is_bundled
from compsieve.store.cache.archive import Archive, Packed
from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache
from compsieve.store.errors import InputError
from compsieve.store.files.local import is_local
from compsieve.store.progress import advancing

from .model_records import hub_id, hub_settings


def admitted(cache: VectorCache, archive: Archive, packed: Packed, bar: Any) -> ModelRecord:
    """Check one model of the archive, and return the record to keep here.

    Its source is worked out anew: the hub, the cache's own copy, or nowhere.
    """
    record = replace(packed.record, source=hub_id(packed.record), settings=hub_settings(packed.record))
    if record.backend == Backend.ELEMENT_TABLE:
        _check_element_table(packed)
    _check_dimensions(cache, record, advancing(archive.rows(packed), bar))
    if packed.trained:
        record = replace(record, source=_trained_source(record, archive.trained(packed)))
    return replace(record, name=_name_here(cache, record))


def _check_element_table(packed: Packed) -> None:
    """Refuse a table that is not sound, or that has vectors: it travels in its record, and caches none."""
    try:
        ElementTable.from_identity(packed.record.identity)
    except ValueError as error:
        raise InputError(f"the file's {packed.record.name} is refused, as {error}") from error
    if packed.vectors:
        raise InputError(f"the file holds vectors that the element table {packed.record.name} cannot have given")


def _check_dimensions(cache: VectorCache, record: ModelRecord, blocks: Iterator[pa.Table]) -> None:
    """Read every block, and refuse vectors that differ in length from those cached under the same fingerprint."""
    _, dimensions = cache.table(record.fingerprint).shape()
    for block in blocks:
        found = block.schema.field("vector").type.list_size
        if dimensions not in (0, found):
            raise InputError(f"the file's vectors of {record.name} have {found} dimensions, but yours {dimensions}")


def _trained_source(record: ModelRecord, data: bytes) -> str:
    """Where the cache will keep a trained model's file. One that its record does not describe is refused."""
    digest = hashlib.sha256(data).hexdigest()
    is_npz = data.startswith(b"PK")  # a ZIP, which is read without unpickling anything
    if record.backend != Backend.WORD2VEC or record.identity.get("sha256") != [digest] or not is_npz:
        raise InputError(f"the file's copy of {record.name} is not a model that compsieve trained")
    return f"{KEPT}{digest[:16]}.npz"


def _name_here(cache: VectorCache, record: ModelRecord) -> str:
    """The model's own name or, where that means another model, `name@fingerprint`."""
    stem = PureWindowsPath(record.name).name if _is_path(record.name) else record.name
    names = [record.name, f"{stem}@{record.fingerprint[:8]}", f"{stem}@{record.fingerprint[:16]}"]
    for name in names:
        if _may_take(cache, name, record):
            return name
    raise InputError(f'"{names[-1]}" is in use for another model: remove that one first')


def _may_take(cache: VectorCache, name: str, record: ModelRecord) -> bool:
    """Whether the name means this model here, or nothing yet."""
    if here := cache.model(name):
        return here.fingerprint == record.fingerprint
    if name in BUNDLED:
        return is_bundled(record)  # which labels its vectors, and is never pinned
    if _is_path(name):
        return not is_local(name)
    if name in BUILT_IN or ("/" in name and "@" not in name):
        _, usual_source = BUILT_IN.get(name, ("", name))
        return record.source == usual_source and not record.settings
    return True


def _is_path(name: str) -> bool:
    return name.startswith((".", "~")) or PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute()
