"""Rescuing the readable rows of a damaged table."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from compsieve.store.files.folder import DamageError
from compsieve.store.model.composition import Ints

from .lance import streamed
from .layout import split_by_data_file
from .rows import row_schema, sound
from .snapshot import Snapshot
from .table import BLOCK, VectorTable
from .vectors import shortcut_file


def salvage(table: VectorTable) -> int:
    """Copy what is readable into a new version, in one commit, and only then delete the old ones.

    Returns the number of rows that were kept. With none, the table is deleted.
    """
    with table.lock():
        table.folder.delete(shortcut_file(table.fingerprint))
        _delete_unreadable_versions(table)
        rescued = _first_of_each_key(_sound_rows_of_all_versions(table))
        with table.writing(), streamed(rescued) as stream:
            if stream.reader is not None:
                table.open().add(stream.reader, mode="overwrite", write_parallelism=1)
        if not stream.rows_taken:
            table.delete()
            return 0
        for older in table.versions()[1:]:
            table.folder.delete(older)
        table.prune(leftovers=True)
    return stream.rows_taken


def sound_rows(table: VectorTable, snapshot: Snapshot) -> Iterator[pa.Table]:
    """The undamaged rows of one version, in blocks, none of which is empty."""
    for row_ids in _blocks(snapshot):
        if rows := _read_sound(table, snapshot, row_ids):
            yield rows


def _blocks(snapshot: Snapshot) -> Iterator[Ints]:
    """Row ids in blocks that never span two files, so that a bad file costs only its own rows."""
    for row_ids in split_by_data_file(snapshot.row_ids()):
        for start in range(0, len(row_ids), BLOCK):
            yield row_ids[start : start + BLOCK]


def _read_sound(table: VectorTable, snapshot: Snapshot, row_ids: Ints) -> pa.Table | None:
    """The undamaged ones among these rows, or None if their file cannot be read."""
    with suppress(DamageError), table.explaining("read"):
        rows = snapshot.table.take_row_ids(row_ids.tolist()).to_arrow()
        is_sound = sound(rows)
        return rows if is_sound.all() else rows.filter(is_sound)
    return None


def _delete_unreadable_versions(table: VectorTable) -> None:
    """Delete versions from the newest back to one with a sound row: LanceDB opens a table only through its newest."""
    for version in table.versions():
        with suppress(DamageError), table.explaining("read"):
            if next(sound_rows(table, Snapshot(table.open())), None):
                return
        table.folder.delete(version)


def _sound_rows_of_all_versions(table: VectorTable) -> Iterator[pa.Table]:
    """The undamaged rows of each version. An older one may still lead to rows that a newer one has lost track of."""
    rescued_whole: set[bytes] = set()
    for version in table.versions():
        with suppress(DamageError), table.explaining("read"):
            snapshot = Snapshot(table.open(version))
            for row_ids in _blocks(snapshot):
                if row_ids.tobytes() in rescued_whole:
                    continue
                rows = _read_sound(table, snapshot, row_ids)
                if not rows:
                    continue
                if len(rows) == len(row_ids):
                    rescued_whole.add(row_ids.tobytes())
                dimension = rows.schema.field("vector").type.list_size
                yield rows.cast(row_schema(dimension))


def _first_of_each_key(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    seen: set[int] = set()
    for rows in blocks:
        firsts = []
        for row, key in enumerate(rows["key"].to_pylist()):
            if key not in seen:
                seen.add(key)
                firsts.append(row)
        if firsts:
            yield rows.take(firsts)
