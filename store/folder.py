"""Small files in a local folder or under an object-store URI, written whole or not at all."""

import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import StoreError


class Folder:
    """Nothing is created until the first write. `what` names the folder in messages."""

    def __init__(self, location: str | os.PathLike[str], what: str) -> None:
        text = os.fspath(location)
        self.path = None if "://" in text else Path(text).expanduser().resolve()
        self.uri = str(self.path) if self.path else text.rstrip("/")
        self.what = what

    def read(self, name: str) -> bytes | None:
        with self.reporting("read"):
            try:
                if self.path:
                    return (self.path / name).read_bytes()
                filesystem, root = self._remote
                with filesystem.open_input_stream(f"{root}/{name}", compression=None) as stream:
                    return stream.read()
            except FileNotFoundError:
                return None

    def read_json(self, name: str) -> Any:
        data = self.read(name)
        try:
            return None if data is None else json.loads(data)
        except ValueError as error:
            raise StoreError(f"{self.uri}/{name} is damaged ({error}); restore it from a backup") from error

    def write(self, name: str, data: bytes | memoryview) -> None:
        """Replace a file atomically. Once this returns, the file survives a power cut."""
        with self.reporting("write to"):
            if self.path:
                replace_file(self.path / name, data)
            else:
                filesystem, root = self._remote
                with filesystem.open_output_stream(f"{root}/{name}", compression=None) as stream:
                    stream.write(data)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, allow_nan=False).encode())

    def names(self, subfolder: str) -> list[str]:
        """The names directly inside a subfolder, sorted."""
        with self.reporting("read"):
            if self.path:
                return sorted(path.name for path in (self.path / subfolder).glob("*"))
            from pyarrow.fs import FileSelector

            filesystem, root = self._remote
            found = filesystem.get_file_info(FileSelector(f"{root}/{subfolder}", allow_not_found=True))
            return sorted(info.base_name for info in found)

    def delete(self, name: str) -> None:
        with self.reporting("write to"):
            if self.path:
                (self.path / name).unlink(missing_ok=True)
            elif self.read(name) is not None:
                filesystem, root = self._remote
                filesystem.delete_file(f"{root}/{name}")

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait for other processes. An object store has no locks; its writers rely on LanceDB's commits."""
        if not self.path:
            yield
            return
        from filelock import FileLock

        lock = FileLock(self.path / "locks" / name)
        with self.reporting("write to"):
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def check_format(self, found: int, known: int) -> None:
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

    @cached_property
    def _remote(self) -> tuple[Any, str]:
        from pyarrow.fs import FileSystem

        try:
            return FileSystem.from_uri(self.uri)
        except ValueError as error:
            raise StoreError(f"the {self.what} location {self.uri} is not usable: {error}") from error


def is_local(text: str, test: Callable[[Path], bool] = Path.exists) -> bool:
    """Whether a user's text names something on this disk, as opposed to a library, a model or a URL."""
    try:
        return bool(text) and test(Path(text).expanduser())
    except (OSError, RuntimeError):  # too long for a path, or an unknown ~user
        return False


def replace_file(target: Path, data: bytes | memoryview) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the new name is durable only once its folder is
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
