"""Looking after the cache and the workspace: what they hold, whether they are sound, and getting space back."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import chain

from compsieve.api.stores import Stores
from compsieve.store.cache.vectors import (
    KEPT,
    SUBFOLDERS,
    VectorCache,
    fingerprint_file,
    kept_file,
    model_file,
    shortcut_file,
)
from compsieve.store.cache.verify import Fault, cache_faults
from compsieve.store.errors import StoreError
from compsieve.store.files.local import DRAFT
from compsieve.store.workspace.verify import workspace_faults

from .share_cache import export_cache, import_cache, named
from .verify import derive_again

__all__ = ["cache_stats", "compact", "export_cache", "import_cache", "remove_model", "verify"]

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
class Damage:
    subject: str
    problem: str
    remedy: str
    """What was done, or what to do."""
    repaired: bool


@dataclass(frozen=True)
class Freed:
    cache: int
    workspace: int


def cache_stats(stores: Stores) -> list[Cached]:
    """One entry for each fingerprint that has vectors. Loads no model."""
    cache, found = stores.cache, []
    pinned, former = cache.models(), {record.fingerprint: record.name for record in cache.records("fingerprints")}
    for table in cache.tables():
        names = ", ".join(record.name for record in pinned if record.fingerprint == table.fingerprint)
        rows, dimensions = table.shape()
        if rows:
            name, size = names or former.get(table.fingerprint), cache.folder.size(table.home)
            found.append(Cached(name, table.fingerprint, bool(names), rows, dimensions, size))
    return sorted(found, key=lambda one: (one.model or "", not one.current))


def verify(stores: Stores, *, repair: bool = False) -> list[Damage]:
    """Read every file of the cache and the workspace, and list what is damaged. Changes nothing unless asked to.

    A repair keeps every readable vector and derives scores and screens again. Only a library's own data and a trained
    model cannot be derived; their entries say what to do.
    """
    faults = chain(cache_faults(stores.cache), workspace_faults(stores.project, partial(derive_again, stores)))
    return [_handled(fault, repair) for fault in faults]


def compact(stores: Stores) -> Freed:
    """Merge small files and delete those that nothing needs, while others go on reading and writing. In bytes."""
    cache, swept = stores.cache, stores.files.sweep()
    before = _size(cache)
    for table in cache.tables():
        table.compact()
    _delete_drafts(cache)
    return Freed(max(before - _size(cache), 0), swept)


def remove_model(stores: Stores, name: str) -> int:
    """Forget a name, or a fingerprint, and delete the vectors that no other name needs. Returns the bytes freed.

    A name's superseded revisions go with it, and so do a trained model and its papers. Scores and screens stay.
    """
    cache, before = stores.cache, _size(stores.cache)
    pinned, described = cache.models(), cache.records("fingerprints")
    if any(table.fingerprint == name for table in cache.tables()):
        names, doomed = {record.name for record in pinned if record.fingerprint == name}, {name}
    else:
        names = {name if any(record.name == name for record in described) else named(cache, name).name}
        doomed = {record.fingerprint for record in pinned + described if record.name in names}
    staying = {record.fingerprint: record for record in pinned if record.name not in names}
    for fingerprint in doomed:
        if fingerprint not in staying:
            cache.folder.delete(shortcut_file(fingerprint))
            cache.table(fingerprint).drop()
            cache.indexes.remove(fingerprint)
    for record in pinned + described:
        if record.source.startswith(KEPT) and record.fingerprint in doomed - set(staying):
            cache.folder.delete(kept_file(record))
    # The records go last, so that a removal that was interrupted can be run again.
    for file in [*map(fingerprint_file, doomed), *map(model_file, names)]:
        cache.folder.delete(file)
    for fingerprint in doomed & set(staying):
        cache.describe(staying[fingerprint])
    return max(before - _size(cache), 0)


def _handled(fault: Fault, repair: bool) -> Damage:
    if fault.repair is None:
        return Damage(fault.subject, fault.problem, fault.remedy, False)
    if not repair:
        return Damage(fault.subject, fault.problem, f"`compsieve cache verify --repair` will {fault.remedy}", False)
    try:
        return Damage(fault.subject, fault.problem, fault.repair() or f"done: {fault.remedy}", True)
    except StoreError as error:
        return Damage(fault.subject, fault.problem, f"the repair failed: {error}", False)


def _delete_drafts(cache: VectorCache) -> None:
    """Those of writers that were killed. A trained model stays even if no record names it: it cannot be derived."""
    for subfolder in ("models", "fingerprints", "shortcuts", "files", "literature"):
        for name, info in cache.folder.files(subfolder).items():
            if DRAFT.fullmatch(info.base_name) and time.time() - info.mtime_ns / 1e9 > _ABANDONED_S:
                cache.folder.delete(name)


def _size(cache: VectorCache) -> int:
    return sum(map(cache.folder.size, SUBFOLDERS))
