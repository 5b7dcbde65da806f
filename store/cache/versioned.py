"""A LanceDB table that several processes read and write at once.

Local writers take turns under a lock; on S3 they race, and LanceDB's commits settle it. Readers take no lock. Old
versions are deleted at once, which keeps the table small, and a reader that loses its files starts over on the new one.
"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from compsieve.store.errors import StoreError
from compsieve.store.files.folder import Folder
from compsieve.store.files.windows import retry_while_held

from .failures import explained
from .lance import connect
from .layout import VersionFiles, version_number
from .snapshot import Snapshot

T = TypeVar("T")

_ATTEMPTS = 8


class VersionedTable:
    def __init__(self, folder: Folder, fingerprint: str) -> None:
        self.folder = folder
        self.fingerprint = fingerprint
        self.home = f"vectors/{fingerprint}.lance"
        self.version_files = VersionFiles(folder, self.home)
        self._opened: tuple[object, Snapshot] | None = None

    def versions(self) -> list[str]:
        """The files that describe its versions, newest first."""
        return self.version_files.newest_first()

    def exists(self) -> bool:
        return bool(self.versions())

    def lock(self) -> AbstractContextManager[None]:
        """Keep other local writers out."""
        return self.folder.lock(self.fingerprint)

    def read(self, action: Callable[[Snapshot], T], absent: T) -> T:
        """Act on the newest version, again if a writer replaces it meanwhile. Gives `absent` if there is no table."""
        for _ in range(_ATTEMPTS):
            state = self._state()
            try:
                return retry_while_held(partial(self._read_once, action, absent, state))
            except StoreError:
                if state == self._state():
                    raise
        with ExitStack() as stack:  # a long read beside a busy writer: make the writer wait
            with suppress(StoreError):  # a read-only cache has no locks to give
                stack.enter_context(self.lock())
            return self._read_once(action, absent, self._state())

    def commit(self, write: Callable[[], T]) -> T:
        """Make a write durable, under the caller's lock. On S3, a write that lost a race is made again."""

        def write_once() -> T:
            with self.writing():
                return write()

        if self.folder.path:
            return retry_while_held(write_once)
        for attempt in range(_ATTEMPTS):
            state = self._state()
            try:
                return write_once()
            except StoreError:
                if state == self._state():
                    raise
                time.sleep(random.uniform(0, 0.05 * 2**attempt))
        return write_once()

    def delete(self) -> None:
        """Delete the table, under the caller's lock. It is whole until its newest version goes, and then it is gone."""
        self.folder.delete(self.version_files.hint)
        for file in reversed(self.versions()):
            self.folder.delete(file)
        self.folder.delete_folder(self.home)

    def open(self, version_file: str | None = None) -> Any:
        """LanceDB's table, at the newest version or at the one that a file describes."""
        number = version_number(version_file) if version_file else None
        return self._connect().open_table(self.fingerprint, version=number)

    def explaining(self, action: str) -> AbstractContextManager[None]:
        return explained(self.folder, self.fingerprint, action)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Explain the block's errors, and sync the files that it writes."""
        with self.folder.syncing(self.home), self.explaining("write to"):
            yield

    def _newest(self) -> Snapshot | None:
        return self._read_once(lambda snapshot: snapshot, None, self._state())

    def _read_once(self, action: Callable[[Snapshot], T], absent: T, state: object) -> T:
        if state is None:
            return absent
        with self.explaining("read"):
            opened = self._opened  # taken once, since another thread may replace it
            if opened is None or opened[0] != state:
                opened = (state, Snapshot(self.open()))
                self._opened = opened
            return action(opened[1])

    def _state(self) -> object:
        """A value that changes whenever a version comes or goes. None if there is no table."""
        versions = self.versions()
        return (versions, self.folder.state(versions[0])) if versions else None

    def _connect(self) -> Any:
        # A new connection each time: an old one's caches would outlive a table that was removed and made again.
        return connect(f"{self.folder.uri}/vectors")
