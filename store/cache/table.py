"""One model's vectors: a LanceDB table that only grows.

Local writers take turns under a lock; on S3 they race, and LanceDB's commits settle it. Readers take no lock. Old
versions are deleted at once, which keeps the table small, and a reader that loses its files starts over on the new one.
"""

import random
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import Folder
from compsieve.store.model.composition import Ints, Mask, Vectors

from .lance import connect, explained, streamed
from .snapshot import Snapshot

T = TypeVar("T")

BLOCK = 16_384
"""The rows that are read at a time, and that make a file which is never rewritten."""
_VERSION = re.compile(r"\d{20}\.manifest")
_LAST_VERSION = 2**64 - 1  # the files' names count down from it
_TIDY_EVERY = 16  # versions
_ATTEMPTS = 8
_S3_GRACE = timedelta(minutes=10)  # a writer needs the versions since it began, to see what it conflicts with


class VectorTable:
    def __init__(self, folder: Folder, fingerprint: str) -> None:
        self.folder = folder
        self.fingerprint = fingerprint
        self.home = f"vectors/{fingerprint}.lance"
        self.hint = f"{self.home}/_versions/latest_version_hint.json"
        self._opened: tuple[object, Snapshot] | None = None

    def versions(self) -> list[str]:
        """The files that describe its versions, newest first."""
        names = self.folder.names(f"{self.home}/_versions")
        return [f"{self.home}/_versions/{name}" for name in names if _VERSION.fullmatch(name)]

    def exists(self) -> bool:
        return bool(self.versions())

    def shape(self) -> tuple[int, int]:
        """Rows and dimensions."""
        return self.read(lambda now: (now.table.count_rows(), now.table.schema.field("vector").type.list_size), (0, 0))

    def has(self, keys: Ints) -> Mask:
        return self.read(lambda now: _among(now, keys), np.zeros(len(keys), np.bool_))

    def vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        return self.read(lambda now: now.vectors(texts), {}) if texts else {}

    def columns(self, names: list[str]) -> pa.Table | None:
        """Whole columns, so not `vector`."""
        return self.read(lambda now: now.columns(names), None)

    def keys(self) -> Ints:
        """Each key once, in the order of the rows."""
        return self.read(lambda now: now.columns(["key"])["key"].unique().to_numpy(), np.empty(0, np.int64))

    def rows(self, keys: Ints) -> Iterator[pa.Table]:
        """The rows that have these keys, in blocks. Each is a read of its own, so a slow consumer is safe."""
        for start in range(0, len(keys), BLOCK):
            rows = self.read(partial(Snapshot.rows, keys=keys[start : start + BLOCK]), None)
            if rows is None:
                raise StoreError(f"the vectors of {self.fingerprint} were removed while they were being read")
            yield rows

    def read(self, action: Callable[[Snapshot], T], absent: T) -> T:
        """Act on the newest version. Gives `absent` if there is no table."""
        for _ in range(_ATTEMPTS):
            stamp = self._stamp()
            try:
                return self._read(action, absent, stamp)
            except StoreError:
                if stamp == self._stamp():
                    raise
        with ExitStack() as stack:  # a long read beside a busy writer: make the writer wait
            with suppress(StoreError):  # a read-only cache has no locks to give
                stack.enter_context(self.folder.lock(self.fingerprint))
            return self._read(action, absent, self._stamp())

    def insert(self, blocks: Callable[[], Iterable[pa.Table]]) -> int:
        """Add, in one commit, the rows whose keys are new, and count them. A key's first vector stays for good."""
        with self.folder.lock(self.fingerprint):
            added, version = self._committed(lambda: self._insert(blocks()))
            if added and version % _TIDY_EVERY == 0:
                with suppress(StoreError):  # the rows are safe, and a later write tidies
                    self.tidy()
        return added

    def set_kind(self, keys: Ints, kind: str) -> None:
        where = f"key IN ({','.join(map(str, keys))})"
        with self.folder.lock(self.fingerprint):
            self._committed(lambda: self.open().update(where=where, values={"kind": kind}))
            self.tidy()  # or the whole table would depend on the small file that lists the replaced rows

    def compact(self) -> None:
        with self.folder.lock(self.fingerprint):
            if self.exists():
                self.prune(leftovers=True)  # first, to make room on a full disk
                self.tidy()
            elif self.folder.path:  # what a killed first write or removal left
                self.folder.delete_folder(self.home)

    def drop(self) -> None:
        with self.folder.lock(self.fingerprint):
            self.delete()

    # The rest is for those who hold the lock.

    def tidy(self) -> None:
        """Merge small files. The merged ones reach the disk before the small ones are deleted."""
        merging = {"target_rows_per_fragment": BLOCK, "materialize_deletions_threshold": 0.0, "num_threads": 1}
        self._committed(lambda: self.open().optimize(compaction_options=merging))
        self.prune()

    def prune(self, leftovers: bool = False) -> None:
        """Delete old versions and, where no writer can be under way, the `leftovers` of those that were killed."""
        options = {
            "cleanup_older_than": timedelta(milliseconds=1) if self.folder.path else _S3_GRACE,
            "delete_unverified": leftovers and bool(self.folder.path),
            "compaction_options": {"target_rows_per_fragment": 1, "materialize_deletions": False},
        }
        self._committed(lambda: self.open().optimize(**options))
        # An empty commit, so that the loss of one small file never loses the table.
        self._committed(lambda: self.open().delete("false"))

    def delete(self) -> None:
        # The table is whole until its newest version goes, and then it is gone.
        for name in [self.hint, *reversed(self.versions())]:
            self.folder.delete(name)
        self.folder.delete_folder(self.home)

    def open(self, version: str | None = None) -> Any:
        """A new connection each time: an old one's caches would outlive a table that was removed and made again."""
        number = _LAST_VERSION - int(Path(version).stem) if version else None
        return self._connect().open_table(self.fingerprint, version=number)

    def explaining(self, action: str) -> AbstractContextManager[None]:
        return explained(self.folder, self.fingerprint, action)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.folder.syncing(self.home), self.explaining("write to"):
            yield

    def _insert(self, blocks: Iterable[pa.Table]) -> tuple[int, int]:
        now = self._read(lambda now: now, None, self._stamp())
        new = (block.filter(~_among(now, block["key"].to_numpy())) if now else block for block in blocks)
        with streamed(filter(len, new)) as (stream, counts):
            if stream is None:
                return 0, 0
            if not self.folder.path:
                if now is None:
                    self._upload_empty(stream.schema)
                merged = self.open().merge_insert("key").when_not_matched_insert_all().execute(stream)
                return merged.num_inserted_rows, merged.version
            if now is None:
                version = self._connect().create_table(self.fingerprint, stream).version
            else:  # several times quicker than a merge, and it keeps a library's rows together
                version = self.open().add(stream, write_parallelism=1).version
        return sum(counts), version

    def _upload_empty(self, schema: pa.Schema) -> None:
        """Of two racing `create_table`s, the later overwrites the other's rows. Two empty first versions harm none."""
        with tempfile.TemporaryDirectory() as scratch:
            connect(scratch).create_table("empty", schema=schema)
            (first,) = Path(scratch).glob("empty.lance/_versions/*.manifest")
            if not self.exists():
                self.folder.write(f"{self.home}/_versions/{first.name}", first.read_bytes())

    def _committed(self, action: Callable[[], T]) -> T:
        """On S3, a write that lost a race is made again."""
        for attempt in range(0 if self.folder.path else _ATTEMPTS):
            stamp = self._stamp()
            try:
                with self.writing():
                    return action()
            except StoreError:
                if stamp == self._stamp():
                    raise
                time.sleep(random.uniform(0, 0.05 * 2**attempt))
        with self.writing():
            return action()

    def _read(self, action: Callable[[Snapshot], T], absent: T, stamp: object) -> T:
        if stamp is None:
            return absent
        with self.explaining("read"):
            opened = self._opened
            if opened is None or opened[0] != stamp:
                opened = self._opened = stamp, Snapshot(self.open())
            return action(opened[1])

    def _stamp(self) -> object:
        """Changes whenever a version comes or goes. None if there is no table."""
        versions = self.versions()
        return (versions, self.folder.state(versions[0])) if versions else None

    def _connect(self) -> Any:
        return connect(f"{self.folder.uri}/vectors")


def _among(now: Snapshot, keys: Ints) -> Mask:
    return np.isin(keys, keys[now.locate(keys)[1]])
