"""One model's vectors: a table that only grows."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError
from compsieve.store.model.composition import Ints, Mask, Vectors
from compsieve.store.model.text_kind import TextKind

from .lance import connect, streamed
from .snapshot import Snapshot
from .versioned import VersionedTable

BLOCK = 16_384
"""The rows that are read at a time, and that make a file which is never rewritten."""

_MERGE_EVERY = 16  # versions
_S3_GRACE = timedelta(minutes=10)  # a writer needs the versions since it began, to see what it conflicts with


class VectorTable(VersionedTable):
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of dimensions."""
        return self.read(Snapshot.shape, (0, 0))

    def has(self, keys: Ints) -> Mask:
        """Which of the keys are stored."""
        return self.read(partial(Snapshot.has, keys=keys), np.zeros(len(keys), np.bool_))

    def vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        """The vectors of those texts that are stored."""
        if not texts:
            return {}
        return self.read(partial(Snapshot.vectors, texts=texts), {})

    def columns(self, names: list[str]) -> pa.Table | None:
        """Read whole columns into memory. For `vector`, use `rows`."""
        return self.read(partial(Snapshot.columns, names=names), None)

    def keys(self) -> Ints:
        """Each key once, in the order of the rows."""
        return self.read(Snapshot.distinct_keys, np.empty(0, np.int64))

    def rows(self, keys: Ints) -> Iterator[pa.Table]:
        """The rows that have these keys, in blocks. Each is a read of its own, so a slow consumer is safe."""
        for start in range(0, len(keys), BLOCK):
            rows = self.read(partial(Snapshot.rows, keys=keys[start : start + BLOCK]), None)
            if rows is None:
                raise StoreError(f"the vectors of {self.fingerprint} were removed while they were being read")
            yield rows

    def insert(self, blocks: Callable[[], Iterable[pa.Table]]) -> int:
        """Add, in one commit, the rows whose keys are new, and count them. A key's first vector stays for good."""
        with self.lock():
            added, version = self.commit(lambda: self._insert_new(blocks()))
            if added and version % _MERGE_EVERY == 0:
                with suppress(StoreError):  # the rows are safe, and a later write merges
                    self._merge_files()
        return added

    def set_kind(self, keys: Ints, kind: TextKind) -> None:
        """Label stored rows with another kind."""
        where = f"key IN ({','.join(map(str, keys))})"
        with self.lock():
            self.commit(lambda: self.open().update(where=where, values={"kind": kind}))
            self._merge_files()  # or the whole table would depend on the small file that lists the replaced rows

    def compact(self) -> None:
        """Merge small files, and delete old versions and what killed writers left."""
        with self.lock():
            if self.exists():
                self.prune(leftovers=True)  # first, to make room on a full disk
                self._merge_files()
            elif self.folder.path:  # what a killed first write or removal left
                self.folder.delete_folder(self.home)

    def drop(self) -> None:
        """Take the lock and delete the table."""
        with self.lock():
            self.delete()

    def prune(self, leftovers: bool = False) -> None:
        """Delete old versions, under the caller's lock, and on a local disk the `leftovers` of killed writers."""
        is_local = self.folder.path is not None
        options = {
            "cleanup_older_than": timedelta(milliseconds=1) if is_local else _S3_GRACE,
            "delete_unverified": leftovers and is_local,  # on S3 they may be those of a writer that is under way
            "compaction_options": {"target_rows_per_fragment": 1, "materialize_deletions": False},  # merge nothing
        }
        self.commit(lambda: self.open().optimize(**options))
        # An empty commit, so that the loss of one small file never loses the table.
        self.commit(lambda: self.open().delete("false"))

    def _merge_files(self) -> None:
        """Merge small files. The merged ones reach the disk before the small ones are deleted."""
        merging = {"target_rows_per_fragment": BLOCK, "materialize_deletions_threshold": 0.0, "num_threads": 1}
        self.commit(lambda: self.open().optimize(compaction_options=merging))
        self.prune()

    def _insert_new(self, blocks: Iterable[pa.Table]) -> tuple[int, int]:
        """Write the rows whose keys are new. Returns their number and the table's new version."""
        stored = self._newest()
        with streamed(_new_rows(blocks, stored)) as stream:
            if stream.reader is None:
                return 0, 0
            if not self.folder.path:  # no lock keeps out other writers, so only a merge avoids duplicates
                if stored is None:
                    self._upload_empty(stream.reader.schema)
                merged = self.open().merge_insert("key").when_not_matched_insert_all().execute(stream.reader)
                return merged.num_inserted_rows, merged.version
            if stored is None:
                version = self._connect().create_table(self.fingerprint, stream.reader).version
            else:  # several times quicker than a merge, and it keeps a library's rows together
                version = self.open().add(stream.reader, write_parallelism=1).version
        return stream.rows_taken, version

    def _upload_empty(self, schema: pa.Schema) -> None:
        """Create the table on S3 by uploading an empty first version.

        Of two racing `create_table`s, the later overwrites the other's rows. Two empty first versions harm none.
        """
        first_version = self.version_files.of_version(1)
        with tempfile.TemporaryDirectory() as scratch:
            connect(f"{scratch}/vectors").create_table(self.fingerprint, schema=schema)
            description = Path(scratch, first_version).read_bytes()
        if not self.exists():
            self.folder.write(first_version, description)


def _new_rows(blocks: Iterable[pa.Table], stored: Snapshot | None) -> Iterator[pa.Table]:
    """The blocks without the rows that are stored already. None is empty."""
    for block in blocks:
        new = block if stored is None else block.filter(~stored.has(block["key"].to_numpy()))
        if len(new):
            yield new
