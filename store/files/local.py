"""Local files: the paths that users type, and writing whole or not at all."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from compsieve.store.errors import InputError

DRAFT = re.compile(r"[0-9a-f]{32}\.tmp")
"""The name of a file that is being written, or whose writer was killed."""


def expanded(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError as error:
        raise InputError(f"{path} begins with the home folder of an unknown user") from error


def is_local(text: str, test: Callable[[Path], bool] = Path.exists) -> bool:
    """Whether a user's text names something on this disk, as opposed to a library, a model or a URL."""
    try:
        return bool(text) and test(Path(text).expanduser())
    except (OSError, RuntimeError):  # too long for a path, or an unknown ~user
        return False


def replace_file(target: Path, data: bytes | memoryview) -> None:
    with replacing(target) as file:
        file.write(data)


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A user's file, to write whole or not at all. Links and permissions stay, and a pipe or device is written to."""
    if target.exists() and not target.is_file():
        with target.open("wb") as file:
            yield file
        return
    with drafting(target.resolve()) as file:
        with suppress(OSError):  # a new file, or a file system without permissions
            shutil.copymode(target, file.name)
        yield file


@contextmanager
def drafting(target: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the target's place only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    sync(target.parent)  # the new name is durable only once its folder is


def sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # which is how a file system says that it cannot sync folders
                raise
        finally:
            os.close(descriptor)
