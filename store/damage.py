"""Finding damage in the cache, and repairing it with the least loss."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from .cache import KEPT, VectorCache, kept_file, model_file, shortcut_file
from .folder import DamageError
from .neighbours import is_indexed, search
from .snapshot import Snapshot, briefly
from .vector_rows import each_vector, sound, text_keys
from .vector_table import BLOCK, VectorTable, streamed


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
    cache.folder.delete(file)
    if file.startswith("fingerprints/"):
        return "deleted it; the model's next write records it again"
    copies = [record for record in cache.records("fingerprints") if model_file(record.name) == file]
    if len(copies) != 1:
        return "forgot the name: add or import the model again, and its vectors will be found"
    cache.pin(copies[0])
    return f"restored {copies[0].name} as it was when its first vector was stored"


def _check(table: VectorTable, copied: list[str]) -> None:
    """A lost version leaves a sound table, which only LanceDB's hint and the `copied` texts can show to be short."""
    hint = None
    with suppress(DamageError):  # LanceDB does without it too
        hint = table.folder.read_json(table.hint)

    def survey(now: Snapshot) -> int:
        now.table.list_versions()
        keys, sample = [np.empty(0, np.int64)], None
        for rows in _readable(table, now):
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


def _readable(table: VectorTable, now: Snapshot) -> Iterator[pa.Table]:
    """The sound rows, in blocks that never span two files, so that a bad file costs only its own."""
    ids = now.columns(["_rowid"])["_rowid"].to_numpy()  # the file's number, then the row's; no data file is read
    for file in np.split(ids, np.flatnonzero(np.diff(ids >> 32)) + 1):
        for start in range(0, len(file), BLOCK):
            rows = None
            with suppress(DamageError), table.explaining("read"):
                block = now.table.take_row_ids(file[start : start + BLOCK].tolist()).to_arrow()
                rows = block if (mask := sound(block)).all() else block.filter(mask)
            if rows:
                yield rows


def _salvage(table: VectorTable) -> str:
    """Copy what is readable into a new version, in one commit, and only then delete the old ones."""
    with table.folder.lock(table.fingerprint):
        table.folder.delete(shortcut_file(table.fingerprint))
        now = _newest_readable(table)
        with table.writing(), streamed(_distinct(_readable(table, now)) if now else iter(())) as (stream, counts):
            if now and stream:
                table.open().add(stream, mode="overwrite", write_parallelism=1)
        if not counts:
            table.delete()
            return "none was readable; they are encoded again when they are needed"
        for name in table.versions()[1:]:
            table.folder.delete(name)
        table.prune(leftovers=True)
    return f"kept {sum(counts):,} vectors; any others are encoded again when they are needed"


def _newest_readable(table: VectorTable) -> Snapshot | None:
    """Deletes the versions after it."""
    for name in table.versions():
        with suppress(DamageError), table.explaining("read"):
            now = Snapshot(table.open())
            if next(_readable(table, now), None):
                return now
        table.folder.delete(name)
    return None


def _distinct(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    seen: set[int] = set()
    for rows in blocks:
        firsts = {key: row for row, key in reversed(list(enumerate(rows["key"].to_pylist()))) if key not in seen}
        seen.update(firsts)
        if firsts:
            yield rows.take(sorted(firsts.values()))
