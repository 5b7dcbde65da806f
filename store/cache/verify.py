"""Finding damage in the cache, and repairing it with the least loss."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import DamageError, Folder

from .lance import briefly, streamed
from .neighbours import is_indexed, search
from .rows import each_vector, row_schema, sound, text_keys, vector_rows
from .snapshot import Snapshot
from .table import BLOCK, VectorTable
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
    """Reads every file. A fault may be repaired before the next is asked for."""
    names = {}
    for file in cache.record_files("fingerprints") + cache.record_files("models"):
        try:
            record = cache.record(file)
        except DamageError:
            remedy = "restore the record from its copy, or else forget the name and keep its vectors"
            yield Fault(file, "this record of a model is damaged", remedy, partial(_restore_record, cache, file))
            continue
        if record:
            names[record.fingerprint] = record.name
        if record and record.source.startswith(KEPT) and file == model_file(record.name):
            try:
                cache.kept(record)
            except DamageError:
                remedy = f"train or import it again, or run `compsieve remove model {record.name}`"
                yield Fault(f"model {record.name}", f"{kept_file(record)} is missing or damaged", remedy)
    for fingerprint in sorted({*names, *(table.fingerprint for table in cache.tables())}):
        table = VectorTable(cache.folder, fingerprint)  # one that was in use might answer from memory
        subject, file = f"vectors of {names.get(fingerprint, fingerprint)}", shortcut_file(fingerprint)
        try:
            copied = list(cache.shortcuts(fingerprint))
        except DamageError:
            copied = []
            yield Fault(subject, f"{file} is damaged", "delete this copy", partial(cache.folder.delete, file))
        try:
            _check(table, copied)
        except DamageError as error:
            remedy = "keep the readable vectors; the others are encoded again when they are needed"
            yield Fault(subject, briefly(error.__cause__ or error), remedy, partial(_salvage, table))


def _restore_record(cache: VectorCache, file: str) -> str:
    """A name and a fingerprint each hold a copy of the record, so either can stand in for the other."""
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


def _check(table: VectorTable, copied: list[str]) -> None:
    """A lost version leaves a sound table, which only LanceDB's hint and the `copied` texts can show to be short."""
    hint = None
    with suppress(DamageError):  # LanceDB does without it too
        hint = table.folder.read_json(table.hint)

    def survey(now: Snapshot) -> int:
        now.table.list_versions()  # a damaged older version would stop every tidying
        keys, sample = [np.empty(0, np.int64)], None
        for rows in _readable(table, now, set()):
            keys.append(rows["key"].to_numpy().copy())  # a view would hold on to the whole block
            sample = next(each_vector(rows)).copy()
        total, good, distinct = now.table.count_rows(), sum(map(len, keys)), len(np.unique(np.concatenate(keys)))
        if good < total:
            raise ValueError(f"{total - good:,} of {total:,} vectors are missing or damaged")
        if distinct < good:
            raise ValueError(f"{good - distinct:,} of {total:,} vectors are duplicates")
        if sample is not None and is_indexed(now):
            search(now, sample, 1, None)
        return now.table.version

    version = table.read(survey, 0)
    if (hint and hint.get("version", 0) > version) or (copied and not table.has(text_keys(copied)).all()):
        raise DamageError("a file that lists them is missing")


def _readable(table: VectorTable, now: Snapshot, done: set[bytes]) -> Iterator[pa.Table]:
    """The sound rows, in blocks that never span two files, so that a bad file costs only its own.

    Blocks that are whole are noted in `done`, and those noted there are skipped.
    """
    ids = now.columns(["_rowid"])["_rowid"].to_numpy()  # the file's number, then the row's; no data file is read
    for file in np.split(ids, np.flatnonzero(np.diff(ids >> 32)) + 1):
        for start in range(0, len(file), BLOCK):
            block, rows = file[start : start + BLOCK], None
            if block.tobytes() in done:
                continue
            with suppress(DamageError), table.explaining("read"):
                read = now.table.take_row_ids(block.tolist()).to_arrow()
                rows = read if (mask := sound(read)).all() else read.filter(mask)
            if rows:
                if len(rows) == len(block):
                    done.add(block.tobytes())
                yield rows


def _salvage(table: VectorTable) -> str:
    """Copy what is readable into a new version, in one commit, and only then delete the old ones."""
    _rehearse(table.folder)
    with table.folder.lock(table.fingerprint):
        table.folder.delete(shortcut_file(table.fingerprint))
        _delete_unreadable_versions(table)
        with table.writing(), streamed(_distinct(_ever_readable(table))) as (stream, counts):
            if stream:
                table.open().add(stream, mode="overwrite", write_parallelism=1)
        if not counts:
            table.delete()
            return "none was readable; they are encoded again when they are needed"
        for name in table.versions()[1:]:
            table.folder.delete(name)
        table.prune(leftovers=True)
    return f"kept {sum(counts):,} vectors; any others are encoded again when they are needed"


def _rehearse(folder: Folder) -> None:
    """If even a new table looks damaged, the fault is LanceDB's or its settings', and the vectors must stay."""
    table = VectorTable(folder, "rehearsal")
    table.drop()
    try:
        table.insert(lambda: [vector_rows(["word"], ["a"], np.ones((1, 8), np.float32))])
        _check(table, ["a"])
    except DamageError as error:
        cause = briefly(error.__cause__ or error)
        raise StoreError(f"LanceDB fails here even on a new table ({cause}), so nothing was discarded") from error
    finally:
        table.drop()


def _delete_unreadable_versions(table: VectorTable) -> None:
    """From the newest back to one that has a sound row, since LanceDB opens a table only through its newest."""
    for version in table.versions():
        with suppress(DamageError), table.explaining("read"):
            if next(_readable(table, Snapshot(table.open()), set()), None):
                return
        table.folder.delete(version)


def _ever_readable(table: VectorTable) -> Iterator[pa.Table]:
    """An older version may still lead to rows that a damaged newer one has lost track of."""
    done: set[bytes] = set()
    for version in table.versions():
        with suppress(DamageError), table.explaining("read"):
            for rows in _readable(table, Snapshot(table.open(version)), done):
                yield rows.cast(row_schema(rows.schema.field("vector").type.list_size))


def _distinct(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """The first row of each key."""
    seen: set[int] = set()
    for rows in blocks:
        firsts = []
        for row, key in enumerate(rows["key"].to_pylist()):
            if key not in seen:
                seen.add(key)
                firsts.append(row)
        if firsts:
            yield rows.take(firsts)
