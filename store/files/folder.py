"""Files in a local folder or under an S3 URI, written whole or not at all."""

import json
import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any, BinaryIO

from compsieve.store.errors import InputError, StoreError

from . import s3
from .local import draft_name, drafting, expanded, sync
from .windows import retry_while_held

REPAIR = "run `compsieve cache verify --repair`"

_SEAL = b', "crc32": '
_QUIET_WAIT_S = 5.0
_S3_DRAFTS = "files"  # where a compaction looks for them, and LanceDB does not


class DamageError(StoreError):
    """A file is missing or not as it was written, as opposed to out of reach."""


class Folder:
    """Nothing is created until the first write. `what` names the folder in messages."""

    def __init__(self, location: str | os.PathLike[str], what: str) -> None:
        text = os.fspath(location).removeprefix("file://")
        if "://" in text and not re.fullmatch(r"s3://[\w.-]+(/[^/?#%]+)*/*", text):
            # Not quoted, since it may hold a key.
            raise InputError(f"the {what}'s location must be a folder, or look like s3://bucket/prefix")
        self.path = None if "://" in text else expanded(text).resolve()
        self.uri = str(self.path) if self.path else text.rstrip("/")
        self.what = what

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if there is no such file."""
        with self.reporting("read"), suppress(FileNotFoundError):
            if self.path:
                return retry_while_held((self.path / name).read_bytes)
            with self.reading(name) as stream:
                return stream.read()
        return None

    def read_json(self, name: str, remedy: str = REPAIR) -> dict[str, Any] | None:
        """The object that `write_json` wrote, or None if there is no such file. `remedy` is advised for damage."""
        data = self.read(name)
        try:
            return None if data is None else unsealed(data)
        except ValueError as error:
            raise DamageError(f"{self.uri}/{name} is damaged: {remedy}") from error

    def write(self, name: str, data: bytes | memoryview) -> None:
        """Replace a file atomically. Once this returns, the file survives a power cut."""
        with self.writing(name) as file:
            file.write(data)

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """As `write`, for a file that need not fit into memory."""
        with self.reporting("write to"):
            if self.path:
                with drafting(self.path / name) as file:
                    yield file
            else:
                draft = self._arrow_path(f"{_S3_DRAFTS}/{draft_name()}")
                with s3.uploading(self._filesystem, draft, self._arrow_path(name)) as file:
                    yield file

    def reading(self, name: str) -> BinaryIO:
        """Open a file as a stream. Raises FileNotFoundError if there is none."""
        return self._filesystem.open_input_stream(self._arrow_path(name), compression=None)

    def write_json(self, name: str, value: dict[str, Any]) -> None:
        self.write(name, sealed(value))

    def names(self, subfolder: str) -> list[str]:
        """The names directly inside a subfolder, sorted."""
        if not self.path:
            return sorted(info.base_name for info in self._listing(subfolder, recursive=False))
        with self.reporting("read"), suppress(FileNotFoundError):
            return sorted(path.name for path in (self.path / subfolder).iterdir())
        return []

    def files(self, subfolder: str) -> dict[str, Any]:
        """Arrow's FileInfo for every file below a subfolder, by its name in this folder."""
        found = self._listing(subfolder, recursive=True)
        return {info.path.removeprefix(self._arrow_path("")): info for info in found if info.is_file}

    def size(self, subfolder: str) -> int:
        return sum(info.size for info in self.files(subfolder).values())

    def state(self, name: str) -> object:
        """A value that changes when the file is replaced."""
        with self.reporting("read"):
            info = retry_while_held(partial(self._filesystem.get_file_info, self._arrow_path(name)))
        return info.size, info.mtime_ns

    def delete(self, name: str) -> None:
        with self.reporting("write to"), suppress(FileNotFoundError):
            retry_while_held(partial(self._filesystem.delete_file, self._arrow_path(name)))

    def delete_folder(self, subfolder: str) -> None:
        with self.reporting("write to"), suppress(FileNotFoundError):
            retry_while_held(partial(self._filesystem.delete_dir, self._arrow_path(subfolder)))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait for other processes and threads. An object store has no locks; its writers rely on LanceDB's commits."""
        if not self.path:
            yield
            return
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / "locks" / name, poll_interval=0.01)
        with ExitStack() as holding:
            with self.reporting("write to"):
                try:
                    holding.enter_context(lock.acquire(timeout=_QUIET_WAIT_S))
                except Timeout:
                    waiting = f"Waiting for another command that writes to the {self.what}: it holds {lock.lock_file}"
                    logging.getLogger("compsieve").info(waiting)
                    holding.enter_context(lock)
            yield

    @contextmanager
    def syncing(self, subfolder: str) -> Iterator[None]:
        """Make the files that another library writes during the block survive a power cut."""
        if not self.path:
            yield
            return
        before = self.files(subfolder)
        yield
        new_files = [self.path / name for name in self.files(subfolder) if name not in before]
        their_folders = {folder for file in new_files for folder in file.parents[:3]}  # which may be new too
        with self.reporting("write to"):
            for path in [*new_files, *their_folders]:
                with suppress(FileNotFoundError):
                    sync(path)

    def check_format(self, found: int, known: int) -> None:
        """Refuse a folder that a later compsieve wrote."""
        if found > known:
            raise StoreError(
                f"the {self.what} at {self.uri} has format version {found}, but this compsieve reads up to version "
                f"{known}: upgrade compsieve. Nothing was changed."
            )

    @contextmanager
    def reporting(self, action: str) -> Iterator[None]:
        """Turn a full disk, a read-only folder and their like into a message."""
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot {action} the {self.what} at {self.uri}: {error.strerror or error}") from error

    def _listing(self, subfolder: str, recursive: bool) -> list[Any]:
        from pyarrow.fs import FileSelector

        with self.reporting("read"):
            selector = FileSelector(self._arrow_path(subfolder), allow_not_found=True, recursive=recursive)
            return retry_while_held(partial(self._filesystem.get_file_info, selector))

    def _arrow_path(self, name: str) -> str:
        root = self.path.as_posix() if self.path else self.uri.removeprefix("s3://")
        return f"{root}/{name}"

    @cached_property
    def _filesystem(self) -> Any:
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem() if self.path else s3.filesystem(self.uri)


def sealed(value: dict[str, Any]) -> bytes:
    """A JSON object whose last member is the checksum of all that precedes it."""
    body = json.dumps(value, allow_nan=False).encode().removesuffix(b"}")
    return b"%b%b%d}" % (body, _SEAL, zlib.crc32(body))


def unsealed(data: bytes) -> dict[str, Any]:
    """Parse what `sealed` wrote, or raise ValueError. An object with no checksum, as if edited by hand, is fine."""
    value = json.loads(data)
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    if "crc32" in value and value.pop("crc32") != zlib.crc32(data.rpartition(_SEAL)[0]):
        raise ValueError("wrong checksum")
    return value
