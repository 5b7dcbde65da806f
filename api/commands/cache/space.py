"""`cache stats` and `cache compact`: the space that vectors take, and getting some of it back."""

import time
from contextlib import suppress
from dataclasses import dataclass

from compsieve.api.stores import Stores
from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import SUBFOLDERS, VectorCache, model_file
from compsieve.store.files.local import DRAFT

from .model_records import shape_in_record

_ABANDONED_S = 3600  # a younger file may be one that its writer is about to name


@dataclass(frozen=True)
class Cached:
    model: str | None
    """Every name that stands for this fingerprint or, if none does any more, the one that it had."""
    fingerprint: str
    current: bool
    vectors: int
    dimensions: int
    bytes: int


@dataclass(frozen=True)
class Freed:
    cache: int
    workspace: int


def cache_stats(stores: Stores) -> list[Cached]:
    """One entry for each fingerprint that has vectors. Loads no model."""
    cache = stores.cache
    pinned = cache.models()
    former_names = {record.fingerprint: record.name for record in cache.records("fingerprints")}
    found = _element_tables(cache, pinned)
    for table in cache.tables():
        rows, dimensions = table.shape()
        if not rows:
            continue
        names = ", ".join(record.name for record in pinned if record.fingerprint == table.fingerprint)
        name = names or former_names.get(table.fingerprint)
        found.append(Cached(name, table.fingerprint, bool(names), rows, dimensions, cache.folder.size(table.home)))
    return sorted(found, key=lambda one: (one.model or "", not one.current))


def _element_tables(cache: VectorCache, pinned: list[ModelRecord]) -> list[Cached]:
    """Their vectors are in the record of each of their names."""
    tables = {record.fingerprint: record for record in pinned if record.backend == Backend.ELEMENT_TABLE}
    sizes = {file: info.size for file, info in cache.folder.files("models").items()}
    found = []
    for fingerprint, table in tables.items():
        names = [record.name for record in pinned if record.fingerprint == fingerprint]
        size = sum(sizes.get(model_file(name), 0) for name in names)
        with suppress(ValueError):  # a table that cannot be read has no vectors to count
            found.append(Cached(", ".join(names), fingerprint, True, *shape_in_record(table), size))
    return found


def compact(stores: Stores) -> Freed:
    """Merge small files and delete those that nothing needs, while others go on reading and writing. In bytes."""
    swept = stores.files.sweep()
    cache = stores.cache
    before = size_of(cache)
    for table in cache.tables():
        table.compact()
    _delete_drafts(cache)
    return Freed(max(before - size_of(cache), 0), swept)


def size_of(cache: VectorCache) -> int:
    return sum(map(cache.folder.size, SUBFOLDERS))


def _delete_drafts(cache: VectorCache) -> None:
    """Delete the drafts of killed writers. A trained model stays even if no record names it: it cannot be derived."""
    for subfolder in ("models", "fingerprints", "shortcuts", "files", "literature"):
        for name, info in cache.folder.files(subfolder).items():
            if DRAFT.fullmatch(info.base_name) and time.time() - info.mtime_ns / 1e9 > _ABANDONED_S:
                cache.folder.delete(name)
