"""Finding damage in the cache, and repairing it with the least loss."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import DamageError, Folder
from compsieve.store.model.text_kind import TextKind

from .failures import briefly
from .model_record import ModelRecord
from .neighbours import is_indexed, search
from .rows import each_vector, text_keys, vector_rows
from .salvage import salvage, sound_rows
from .shortcuts import read_shortcuts
from .snapshot import Snapshot
from .table import VectorTable
from .vectors import KEPT, VectorCache, kept_file, model_file, shortcut_file


@dataclass(frozen=True)
class Fault:
    subject: str
    problem: str
    remedy: str
    """What a repair would do or, where there is none, what the user can do."""
    repair: Callable[[], str | None] | None = None
    """Says what it did, if that is not simply the remedy."""


def cache_faults(cache: VectorCache) -> Iterator[Fault]:
    """Read every file and yield its faults. A fault may be repaired before the next is asked for."""
    names = {}
    for file in cache.record_files("fingerprints") + cache.record_files("models"):
        try:
            record = cache.record(file)
        except DamageError:
            remedy = "restore the record from its copy, or else forget the name and keep its vectors"
            yield Fault(file, "this record of a model is damaged", remedy, partial(_restore_record, cache, file))
            continue
        if record is None:
            continue
        names[record.fingerprint] = record.name
        if record.source.startswith(KEPT) and file == model_file(record.name):
            yield from _kept_model_faults(cache, record)
    with_table = {table.fingerprint for table in cache.tables()}
    for fingerprint in sorted(names.keys() | with_table):
        yield from _vector_faults(cache.folder, fingerprint, names.get(fingerprint, fingerprint))


def _kept_model_faults(cache: VectorCache, record: ModelRecord) -> Iterator[Fault]:
    remedy = f"train or import it again, or run `compsieve remove model {record.name}`"
    try:
        cache.kept(record)
    except DamageError:
        yield Fault(f"model {record.name}", f"{kept_file(record)} is missing or damaged", remedy)
    try:
        if cache.indexes.checksum(record):
            cache.indexes.local_path(record)
    except DamageError:
        yield Fault(f"model {record.name}", "the index of its papers is missing or damaged", remedy)


def _vector_faults(folder: Folder, fingerprint: str, name: str) -> Iterator[Fault]:
    subject = f"vectors of {name}"
    file = shortcut_file(fingerprint)
    try:
        copied_texts = list(read_shortcuts(folder, file))
    except DamageError:
        copied_texts = []
        yield Fault(subject, f"{file} is damaged", "delete this copy", partial(folder.delete, file))
    table = VectorTable(folder, fingerprint)  # one that was in use might answer from memory
    try:
        _check_table(table, copied_texts)
    except DamageError as error:
        remedy = "keep the readable vectors; the others are encoded again when they are needed"
        yield Fault(subject, briefly(error.__cause__ or error), remedy, partial(_repair_table, table))


def _restore_record(cache: VectorCache, file: str) -> str:
    """Repair a damaged record and say how. A name and a fingerprint each hold a copy, so one can restore the other."""
    if file.startswith("fingerprints/"):
        cache.folder.delete(file)
        return "deleted it; the model's next write records it again"
    copies = [record for record in cache.records("fingerprints") if model_file(record.name) == file]
    if len(copies) != 1:
        cache.folder.delete(file)
        return (
            "forgot the name: add or import the model again, and its vectors will be found; "
            f"trained models are in {cache.folder.uri}/files"
        )
    cache.pin(copies[0])
    return f"restored {copies[0].name} as it was when its first vector was stored"


def _check_table(table: VectorTable, copied_texts: list[str]) -> None:
    """Raise DamageError if a row or a version of the table is damaged or lost."""
    hinted_version = 0
    with suppress(DamageError):  # LanceDB does without the hint too
        hinted_version = table.version_files.hinted_version()
    version = table.read(partial(_check_version, table), 0)
    # Losing the newest version leaves a sound table, which only the hint and the shortcuts can show to be short.
    if hinted_version > version or (copied_texts and not table.has(text_keys(copied_texts)).all()):
        raise DamageError("a file that lists them is missing")


def _check_version(table: VectorTable, snapshot: Snapshot) -> int:
    """Read every row and try the index. Returns the version's number, or raises what `table.read` reports as damage."""
    snapshot.table.list_versions()  # a damaged older version would stop every merging of files
    key_blocks = [np.empty(0, np.int64)]
    some_vector = None
    for rows in sound_rows(table, snapshot):
        key_blocks.append(rows["key"].to_numpy().copy())  # a view would hold on to the whole block
        some_vector = next(each_vector(rows)).copy()
    keys = np.concatenate(key_blocks)
    total = snapshot.table.count_rows()
    if len(keys) < total:
        raise ValueError(f"{total - len(keys):,} of {total:,} vectors are missing or damaged")
    if duplicates := len(keys) - len(np.unique(keys)):
        raise ValueError(f"{duplicates:,} of {total:,} vectors are duplicates")
    if some_vector is not None and is_indexed(snapshot):
        search(snapshot, some_vector, 1, None)
    return snapshot.table.version


def _repair_table(table: VectorTable) -> str:
    """Keep the readable vectors, and say how many they were."""
    _check_lancedb(table.folder)
    kept = salvage(table)
    if not kept:
        return "none was readable; they are encoded again when they are needed"
    return f"kept {kept:,} vectors; any others are encoded again when they are needed"


def _check_lancedb(folder: Folder) -> None:
    """Write and check a new table. If even that looks damaged, the fault is LanceDB's, and the vectors must stay."""
    table = VectorTable(folder, "rehearsal")
    table.drop()
    try:
        table.insert(lambda: [vector_rows([TextKind.WORD], ["a"], np.ones((1, 8), np.float32))])
        _check_table(table, ["a"])
    except DamageError as error:
        cause = briefly(error.__cause__ or error)
        raise StoreError(f"LanceDB fails here even on a new table ({cause}), so nothing was discarded") from error
    finally:
        table.drop()
